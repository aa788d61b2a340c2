"""Derivatives of an ellipsoid's parameters, and the scale of a colour space."""

from functools import cache
from math import cos, sin

import numpy as np
from numpy.typing import NDArray

from huelex.color import convert
from huelex.naming.shapes import Floats, rotation


def parameter_gradient(parameters: Floats, shape_gradient: Floats) -> Floats:
    """Carry a gradient with respect to `to_shape(parameters)` back to the parameters."""
    axes, yaw = parameters[3:6], parameters[8]
    turn = rotation(parameters[6:9])
    by_turn = shape_gradient[3:12].reshape(3, 3).T / axes
    by_axes = -(by_turn * turn).sum(axis=0) / axes
    # Each angle spins the ellipsoid about one line; its gradient is the torque about that line.
    spin = by_turn @ turn.T
    torque = np.array([spin[2, 1] - spin[1, 2], spin[0, 2] - spin[2, 0], spin[1, 0] - spin[0, 1]])
    by_angles = [torque @ turn[:, 0], torque[1] * cos(yaw) - torque[0] * sin(yaw), torque[2]]
    return np.concatenate([shape_gradient[:3], by_axes, by_angles, shape_gradient[12:]])


def rgb_grid(levels: int) -> NDArray[np.uint8]:
    """Return `levels` cubed sRGB colours, evenly spaced from black to white."""
    steps = np.linspace(0, 255, levels).round().astype(np.uint8)
    return np.stack(np.meshgrid(steps, steps, steps, indexing="ij"), axis=-1).reshape(-1, 3)


@cache
def unit_length(space: str) -> float:
    """Return the length in `space` that stands for one Lab unit, by the size of the gamut."""
    spread, lab = (convert(rgb_grid(9), name).var(axis=0).sum() for name in (space, "lab"))
    return float(np.sqrt(spread / lab))
