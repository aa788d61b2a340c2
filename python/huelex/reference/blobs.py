"""Connected components by flood fill, with eight neighbours."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from huelex.reference.color import Floats
from huelex.reference.jit import njit


@njit
def _fill(labels: NDArray[np.uint8], left: NDArray[np.bool_], rows: Floats) -> int:
    height, width = labels.shape
    stack = np.empty(height * width, np.int64)
    count = 0
    for seed in range(height * width):
        y0, x0 = seed // width, seed % width
        if not left[y0, x0]:
            continue
        term = labels[y0, x0]
        left[y0, x0] = False
        stack[0], depth = seed, 1
        x1 = y1 = sum_x = sum_y = area = 0
        while depth:
            depth -= 1
            y, x = stack[depth] // width, stack[depth] % width
            x0, x1, y1 = min(x0, x), max(x1, x + 1), max(y1, y + 1)
            sum_x, sum_y, area = sum_x + x, sum_y + y, area + 1
            for v in range(max(y - 1, 0), min(y + 2, height)):
                for u in range(max(x - 1, 0), min(x + 2, width)):
                    if left[v, u] and labels[v, u] == term:
                        left[v, u] = False
                        stack[depth] = v * width + u
                        depth += 1
        row = rows[count]
        row[0], row[1], row[2], row[3] = x0, y0, x1, y1
        row[4], row[5], row[6], row[7] = sum_x / area, sum_y / area, area, term
        count += 1
    return count


def blobs(labels: NDArray[np.uint8], terms: Sequence[int], min_area: int) -> Floats:
    """A row for each blob, largest first: x0, y0, x1, y1, the centroid's x and y, area and term."""
    left = np.isin(labels, terms)
    rows = np.empty((np.count_nonzero(left), 8))
    rows = rows[: _fill(np.ascontiguousarray(labels), left, rows)]
    rows = rows[rows[:, 6] >= min_area]
    x0, y0, x1, y1, _, _, area, term = rows.T
    return rows[np.lexsort((term, x1, y1, x0, y0, -area))]
