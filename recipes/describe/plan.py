"""The training runs. Each is kept in the work folder, and goes on from where it stopped."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

import torch

from huelex import Lexicon
from recipes.describe.batches import Batches
from recipes.describe.calibration import calibrate
from recipes.describe.losses import Objective
from recipes.describe.network import Describer
from recipes.describe.training import Schedule, train
from recipes.naming_data import FOLDS

# No run trains on this fold of the web cars, the catalogue or the people.
TEST_FOLD = 0
# These sources are too small for that. Only the tuning sees them, so it can be cross-validated.
SMALL_SOURCES = ("dashcam", "dashcam_picked", "ebay")

# Crops of each kind in a step.
_BASE_MIX = {
    **{"vcor": 16, "myntra": 42, "at_home": 14, "street": 12, "worn": 10},
    **{"vehicles": 24, "people": 8, "painted_vcor": 2, "painted_myntra": 4, "drawn": 6},
}
TUNING_MIX = {
    **{"vcor": 14, "myntra": 44, "at_home": 8, "street": 10, "worn": 8},
    **{"vehicles": 24, "people": 8, "painted_vcor": 2, "painted_myntra": 6, "drawn": 16},
    **{"dashcam": 12, "dashcam_picked": 4, "ebay": 16},
}
_CALIBRATION_MIX = {"vcor": 500, "myntra": 1500, "street": 500, "worn": 400, "people": 100}
_START = Schedule(steps=12_400, rate=0.012, unpaired=7200)
_BASE = Schedule(steps=12_000, rate=0.008, unpaired=2400)
_TUNING = Schedule(steps=1000, rate=0.003)
_SHORT = Schedule(steps=1000, rate=0.02, unpaired=1000)

# The kinds of crop that go when a source is left out.
LEFT_OUT = {
    "bdd": ("dashcam", "dashcam_picked", "vehicles", "people"),
    "vcor": ("vcor", "street", "painted_vcor"),
    "myntra": ("myntra", "at_home", "worn", "painted_myntra"),
}


@dataclass
class Runs:
    work: Path
    lexicon: Lexicon

    def base(self) -> Describer:
        """Without the small sources, in two cycles of the learning rate."""
        return self._train("base", self._train("start", None, _BASE_MIX, _START), _BASE_MIX, _BASE)

    def tuned(self, without_fold: int | None = None) -> Describer:
        """With them, or with all but one fold of them."""
        name = "tuned" if without_fold is None else f"tuned-{without_fold}"
        model = self._train(name, self.base(), TUNING_MIX, _TUNING, without_fold)
        folds = {source: [TEST_FOLD] for source in ("vcor", "myntra", "people")}
        unseen = Batches(folds, self.lexicon, self.work / "cache", 0).draw(_CALIBRATION_MIX)
        calibrate(model, unseen, Objective(self.lexicon))
        return model

    def without(self, source: str) -> Describer:
        """A short run from scratch that never sees one of LEFT_OUT."""
        mix = {kind: n for kind, n in TUNING_MIX.items() if kind not in LEFT_OUT[source]}
        return self._train(f"without-{source}", None, mix, _SHORT)

    def batches(self, without_fold: int | None = None, seed: int = 0) -> Batches:
        every = set(range(FOLDS))
        folds: dict[str, Collection[int]] = {
            **dict.fromkeys(("vcor", "myntra", "people"), every - {TEST_FOLD}),
            **dict.fromkeys(SMALL_SOURCES, every - {without_fold}),
            "vehicles": every,  # of other rides than any that is scored
        }
        return Batches(folds, self.lexicon, self.work / "cache", seed)

    def _train(
        self,
        name: str,
        start: Describer | None,
        mix: Mapping[str, int],
        schedule: Schedule,
        without_fold: int | None = None,
    ) -> Describer:
        torch.manual_seed(0)
        model, batches = start or Describer(), self.batches(without_fold, seed=schedule.steps)
        train(model, batches, mix, Objective(self.lexicon), schedule, self.work / f"{name}.pt")
        return model
