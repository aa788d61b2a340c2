"""Window sampling and targets for a cascade, after R-CNN (Girshick et al., 2014).

1. Draw windows around objects, around mined mistakes, and anywhere.
2. Match each window to the object of each label with which it has the highest IoU. The target score
   rises with that IoU, and the target box deltas lead to that object.
3. The loss is binary cross-entropy on the scores plus a Huber loss on the deltas.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from huelex import _core
from huelex.nn import Floats
from huelex.recognition.detection import _geometry as geometry
from huelex.recognition.detection._geometry import centers, extents, from_centers, squared
from huelex.recognition.detection._scenes import Scene

OUTPUTS = _core.detection.OUTPUTS_PER_LABEL  # a logit and four box deltas
WINDOW = np.dtype([("frame", np.intp), ("box", np.float32, 4)])
Windows: TypeAlias = NDArray[Any]
"""Records of the type WINDOW."""

_HUBER_DELTA = 0.2  # errors of the deltas above this count linearly


@dataclass(frozen=True)
class Stage:
    """How one of the two networks sees windows, and how they are drawn for it."""

    title: str
    size: int  # the side of the network's input
    min_mined_logit: float  # of the candidates among which mistakes are sought
    view: float  # what the network sees, in widths of the window
    square: bool  # whether windows are squares, which match an object by its centre and area
    iou_ramp: tuple[float, float]  # the target score rises from 0 to 1 between these
    shift: float  # the spread of windows around an object, in its widths
    zoom: float  # and of the logarithms of their size
    stretch: float  # and of their width and height apart
    batch: int
    random_share: float  # of the windows; objects have two fifths, and mined windows the rest


@dataclass(frozen=True)
class Targets:
    """For N windows and K labels. A weight of zero marks what is unknown."""

    scores: Floats  # (N, K)
    weights: Floats  # (N, K)
    deltas: Floats  # (N, K, 4)
    box_weights: Floats  # (N, K)

    def __getitem__(self, rows: NDArray[np.intp]) -> "Targets":
        return Targets(*(field[rows] for field in vars(self).values()))

    def errors(self, outputs: Floats) -> Floats:
        """How far each score is from what it should be."""
        scores = 0.5 + 0.5 * np.tanh(outputs[:, ::OUTPUTS] / 2)
        return np.asarray((scores - self.scores) * self.weights, np.float32)

    def gradient(self, outputs: Floats) -> Floats:
        """Of the mean cross-entropy of the scores plus a Huber loss on the deltas."""
        gradient = np.empty((*self.scores.shape, OUTPUTS), np.float32)
        gradient[..., 0] = self.errors(outputs)
        residuals = outputs.reshape(gradient.shape)[..., 1:] - self.deltas
        gradient[..., 1:] = np.clip(residuals / _HUBER_DELTA, -1, 1) * self.box_weights[..., None]
        gradient[..., 1:] /= 4
        return gradient.reshape(outputs.shape) / np.float32(len(outputs))


def as_windows(frames: NDArray[np.intp] | int, boxes: Floats) -> Windows:
    windows = np.empty(len(boxes), WINDOW)
    windows["frame"], windows["box"] = frames, boxes
    return windows


class Sampler:
    """Draws windows from the scenes and works out their targets."""

    def __init__(
        self, scenes: Sequence[Scene], labels: Sequence[str], sizes: Floats, min_size: float
    ) -> None:
        self._scenes, self._labels, self._sizes, self._min_size = scenes, labels, sizes, min_size
        self._classes = [np.array([labels.index(x) for x in s.labels], np.intp) for s in scenes]
        self._objects = np.concatenate([as_windows(i, s.boxes) for i, s in enumerate(scenes)])
        # Each label is drawn equally often, and objects too small to be searched for hardly ever.
        classes = np.concatenate(self._classes)
        odds = np.array([scene.weight for scene in scenes])[self._objects["frame"]]
        odds *= np.where(geometry.areas(self._objects["box"]) < (0.75 * min_size) ** 2, 1e-3, 1)
        self._odds = odds / np.bincount(classes, odds)[classes] / len(labels)

    def draw(self, stage: Stage, mined: Windows, count: int, rng: np.random.Generator) -> Windows:
        """Windows near objects, near the `mined` ones, and anywhere."""
        objects = rng.choice(self._objects, 2 * count // 5, p=self._odds)
        if stage.square:
            objects["box"] = squared(objects["box"])
        # Some stray so far that they are near misses.
        _jitter(
            objects, stage, rng.choice([0.5, 1, 2.2], (len(objects), 1), p=[0.3, 0.45, 0.25]), rng
        )
        hard = mined
        if len(mined):
            hard = rng.choice(mined, count - len(objects) - int(stage.random_share * count))
            _jitter(hard, stage, 0.5, rng)
        return np.concatenate(
            [objects, hard, self._anywhere(count - len(objects) - len(hard), rng)]
        )

    def _anywhere(self, count: int, rng: np.random.Generator) -> Windows:
        areas = self._sizes.prod(axis=1, dtype=float)
        frames = rng.choice(len(areas), count, p=areas / areas.sum())
        sizes = self._sizes[frames]
        span = np.maximum(sizes.min(axis=1, keepdims=True) / self._min_size, 1)
        sides = self._min_size * span ** (rng.random((count, 1), np.float32) ** 2)
        middles = sides / 2 + (sizes - sides) * rng.random((count, 2), np.float32)
        return as_windows(frames, from_centers(middles, sides))

    def targets(self, stage: Stage, windows: Windows) -> Targets:
        shape = (len(windows), len(self._labels))
        fields = [np.zeros(s, np.float32) for s in (shape, shape, (*shape, 4), shape)]
        order = np.argsort(windows["frame"], kind="stable")
        frames, starts = np.unique(windows["frame"][order], return_index=True)
        for frame, rows in zip(frames, np.split(order, starts[1:]), strict=False):
            self._fill(Targets(*fields), rows, stage, frame, windows["box"][rows])
        return Targets(*fields)

    def _fill(
        self, out: Targets, rows: NDArray[np.intp], stage: Stage, frame: int, boxes: Floats
    ) -> None:
        scene = self._scenes[frame]
        low, high = stage.iou_ramp
        known = geometry.coverage(boxes, scene.ignored) < 0.4
        known &= geometry.iou(boxes, scene.ignored).max(axis=1, initial=0) < low
        for k, label in enumerate(self._labels):
            out.weights[rows, k] = known & scene.is_labeled(label)
            truth = scene.boxes[self._classes[frame] == k]
            if not len(truth):
                continue
            ious = geometry.iou(boxes, squared(truth) if stage.square else truth)
            nearest, best = truth[ious.argmax(axis=1)], ious.max(axis=1)
            out.scores[rows, k] = np.clip((best - low) / (high - low), 0, 1)
            out.weights[rows[best > low], k] = 1
            out.box_weights[rows, k] = best > 0.3
            shifts = (centers(nearest) - centers(boxes)) / extents(boxes)
            changes = np.hstack([shifts, np.log(extents(nearest) / extents(boxes))])
            out.deltas[rows, k] = changes * _core.detection.DELTA_SCALE


def _jitter(
    windows: Windows, stage: Stage, strength: NDArray[Any] | float, rng: np.random.Generator
) -> None:
    def noise(spread: float, columns: int) -> Floats:
        return (strength * rng.normal(0, spread, (len(windows), columns))).astype(np.float32)

    boxes = windows["box"]
    sides = extents(boxes) * np.exp(noise(stage.zoom, 1) + noise(stage.stretch, 2))
    windows["box"] = from_centers(centers(boxes) + extents(boxes) * noise(stage.shift, 2), sides)
