"""Fine-tuning a single-shot detector on other frames and labels."""

import dataclasses
import secrets
from collections.abc import Iterable, Sequence
from numbers import Real

import numpy as np

from huelex import nn
from huelex._extras import require
from huelex._typing import StrPath
from huelex.color import as_threads
from huelex.recognition.classifiers import check_real, check_whole
from huelex.recognition.detection._detector import Detector
from huelex.recognition.detection._evaluation import evaluate_detector, matching_labels
from huelex.recognition.detection._geometry import areas
from huelex.recognition.detection._precision import Precision
from huelex.recognition.detection._scenes import Scene, labels_in
from huelex.recognition.detection._settings import SingleShotSettings

_BATCH, _RATE = 6, 0.006
_MAX_LABELS = 100
_SMALL = 12  # Frames are seen large enough that nine objects in ten have this size,
_MAX_AREA = 1280 * 720  # up to this many pixels.
_SAMPLED_FRAMES = 50


@dataclasses.dataclass(frozen=True)
class FineTuning:
    """The result of `fine_tune`.

    Attributes
    ----------
    detector : Detector
    before, after : dict of Precision
        For each label with a box in the held-out frames. `before` is of the detector that the
        training started from, and so has only the labels which that one knew.
    """

    detector: Detector
    before: dict[str, Precision]
    after: dict[str, Precision]

    def __str__(self) -> str:
        if not self.after:
            return "There is no score, since no frame with a box was held out."
        return "\n".join(
            f"{label}: held-out average precision {score.average:.3f}"
            + (f", from {self.before[label].average:.3f}" if label in self.before else "")
            + f" ({score.objects} objects in {score.frames} frames)"
            for label, score in self.after.items()
        )


def fine_tune(
    detector: Detector | StrPath,
    scenes: Iterable[Scene],
    *,
    held_out: float | Iterable[Scene] = 0.2,
    steps: int = 1500,
    mirror: bool = True,
    checkpoint: StrPath | None = None,
    random_state: int | None = 0,
    threads: int | None = None,
    progress: bool = False,
) -> FineTuning:
    """Train a copy of a single-shot detector to find the labels in `scenes`, and no others.

    A label that the detector already has, in any letter case, starts from what it knows, and
    keeps its classifier of states. This needs the [torch] extra; running the result does not.

    Parameters
    ----------
    detector : Detector, name or path
        Such as "road".
    held_out : float or scenes
        The frames to score on, or the share of `scenes` to keep out of training for that. A share
        is taken in two unbroken runs, since neighbouring frames are often alike.
    mirror : bool
        Whether a mirrored object keeps its label.
    checkpoint : path, optional
        The training is saved here every half minute, and the same call goes on from there. The
        file is left for the caller to delete, once the result is safe.
    random_state : int or None
        The same seed, scenes and number of threads give the same detector.
    """
    check_whole("steps", steps, 10, 10**7)
    as_threads(threads)
    start = detector if isinstance(detector, Detector) else Detector.load(detector)
    if start.settings is None:
        raise ValueError("only a single-shot detector, such as road, can be fine-tuned")
    training, tests = _split(_as_scenes(scenes), held_out)
    labels = labels_in(training)
    if not 0 < len(labels) <= _MAX_LABELS:
        raise ValueError(
            f"the frames to train on have boxes of {len(labels)} labels, "
            f"but a detector has 1 to {_MAX_LABELS}"
        )
    require("torch", "torch")
    from huelex.recognition.detection.single_shot import Schedule, train_network

    known = {label.casefold(): label for label in start.labels}
    former = {x: x if x in start.labels else known.get(x.casefold()) for x in labels}
    settings = _settings(start.settings, former, training)
    seed = secrets.randbits(32) if random_state is None else random_state
    check_whole("random_state", seed, 0, 2**63)
    schedule = Schedule(int(steps), _BATCH, _RATE, bool(mirror), int(seed))

    def scores(model: Detector) -> dict[str, Precision]:
        if not matching_labels(model, tests):
            return {}
        return evaluate_detector(model, tests, threads=threads, progress=progress)

    # Scoring first shows an unreadable frame before the training, not after it.
    before = scores(start)
    for scene in () if before else tests:
        scene.pixels()
    graph = _with_heads(start, list(former.values()))
    network = train_network(
        graph, labels, settings, training, schedule, checkpoint, threads, progress
    )
    states = start.classifiers
    classifiers = {new: states[old] for new, old in former.items() if old and old in states}
    tuned = Detector.from_network(network, labels, settings, classifiers, start.lexicon)
    before = {new: before[old] for new, old in former.items() if old and old in before}
    return FineTuning(tuned, before, scores(tuned))


def _as_scenes(items: Iterable[Scene]) -> list[Scene]:
    scenes = list(items)
    if not all(isinstance(scene, Scene) for scene in scenes):
        raise TypeError("fine_tune takes Scene objects, which read_scenes makes from files")
    return scenes


def _split(
    scenes: list[Scene], held_out: float | Iterable[Scene]
) -> tuple[list[Scene], list[Scene]]:
    """The frames to train on, and those to score on."""
    if isinstance(held_out, Iterable):
        return scenes, _as_scenes(held_out)
    if not isinstance(held_out, Real):
        raise TypeError(f"held_out is a share or a list of scenes, not {held_out!r}")
    check_real("held_out", held_out, 0, 0.9)
    out = (np.arange(len(scenes)) + 0.5) * 2 / max(len(scenes), 1) % 1 > 1 - held_out
    # A label whose every box would be held out could not be learned.
    taught = set(labels_in(scene for scene, held in zip(scenes, out, strict=True) if not held))
    out &= np.array([taught.issuperset(scene.labels) for scene in scenes], bool)
    return [scenes[i] for i in np.flatnonzero(~out)], [scenes[i] for i in np.flatnonzero(out)]


def _with_heads(detector: Detector, sources: Sequence[str | None]) -> nn.Graph:
    """Its graph, with a logit for each source: that label's, or for None the mean of them all,
    which already tells objects from background."""
    graph, count = detector.networks[0].graph, len(detector.labels)
    columns = [detector.labels.index(x) if x else 0 for x in sources] + [*range(count, count + 4)]
    mix = np.eye(count + 4, dtype=np.float32)[:, columns]
    mix[:count, np.flatnonzero([source is None for source in sources])] = 1 / count
    for name in graph.outputs:
        if graph[name].op != "convolution":
            raise ValueError(f"the output {name!r} must be a convolution, to be fine-tuned")
        weights, bias = nn.float_weights(graph[name]) @ mix, nn.bias_of(graph[name]) @ mix
        graph.update(name, weights=weights, bias=bias, weight_scales=None)
    return graph


def _settings(
    settings: SingleShotSettings, former: dict[str, str | None], scenes: Sequence[Scene]
) -> SingleShotSettings:
    """The settings for the new labels, with a larger working size if the objects are small."""
    boxed = [scene for scene in scenes if len(scene.boxes)]
    sample = boxed[:: len(boxed) // _SAMPLED_FRAMES + 1]
    pixels = [np.prod(scene.pixels().shape[:2]) for scene in sample]
    shares = np.concatenate([areas(s.boxes) / n for s, n in zip(sample, pixels, strict=True)])
    needed = min(_SMALL**2 / np.quantile(shares, 0.1), np.median(pixels), _MAX_AREA)
    groups = [[new for new, old in former.items() if old in group] for group in settings.exclusive]
    return dataclasses.replace(
        settings,
        area=max(settings.area, float(needed)),
        exclusive=[group for group in groups if len(group) > 1],
        uncolored=[new for new, old in former.items() if old in settings.uncolored],
    )
