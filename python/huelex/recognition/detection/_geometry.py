"""Arithmetic on arrays of boxes, whose last axis holds x0, y0, x1, y1."""

import numpy as np

from huelex.color import Boxes
from huelex.nn import Floats


def extents(boxes: Boxes) -> Floats:
    """Widths and heights."""
    return boxes[..., 2:] - boxes[..., :2]


def centers(boxes: Boxes) -> Floats:
    return (boxes[..., 2:] + boxes[..., :2]) / 2


def areas(boxes: Boxes) -> Floats:
    return (boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])


def from_centers(middles: Floats, sides: Floats) -> Boxes:
    """Boxes from their centres and extents."""
    return np.concatenate([middles - sides / 2, middles + sides / 2], axis=-1, dtype=np.float32)


def squared(boxes: Boxes) -> Boxes:
    """Squares with the same centres and areas."""
    return from_centers(centers(boxes), np.sqrt(areas(boxes))[..., None])


def intersection_areas(a: Boxes, b: Boxes) -> Floats:
    """The area that each of `a` shares with each of `b`, (A, B)."""
    width = np.minimum(a[:, None, 2], b[:, 2]) - np.maximum(a[:, None, 0], b[:, 0])
    height = np.minimum(a[:, None, 3], b[:, 3]) - np.maximum(a[:, None, 1], b[:, 1])
    shared: Floats = np.maximum(width, 0) * np.maximum(height, 0)
    return shared


def iou(a: Boxes, b: Boxes) -> Floats:
    """Intersection over union, (A, B)."""
    shared = intersection_areas(a, b)
    return np.asarray(shared / np.maximum(areas(a)[:, None] + areas(b) - shared, 1e-12), np.float32)


def coverage(a: Boxes, b: Boxes) -> Floats:
    """Intersection over area: the largest part of each of `a` that lies in one of `b`, (A,)."""
    parts: Floats = intersection_areas(a, b).max(axis=1, initial=0) / np.maximum(areas(a), 1e-12)
    return parts
