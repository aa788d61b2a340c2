"""Separable resampling."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from huelex.reference.jit import njit
from huelex.reference.nn.tensors import Floats


@njit
def area_weights(inputs: int, begin: float, end: float, outputs: int) -> Floats:
    step = (end - begin) / outputs
    width = max(step, 1.0)
    weights = np.zeros((outputs, inputs))
    for i in range(outputs):
        low = begin + (i + 0.5) * step - width / 2
        for j in range(math.floor(low), math.ceil(low + width)):
            overlap = min(j + 1, low + width) - max(j, low)
            weights[i, min(max(j, 0), inputs - 1)] += overlap / width
    return weights


def resample(maps: NDArray[Any], down: Floats, across: Floats) -> Floats:
    """Apply a matrix (outputs, inputs) to the rows, and another to the columns."""
    return np.asarray(np.einsum("iy,yxc,jx->ijc", down, maps, across, optimize=True), float)


def resize(
    maps: NDArray[Any], width: int, height: int, box: Sequence[float] | None = None
) -> Floats:
    """Area means, at least one pixel wide, with the border repeated. Not rounded."""
    rows, columns = maps.shape[:2]
    x0, y0, x1, y1 = map(float, (0, 0, columns, rows) if box is None else box)
    return resample(maps, area_weights(rows, y0, y1, height), area_weights(columns, x0, x1, width))
