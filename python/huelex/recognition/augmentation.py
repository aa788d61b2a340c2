"""Random changes of framing and light, which a crop's class survives."""

import numpy as np
from numpy.typing import NDArray

from huelex import _core
from huelex.color import as_pixels
from huelex.recognition.training import Run


def augment(
    crops: NDArray[np.uint8], run: Run, strength: float = 1.0, mirror: bool = True
) -> NDArray[np.uint8]:
    """Shift, zoom, stretch, tint and perhaps mirror each of the square crops."""
    count, size = crops.shape[:2]

    def jitter(reach: float, columns: int) -> NDArray[np.float64]:
        return strength * reach * run.rng.uniform(-1, 1, (count, columns))

    centers = size * (0.5 + jitter(1 / 16, 2))
    halves = size / 2 * np.exp(jitter(0.12, 1) + jitter(0.05, 2))
    boxes = np.hstack([centers - halves, centers + halves]).astype(np.float32)
    moved = _core.nn.resize([as_pixels(crops)], size, size, boxes, run.threads)
    gains = np.exp(jitter(0.08, 3) + jitter(0.2, 1)).astype(np.float32)
    _core.nn.recolor(moved, gains, run.rng.random(count) < 0.5 * mirror)
    return moved
