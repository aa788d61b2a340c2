"""Merges near-equal colours, so that a fit costs the same for any number of pixels."""

import numpy as np
from numpy.typing import NDArray

from huelex.naming import Doubles


def cell_index(cells: NDArray[np.integer]) -> NDArray[np.intp]:
    """Number the distinct rows of `cells` (N, 3) from 0, and return each row's number."""
    offsets = cells.astype(np.int64) - cells.min(axis=0)
    _, rows, columns = offsets.max(axis=0) + 1
    keys = (offsets[:, 0] * rows + offsets[:, 1]) * columns + offsets[:, 2]
    return np.unique(keys, return_inverse=True)[1]


def cell_means(index: NDArray[np.intp], points: Doubles, masses: Doubles) -> Doubles:
    """Return the weighted mean of the points in each cell."""
    sums = np.column_stack([np.bincount(index, masses * values) for values in points.T])
    return np.asarray(sums / np.bincount(index, masses)[:, None])


def pool(
    points: Doubles, votes: Doubles, step: float, most: int = 40_000
) -> tuple[Doubles, Doubles]:
    """Merge `points` (N, 3) and their `votes` (N, T) in cubes of side `step`.

    The cubes grow until at most `most` are occupied. Every row must hold a vote.
    """
    while True:
        index = cell_index(np.rint(points / step).astype(np.int64))
        points = cell_means(index, points, votes.sum(axis=1))
        votes = np.column_stack([np.bincount(index, column) for column in votes.T])
        if len(points) <= most:
            return points, votes
        step *= 1.4
