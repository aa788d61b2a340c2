"""The baseline for the road detector: HOG and a linear SVM in a sliding window.

python -m recipes.road_hog

It learns from the same objects, mirrored too, with three rounds of hard negatives from the frames,
and is scored on the same folds in the same way.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.svm import LinearSVC

from huelex import _core
from huelex.io import as_pixels
from huelex.nn import FitContext, Floats
from huelex.recognition.detection import Scene, average_precision
from huelex.recognition.detection._geometry import centers, coverage, extents, from_centers, iou
from recipes.road_collages import collages
from recipes.road_data import FOLDS, MIN_HEIGHTS, road_frames

Bytes = NDArray[np.uint8]
CELL, BINS, MARGIN = 4, 9, 4
OBJECTS = {"car": (36, 24), "sign": (16, 16)}  # width and height within the window's margin


def hog(picture: Bytes) -> Bytes:
    """Dalal and Triggs's features: blocks of 2 x 2 cells, L2-Hys, as bytes (rows, columns, 36)."""
    rows, columns = (side // CELL for side in picture.shape[:2])
    roots = np.sqrt(picture[: rows * CELL, : columns * CELL], dtype=np.float32)
    dy, dx = np.gradient(roots, axis=(0, 1))
    strongest = (dx * dx + dy * dy).argmax(axis=2)[..., None]
    dy, dx = (np.take_along_axis(d, strongest, 2)[..., 0] for d in (dy, dx))
    strength, place = np.hypot(dx, dy), (np.arctan2(dy, dx) / np.pi + 1) * BINS
    y, x = np.indices(strength.shape) // CELL
    lower, first = place.astype(int), (y * columns + x) * BINS
    votes = np.zeros(rows * columns * BINS)
    for index, share in ((lower, lower + 1 - place), (lower + 1, place - lower)):
        votes += np.bincount((first + index % BINS).ravel(), (strength * share).ravel(), len(votes))
    cells = votes.reshape(rows, columns, BINS).astype(np.float32)
    blocks = np.dstack([cells[:-1, :-1], cells[:-1, 1:], cells[1:, :-1], cells[1:, 1:]])
    blocks = np.minimum(blocks / (np.linalg.norm(blocks, axis=2, keepdims=True) + 0.5), 0.2)
    blocks /= np.linalg.norm(blocks, axis=2, keepdims=True) + 0.05
    return np.asarray(255 * blocks + 0.5, np.uint8)


@dataclass
class Found:
    boxes: Floats
    scores: Floats
    labels: list[str]
    features: list[Bytes]


class Pyramid:
    """The features of one frame at four sizes to an octave, for one label."""

    def __init__(self, scene: Scene, label: str) -> None:
        self.scene, self.label, self.object = scene, label, np.array(OBJECTS[label], np.float32)
        self.blocks = [(side + 2 * MARGIN) // CELL - 1 for side in OBJECTS[label][::-1]]
        pixels, self.levels = scene.pixels(), []
        for i in itertools.count():
            scale = MIN_HEIGHTS[label] / OBJECTS[label][1] * 2 ** (i / 4)
            height, width = (int(side / scale) + 2 * MARGIN for side in pixels.shape)
            if height < OBJECTS[label][1] + 2 * MARGIN:
                break
            view = (np.array([[0, 0, width, height]], np.float32) - MARGIN) * np.float32(scale)
            self.levels.append((scale, hog(_core.nn.resize([pixels], width, height, view)[0])))

    def search(self, weights: Floats, count: int) -> Found:
        """The best windows, after non-maximum suppression at an IoU of 0.3."""
        (rows, columns), windows = self.blocks, []
        for scale, level in self.levels:
            parts = np.tensordot(weights.reshape(rows, columns, -1), level, (2, 2))
            high, wide = len(level) - rows + 1, level.shape[1] - columns + 1
            scores = np.zeros((high, wide), np.float32)
            for y, x in np.ndindex(rows, columns):
                scores += parts[y, x, y : y + high, x : x + wide]
            for best in np.argsort(-scores, axis=None)[: 4 * count].tolist():
                y, x = divmod(best, wide)
                windows.append((scores[y, x], scale, x, y, level[y : y + rows, x : x + columns]))
        windows = sorted(windows, key=lambda window: -window[0])[: 10 * count]
        numbers = np.array([window[:4] for window in windows], np.float32)
        corners = CELL * numbers[:, 2:]
        boxes = np.hstack([corners, corners + self.object]) * numbers[:, 1:2]
        shared, kept = iou(boxes, boxes), list[int]()
        for i in range(len(boxes)):
            if len(kept) < count and not (shared[i, kept] > 0.3).any():
                kept.append(i)
        features = [windows[i][4].ravel() for i in kept]
        return Found(boxes[kept], numbers[kept, 0], [self.label] * len(kept), features)

    def mistakes(self, weights: Floats) -> list[Bytes]:
        found = self.search(weights, 30)
        wrong = iou(found.boxes, self.scene.boxes).max(axis=1, initial=0) < 0.3
        wrong &= coverage(found.boxes, self.scene.ignored) < 0.4
        return list(itertools.compress(found.features, wrong))


def positives(scenes: Sequence[Scene], label: str) -> list[Bytes]:
    inner = np.array(OBJECTS[label], np.float32)
    width, height = (side + 2 * MARGIN for side in OBJECTS[label])
    features = []
    for scene in scenes:
        boxes = scene.boxes[(np.array(scene.labels, str) == label) & ~scene.difficult]
        boxes = boxes[extents(boxes)[:, 1] >= 0.75 * inner[1]]
        scales = np.sqrt((extents(boxes) / inner).prod(axis=1, keepdims=True))
        views = from_centers(centers(boxes), scales * (inner + 2 * MARGIN))
        for crop in _core.nn.resize([as_pixels(scene.image)], width, height, views):
            features += [hog(crop).ravel(), hog(crop[:, ::-1]).ravel()]
    return features


def train(objects: list[Bytes], pyramids: Sequence[Pyramid]) -> Floats:
    weights = np.random.default_rng(0).normal(size=len(objects[0])).astype(np.float32)
    background: list[Bytes] = []
    for _ in range(4):  # The first round, with random weights, draws random background.
        background += [features for pyramid in pyramids for features in pyramid.mistakes(weights)]
        classes = np.repeat([1, 0], [len(objects), len(background)])
        svm = LinearSVC(C=0.01, dual=True, random_state=0)
        svm.fit(np.array(objects + background) / 255, classes)
        weights, bias = (svm.coef_[0] / 255).astype(np.float32), svm.intercept_[0]
    return np.append(weights, np.float32(bias))


def main() -> None:
    learned, scored = road_frames(for_training=True), road_frames(for_training=False)
    pasted = [
        collages([s for f, s in learned if f != fold], fold, FitContext(np.random.default_rng(0)))
        for fold in FOLDS
    ]
    for label, min_height in MIN_HEIGHTS.items():
        frames = [
            (fold, Pyramid(scene, label), truth)
            for (fold, scene), (_, truth) in zip(learned, scored, strict=True)
            if scene.is_labeled(label)
        ]
        scenes, found = [], []
        for left_out in FOLDS:
            seen = [pyramid for fold, pyramid, _ in frames if fold != left_out]
            model = train(positives([p.scene for p in seen] + pasted[left_out], label), seen)
            for fold, pyramid, truth in frames:
                if fold == left_out:
                    scenes.append(truth)
                    found.append(pyramid.search(model[:-1], 50))
                    found[-1].scores += model[-1]
        result = average_precision(scenes, found, label, min_height=min_height)
        print(f"{label}: average precision {result.average:.3f} ({result.objects} objects)")


if __name__ == "__main__":
    main()
