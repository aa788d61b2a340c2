"""Two ways to write an ellipsoid, and the conversions between them.

A lexicon stores ten *parameters*: centre, semi-axes, angles and steepness. The loss kernels take
a *shape* of thirteen numbers: the centre, the 3 x 3 matrix that maps the ellipsoid onto the unit
sphere, row by row, and the steepness. A shape has no angles to wrap and no gimbal lock.
"""

from itertools import permutations
from math import atan2, cos, hypot, sin

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

_AXIS_ORDERS = [list(order) for order in permutations(range(3))]


def rotation(angles: Floats) -> Floats:
    """Return Rz Ry Rx, whose columns are the ellipsoid's axes."""
    (cx, sx), (cy, sy), (cz, sz) = ((cos(angle), sin(angle)) for angle in angles)
    return np.array(
        [
            [cz * cy, cz * sy * sx - sz * cx, cz * sy * cx + sz * sx],
            [sz * cy, sz * sy * sx + cz * cx, sz * sy * cx - cz * sx],
            [-sy, cy * sx, cy * cx],
        ]
    )


def to_shape(parameters: Floats) -> Floats:
    """Convert one term's ten parameters to a shape."""
    matrix = rotation(parameters[6:9]).T / parameters[3:6, None]
    return np.concatenate([parameters[:3], matrix.ravel(), parameters[9:]])


def to_parameters(shape: Floats) -> Floats:
    """Convert one term's shape to ten parameters, choosing the smallest rotation."""
    _, inverse_axes, directions = np.linalg.svd(shape[3:12].reshape(3, 3))
    order = max(_AXIS_ORDERS, key=lambda order: np.abs(directions[order].diagonal()).sum())
    turn = directions[order].T
    turn *= np.where(turn.diagonal() < 0, -1, 1)
    turn[:, 2] = np.cross(turn[:, 0], turn[:, 1])
    angles = [
        atan2(turn[2, 1], turn[2, 2]),
        atan2(-turn[2, 0], hypot(turn[0, 0], turn[1, 0])),
        atan2(turn[1, 0], turn[0, 0]),
    ]
    return np.concatenate([shape[:3], 1 / inverse_axes[order], angles, shape[12:]])
