"""Two ways to write an ellipsoid, and the conversions between them.

A lexicon stores ten *parameters*: centre, semi-axes, angles and steepness. The loss kernels take
a *shape* of thirteen numbers: the centre, the 3 x 3 matrix that maps the ellipsoid onto the unit
sphere, row by row, and the steepness. A shape has no angles to wrap and no gimbal lock.
"""

from functools import cache
from itertools import permutations
from math import cos, sin

import numpy as np
from numpy.typing import NDArray

from huelex.color import convert

Doubles = NDArray[np.float64]

_AXIS_ORDERS = [list(order) for order in permutations(range(3))]


def rotation(angles: Doubles) -> Doubles:
    """Return Rz Ry Rx, whose columns are the ellipsoid's axes."""
    (cx, sx), (cy, sy), (cz, sz) = ((cos(angle), sin(angle)) for angle in angles)
    return np.array(
        [
            [cz * cy, cz * sy * sx - sz * cx, cz * sy * cx + sz * sx],
            [sz * cy, sz * sy * sx + cz * cx, sz * sy * cx - cz * sx],
            [-sy, cy * sx, cy * cx],
        ]
    )


def angles_of(turn: Doubles) -> Doubles:
    """Invert `rotation`, for one matrix or a stack. The second angle is at most a right angle."""
    return np.stack(
        [
            np.arctan2(turn[..., 2, 1], turn[..., 2, 2]),
            np.arctan2(-turn[..., 2, 0], np.hypot(turn[..., 0, 0], turn[..., 1, 0])),
            np.arctan2(turn[..., 1, 0], turn[..., 0, 0]),
        ],
        axis=-1,
    )


def to_shape(parameters: Doubles) -> Doubles:
    """Convert one term's ten parameters to a shape."""
    matrix = rotation(parameters[6:9]).T / parameters[3:6, None]
    return np.concatenate([parameters[:3], matrix.ravel(), parameters[9:]])


def to_parameters(shape: Doubles) -> Doubles:
    """Convert one term's shape to ten parameters, choosing the smallest rotation."""
    _, inverse_axes, directions = np.linalg.svd(shape[3:12].reshape(3, 3))
    order = max(_AXIS_ORDERS, key=lambda order: np.abs(directions[order].diagonal()).sum())
    turn = directions[order].T
    turn *= np.where(turn.diagonal() < 0, -1, 1)
    turn[:, 2] = np.cross(turn[:, 0], turn[:, 1])
    return np.concatenate([shape[:3], 1 / inverse_axes[order], angles_of(turn), shape[12:]])


def rgb_grid(levels: int) -> NDArray[np.uint8]:
    """Return `levels` cubed sRGB colours, evenly spaced from black to white."""
    steps = np.linspace(0, 255, levels).round().astype(np.uint8)
    return np.stack(np.meshgrid(steps, steps, steps, indexing="ij"), axis=-1).reshape(-1, 3)


@cache
def unit_length(space: str) -> float:
    """Return the length in `space` that stands for one Lab unit, by the size of the gamut."""
    spread, lab = (convert(rgb_grid(9), name).var(axis=0).sum() for name in (space, "lab"))
    return float(np.sqrt(spread / lab))


@cache
def grey_line(space: str) -> tuple[Doubles, int]:
    """Return mid grey in `space`, and the axis of lightness, along which the other greys lie."""
    grey, white = convert(np.array([[119] * 3, [255] * 3], np.uint8), space).astype(np.float64)
    return grey, int(np.abs(white - grey).argmax())
