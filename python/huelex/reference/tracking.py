"""The tracker's kernels in their textbook forms: a Kalman filter of matrices, and Kuhn-Munkres."""

import numpy as np
from numpy.typing import NDArray

from huelex.reference.color import Floats
from huelex.reference.jit import njit


@njit
def _measure(box: Floats) -> tuple[Floats, Floats]:
    """The centre and the logarithms of the sides, and the standard deviation of each."""
    width, height = box[2] - box[0], box[3] - box[1]
    x, y = 0.05 * width + 0.5, 0.05 * height + 0.5
    values = np.array([box[0] + width / 2, box[1] + height / 2, np.log(width), np.log(height)])
    return values, np.array([x, y, x / width, y / height])


@njit
def _product(a: Floats, b: Floats) -> Floats:
    out = np.zeros((a.shape[0], b.shape[1]))
    for i, j, k in np.ndindex(a.shape[0], b.shape[1], a.shape[1]):
        out[i, j] += a[i, k] * b[k, j]
    return out


@njit
def follow(boxes: Floats, steps: Floats, noises: Floats) -> Floats:
    """The filtered box after each step. A box whose noise is 0 was not seen; the first one was."""
    state, covariance, out = np.zeros(8), np.zeros((8, 8)), boxes.copy()
    first, deviations = _measure(boxes[0])
    size, unseen = np.exp((first[2] + first[3]) / 2), 0.0
    for i in range(4):
        state[i], covariance[i, i] = first[i], deviations[i] ** 2
        covariance[4 + i, 4 + i] = (3 * size if i < 2 else 0.7) ** 2
    for t in range(1, len(boxes)):
        step, transition, wander = steps[t], np.eye(8), np.zeros((8, 8))
        moving = 0.35**2 * np.exp(state[2] + state[3]) + 0.3**2 * (state[4] ** 2 + state[5] ** 2)
        for i in range(4):
            density = moving if i < 2 else 0.3**2
            transition[i, 4 + i] = step
            wander[i, i], wander[4 + i, 4 + i] = density * step**3 / 3, density * step
            wander[i, 4 + i] = wander[4 + i, i] = density * step**2 / 2
            state[i] += state[4 + i] * (step if i < 2 else min(max(0.25 - unseen, 0), step))
        covariance = _product(_product(transition, covariance), transition.T.copy()) + wander
        unseen += step
        if noises[t]:
            seen, deviations = _measure(boxes[t])
            for i in range(4):  # Independent measurements may be taken one at a time.
                innovation, noise = seen[i] - state[i], (noises[t] * deviations[i]) ** 2
                widening = min(max(innovation**2 / 4 / (covariance[i, i] + noise), 1), 25)
                for j, k in ((i, i), (i, 4 + i), (4 + i, i), (4 + i, 4 + i)):
                    covariance[j, k] *= widening
                column, total = covariance[:, i].copy(), covariance[i, i] + noise
                for j in range(8):
                    state[j] += column[j] / total * innovation
                    for k in range(8):
                        covariance[j, k] -= column[j] * column[k] / total
            state[6], state[7] = min(max(state[6], -3), 3), min(max(state[7], -3), 3)
            unseen = 0.0
        for i in range(2):
            half = np.exp(state[2 + i]) / 2
            out[t, i], out[t, 2 + i] = state[i] - half, state[i] + half
    return out


@njit
def assign(benefits: Floats) -> NDArray[np.int64]:
    """Each row's column, or -1, for the greatest total. A pair needs a benefit above zero."""
    rows, columns = benefits.shape
    size = max(rows, columns)  # The rest of the square costs nothing. Column `size` is the root.
    cost = np.zeros((size, size))
    for i, j in np.ndindex(rows, columns):
        cost[i, j] = min(-benefits[i, j], 0)
    of_row, of_column, owner = np.zeros(size), np.zeros(size + 1), np.full(size + 1, -1)
    for row in range(size):
        slack, before = np.full(size, np.inf), np.full(size, size)
        visited, at = np.zeros(size + 1, np.bool_), size
        owner[size] = row
        while owner[at] >= 0:
            visited[at], nearest = True, -1
            for j in range(size):
                if not visited[j]:
                    reduced = cost[owner[at], j] - of_row[owner[at]] - of_column[j]
                    if reduced < slack[j]:
                        slack[j], before[j] = reduced, at
                    if nearest < 0 or slack[j] < slack[nearest]:
                        nearest = j
            change = slack[nearest]
            for j in range(size + 1):
                if visited[j]:
                    of_row[owner[j]] += change
                    of_column[j] -= change
                else:
                    slack[j] -= change
            at = nearest
        while at != size:
            owner[at], at = owner[before[at]], before[at]
    chosen = np.full(rows, -1)
    for j in range(columns):
        if owner[j] < rows and cost[owner[j], j] < 0:
            chosen[owner[j]] = j
    return chosen
