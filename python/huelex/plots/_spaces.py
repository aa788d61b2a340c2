"""How each colour space is laid out in a figure."""

import numpy as np

from huelex.color import convert
from huelex.naming import Doubles, grey_line, rgb_grid

AXIS_NAMES = {
    "lab": ("L*", "a*", "b*"),
    "luv": ("L*", "u*", "v*"),
    "lsy": ("l", "s", "Y"),
    "dkl": ("luminance", "L - M", "S - (L + M)"),
    "oklab": ("L", "a", "b"),
}


def gamut_box(space: str) -> tuple[list[int], Doubles, Doubles]:
    """Return the axes with lightness last, and the corners of a box around the gamut."""
    up = grey_line(space)[1]
    order = [(up + 1) % 3, (up + 2) % 3, up]
    gamut = convert(rgb_grid(9), space)[:, order].astype(np.float64)
    margin = 0.1 * np.ptp(gamut, axis=0)
    return order, gamut.min(axis=0) - margin, gamut.max(axis=0) + margin
