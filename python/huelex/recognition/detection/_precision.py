"""Average precision (AP) of PASCAL VOC 2010 (Everingham et al., 2010), with KITTI's ignore rules
(Geiger et al., 2012).

1. In each frame, match detections to objects by IoU, greedily and best score first.
2. Pool the frames' true and false positives, and sort them by score.
3. Integrate the precision over the recall, each precision raised to the best at a higher recall.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from huelex.nn import Floats
from huelex.recognition.classifiers import check_real
from huelex.recognition.detection._geometry import coverage, extents, iou
from huelex.recognition.detection._scenes import Scene


class Found(Protocol):
    """Any detector's result for one frame."""

    @property
    def boxes(self) -> Floats: ...
    @property
    def scores(self) -> Floats: ...
    @property
    def labels(self) -> Sequence[str]: ...


@dataclass(frozen=True, eq=False)
class Precision:
    """How well one label is found. The arrays have an entry for each distinct score, best first.

    `average` is the area under the curve of precision against recall, each precision raised to
    the best at any higher recall. It is NaN if there are no objects. `threshold` is the score at
    which the summary gives precision and recall.
    """

    average: float
    objects: int
    frames: int
    scores: Floats
    precision: NDArray[np.float64]
    recall: NDArray[np.float64]
    threshold: float = 0.5

    def at(self, threshold: float) -> tuple[float, float]:
        """The precision and recall of the detections that score at least `threshold`."""
        last = int(np.sum(self.scores >= threshold)) - 1
        return (float(self.precision[last]), float(self.recall[last])) if last >= 0 else (np.nan, 0)

    def summary(self) -> dict[str, float | None]:
        """The figures for JSON."""
        names = "average_precision", "precision", "recall"
        rates = zip(names, (self.average, *self.at(self.threshold)), strict=True)
        counts = {"threshold": self.threshold, "objects": self.objects, "frames": self.frames}
        return {name: None if np.isnan(rate) else rate for name, rate in rates} | counts

    def __str__(self) -> str:
        precision, recall = self.at(self.threshold)
        return (
            f"average precision {self.average:.3f} ({self.objects} objects in {self.frames} frames)"
            f"; at a score of {self.threshold:g}, "
            f"precision {precision:.2f} and recall {recall:.2f}"
        )


def average_precision(
    scenes: Sequence[Scene],
    found: Iterable[Found],
    label: str,
    *,
    min_iou: float = 0.5,
    min_height: float = 0.0,
) -> Precision:
    """Score the detections of one label, on the scenes that are labelled for it.

    A detection is right if its intersection over union with an object not yet found is at least
    `min_iou`. As in KITTI's benchmark, a detection that is not right is left out if it is the first
    to match a difficult object or one under `min_height`, if it is itself under that height, or if
    half of it lies in an ignored region.
    """
    check_real("min_iou", min_iou, 0.01, 1)
    check_real("min_height", min_height, 0, np.inf)
    outcomes: list[tuple[float, bool]] = []
    objects = frames = 0
    for scene, detections in zip(scenes, found, strict=True):
        if scene.is_labeled(label):
            count, matched = _match(scene, detections, label, min_iou, min_height)
            objects, frames = objects + count, frames + 1
            outcomes += matched
    scores, right = np.array(sorted(outcomes, reverse=True)).reshape(-1, 2).T
    ends = np.flatnonzero(np.diff(scores, append=-np.inf))
    hits = np.cumsum(right)[ends]
    precision, recall = hits / (ends + 1), hits / max(objects, 1)
    envelope = np.maximum.accumulate(precision[::-1])[::-1]
    average = float(np.diff(recall, prepend=0) @ envelope) if objects else np.nan
    return Precision(average, objects, frames, scores[ends].astype(np.float32), precision, recall)


def _match(
    scene: Scene, found: Found, label: str, min_iou: float, min_height: float
) -> tuple[int, list[tuple[float, bool]]]:
    """The number of objects to find, and the score and rightness of each detection that counts."""
    own = np.array([name == label for name in scene.labels], bool)
    truth = scene.boxes[own]
    # Heights come from float32 corners, so one that is exactly the minimum may fall just short.
    wanted = ~scene.difficult[own] & (extents(truth)[:, 1] >= min_height - 1e-3)
    chosen = np.array([name == label for name in found.labels], bool)
    boxes, scores = found.boxes[chosen], found.scores[chosen]
    ious, small = iou(boxes, truth), extents(boxes)[:, 1] < min_height
    in_ignored = coverage(boxes, scene.ignored) >= 0.5
    free, outcomes = np.ones(len(truth), bool), []

    def claim(detection: int, among: NDArray[np.bool_]) -> bool:
        """Each object, wanted or not, takes at most one detection."""
        offers = ious[detection] * (free & among)
        if matched := bool(offers.max(initial=0) >= min_iou):
            free[offers.argmax()] = False
        return matched

    for i in np.argsort(-scores, kind="stable").tolist():
        right = claim(i, wanted)
        if right or not (small[i] or claim(i, ~wanted) or in_ignored[i]):
            outcomes.append((float(scores[i]), right))
    return int(wanted.sum()), outcomes
