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
    **{"vcor": 22, "myntra": 42, "street": 18, "worn": 14, "vehicles": 14, "people": 4},
    **{"painted_vcor": 4, "painted_myntra": 8, "drawn": 10},
}
TUNING_MIX = {
    **{"vcor": 20, "myntra": 36, "street": 14, "worn": 10, "vehicles": 8, "people": 4},
    **{"painted_vcor": 2, "painted_myntra": 6, "drawn": 8},
    **{"dashcam": 16, "dashcam_picked": 4, "ebay": 12},
}
_CALIBRATION_MIX = {"vcor": 500, "myntra": 1500, "street": 500, "worn": 400, "people": 100}
_START = Schedule(steps=8000, rate=0.012, unpaired=4800)
_BASE = Schedule(steps=4400, rate=0.008, unpaired=2400)
_TUNING = Schedule(steps=720, rate=0.004)
_SHORT = Schedule(steps=1000, rate=0.02, unpaired=1000)

# The kinds of crop that go when a source is left out.
LEFT_OUT = {
    "bdd": ("dashcam", "dashcam_picked", "vehicles", "people"),
    "vcor": ("vcor", "street", "painted_vcor"),
    "myntra": ("myntra", "worn", "painted_myntra"),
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
