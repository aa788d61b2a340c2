"""Guesses outlines that the data lacks, so that objects can be repainted and pasted.

A vivid object's surface is the set of pixels of its own hue. By the dichromatic reflection model
(Shafer, 1985) each is some multiple of the object's colour plus some white. That multiple is its
shading, and to repaint the object is to add shading x (new colour - old colour).
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from recipes.describe.sampling import Floats

# The values of a surface map.
OFF, UNKNOWN, ON = 0, 128, 255
_SKIN = np.array([0.77, -0.15, -0.62], np.float32)  # its hue, as a unit vector across grey


class Surface(NamedTuple):
    color: Floats
    shading: Floats
    map: NDArray[np.uint8]


def find_surface(picture: NDArray[np.uint8], named: NDArray[np.bool_], car: bool) -> Surface | None:
    """The surface whose pixels are mostly `named`, if it is vivid and stands clear of the rest."""
    rgb = picture.astype(np.float32) / 255
    tint = rgb - (rgb @ np.full(3, 1 / 3, np.float32))[..., None]
    chroma = np.sqrt(np.einsum("yxc,yxc->yx", tint, tint)) + 1e-4
    seeds = named & (chroma > 0.08)
    if seeds.mean() < 0.06:
        return None
    hue = tint[seeds].mean(axis=0)
    hue /= np.linalg.norm(hue)
    if not car and hue @ _SKIN > 0.82:
        return None
    along = tint @ hue
    alike = np.clip((along / chroma - 0.78) / 0.14, 0, 1)
    core = seeds & (alike == 1)
    if core.sum() < 0.75 * seeds.sum():
        return None
    color = rgb[core & (along >= np.quantile(along[core], 0.3))].mean(axis=0)
    if color @ hue < 0.13:
        return None
    shading = np.clip(alike * along / (color @ hue), 0, 1.6)
    on = shading > 0.4
    if max(on[0].mean(), on[-1].mean() * car) > 0.15:  # sky, grass or a backdrop
        return None
    unknown = shading > 0.15
    if not car:  # prints and stripes are part of a garment, but windows are no part of the paint
        unknown |= ndimage.binary_fill_holes(ndimage.binary_closing(on, iterations=3))
    return Surface(color, shading, np.where(on, ON, unknown * UNKNOWN).astype(np.uint8))


def catalogue_silhouette(picture: NDArray[np.uint8], white: bool) -> NDArray[np.bool_]:
    """All but the white backdrop. For a `white` object, also what lies between in each row."""
    darkest = np.minimum(np.minimum(picture[..., 0], picture[..., 1]), picture[..., 2])
    solid = darkest < (244 if white else 234)
    if white:
        solid = (solid.cumsum(axis=1) > 0) & (solid[:, ::-1].cumsum(axis=1)[:, ::-1] > 0)
    return np.asarray(ndimage.binary_erosion(ndimage.binary_fill_holes(solid), border_value=1))


def car_silhouette(height: int, width: int) -> NDArray[np.bool_]:
    """A rounded square, since the web cars fill their pictures."""
    y, x = np.ogrid[-1 : 1 : height * 1j, -1 : 1 : width * 1j]
    return np.asarray(np.abs(x) ** 3 + np.abs(y) ** 3 < 0.95)
