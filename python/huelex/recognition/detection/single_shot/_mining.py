"""Hard-negative mining (Sung and Poggio, 1998): finding where a detector sees what is not there."""

from collections.abc import Iterable, Sequence

import numpy as np

from huelex.recognition.detection._detector import Detector
from huelex.recognition.detection._frames import Frames
from huelex.recognition.detection._geometry import areas, coverage, iou
from huelex.recognition.detection._scenes import Scene
from huelex.recognition.detection.single_shot._mosaics import Places

_THRESHOLD = 0.15
_MAX_IOU = 0.25  # with any object; above that, a box is only misplaced
_MAX_WEIGHT = 0.6  # The surest false alarms are often objects that have no box.


def false_alarms(
    detector: Detector,
    scenes: Sequence[Scene],
    frames: Frames,
    chosen: Iterable[int],
    threads: int | None,
) -> Places:
    """Those in the chosen frames, weighted by their scores."""
    owners, boxes, weights = [], [], []
    for i in chosen:
        scene = scenes[i]
        found = detector.detect(frames.rgb(i), threshold=_THRESHOLD, threads=threads)
        wrong = np.array([scene.is_labeled(label) for label in found.labels], bool)
        wrong &= iou(found.boxes, scene.boxes).max(axis=1, initial=0) < _MAX_IOU
        wrong &= (coverage(found.boxes, scene.ignored) < 0.5) & (areas(found.boxes) > 0)
        owners += [i] * int(wrong.sum())
        boxes.append(found.boxes[wrong])
        weights.append(scene.weight * np.minimum(found.scores[wrong], _MAX_WEIGHT))
    return Places(np.array(owners, np.intp), np.concatenate(boxes), np.concatenate(weights))
