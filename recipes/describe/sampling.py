"""Where `describe` samples a box and a picture, for many at once. It follows the C++ core."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Integers = NDArray[np.int64]

INNER, MARGIN = 24, 4
SIDE = INNER + 2 * MARGIN
BOX = slice(MARGIN, MARGIN + INNER)
SCENE_SIDE = 16

# The grid is sheared by one step over the box, so that stripes cannot hide between its lines.
_STEPS = np.arange(SIDE) - MARGIN
_PLACES = 2 * (INNER * _STEPS + _STEPS[:, None]) + 1


def box_points(boxes: Integers, sizes: Integers) -> tuple[Integers, Integers]:
    """Columns and rows (N, SIDE, SIDE) for whole-pixel boxes in pictures of (width, height)."""

    def along(axis: int, places: Integers) -> Integers:
        start, end = boxes[:, axis, None, None], boxes[:, axis + 2, None, None]
        at = start + (places * (((end - start) << 32) // (2 * INNER**2)) >> 32)
        return np.asarray(np.minimum(np.maximum(at, 0), sizes[:, axis, None, None] - 1))

    return along(0, _PLACES), along(1, _PLACES.T)


def whole_pixels(boxes: NDArray[np.floating], sizes: Integers) -> Integers:
    """The pixels whose centres lie in each box, clipped to the picture; at least one."""
    edges = np.ceil(boxes - 0.5).astype(np.int64)
    start = np.clip(edges[:, :2], 0, sizes - 1)
    return np.hstack([start, np.clip(edges[:, 2:], start + 1, sizes)])


def scene_samples(picture: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """An even grid over the whole picture, as (3, SCENE_SIDE ** 2)."""
    y, x = (
        (2 * np.arange(SCENE_SIDE) + 1) * size // (2 * SCENE_SIDE) for size in picture.shape[:2]
    )
    return np.asarray(picture[y[:, None], x].reshape(-1, 3).T)
