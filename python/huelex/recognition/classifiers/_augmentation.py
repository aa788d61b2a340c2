"""Drawing training crops, with random changes of framing and light."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from huelex import _core
from huelex.io import as_pixels
from huelex.nn import FitContext


def mirrored_share(progress: float) -> float:
    """The share of crops to mirror as training goes from 0 to 1.

    It falls to none, so classes that are each other's mirror image are told apart in the end.
    """
    return min(0.5, 0.75 * (1 - progress))


def augment(
    crops: NDArray[np.uint8], context: FitContext, strength: float, mirrored: float
) -> NDArray[np.uint8]:
    """Shift, zoom, stretch and tint each of the square crops, and mirror this share of them."""
    count, size = crops.shape[:2]

    def jitter(reach: float, columns: int) -> NDArray[np.float64]:
        return strength * reach * context.rng.uniform(-1, 1, (count, columns))

    centers = size * (0.5 + jitter(1 / 16, 2))
    halves = size / 2 * np.exp(jitter(0.12, 1) + jitter(0.05, 2))
    boxes = np.hstack([centers - halves, centers + halves]).astype(np.float32)
    moved = _core.nn.resize([as_pixels(crops)], size, size, boxes, context.threads)
    gains = np.exp(jitter(0.08, 3) + jitter(0.2, 1)).astype(np.float32)
    _core.nn.recolor(moved, gains, np.less(context.rng.random(count), mirrored))
    return moved


def shuffled_batches(
    targets: NDArray[np.intp], size: int, balance: float, rng: np.random.Generator
) -> Iterator[NDArray[np.intp]]:
    """Batches of indices without end, from one shuffle after another.

    Crops of rare classes are repeated: not at all with a `balance` of 0, and with 1 until all
    classes are as common.
    """
    sizes = np.bincount(targets)
    repeats = ((sizes.max() / sizes) ** balance)[targets]
    waiting = np.empty(0, np.intp)
    while True:
        while len(waiting) < size:
            counts = (repeats + rng.random(len(targets))).astype(np.intp)
            waiting = np.append(waiting, rng.permutation(np.arange(len(targets)).repeat(counts)))
        yield waiting[:size]
        waiting = waiting[size:]
