"""A stand-in for the World Color Survey's chart of Munsell chips, computed in sRGB."""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from huelex.color import rgb_to_lab
from huelex.naming import rgb_grid

# L* of the chart's rows, Munsell values 9.5, 9, 8, ... 2, 1.5.
_LIGHTNESS = np.array([96, 91, 81, 72, 62, 52, 41, 31, 21, 16])
# The mean Lab hue angle of 5R, 5YR, 5Y, ... 5RP, which are every fourth column from the second.
_HUES = np.radians([26, 65, 95, 121, 159, 189, 234, 281, 317, 352])
# The chips are as saturated as paint allows: the yellows can be light, the others cannot.
_CHROMA = np.array([8, 23, 35, 45, 53, 53, 48, 38])
_YELLOW_CHROMA = np.array([46, 85, 80, 72, 57, 42, 27, 14])


@cache
def munsell_chart() -> NDArray[np.uint8]:
    """Return 330 chips as RGBA of shape (10, 41, 4): a column of greys, then 40 hues by 8 values.

    The layout, lightness and hues are the chart's; the colours only approximate its chips.
    """
    hue = np.interp(np.arange(1, 41), np.arange(-2, 43, 4), _wrapped(_HUES))
    yellowness = np.exp(-(((hue - np.radians(95)) / 0.55) ** 2))
    chroma = _CHROMA[:, None] + (_YELLOW_CHROMA - _CHROMA)[:, None] * yellowness
    lightness = np.broadcast_to(_LIGHTNESS[1:-1, None], chroma.shape)

    # A chip outside the gamut keeps its hue and lightness, and loses chroma.
    colors = rgb_grid(64)
    tree = KDTree(rgb_to_lab(colors), balanced_tree=False)
    scales = np.linspace(1, 0.2, 17)[:, None, None]
    opponent = scales * chroma * np.exp(1j * hue)
    wanted = np.stack(np.broadcast_arrays(lightness, opponent.real, opponent.imag), axis=-1)
    distance, nearest = tree.query(wanted, distance_upper_bound=1.8)
    first = np.isfinite(distance).argmax(axis=0)[None]

    chart = np.zeros((10, 41, 4), np.uint8)
    chart[1:-1, 1:, :3] = colors[np.take_along_axis(np.asarray(nearest), first, axis=0)[0]]
    greys = np.arange(256, dtype=np.uint8).repeat(3).reshape(-1, 3)
    chart[:, 0, :3] = greys[np.searchsorted(rgb_to_lab(greys)[:, 0], _LIGHTNESS)]
    chart[1:-1, :, 3] = chart[:, 0, 3] = 255
    chart.flags.writeable = False
    return chart


def _wrapped(angles: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.array([angles[-1] - 2 * np.pi, *angles, angles[0] + 2 * np.pi])
