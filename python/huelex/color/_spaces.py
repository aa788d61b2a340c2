"""Conversions between sRGB, the opponent spaces and YUV."""

import numpy as np
from numpy.typing import NDArray

from huelex import _core
from huelex.color._checks import as_threads, member, output_array
from huelex.color._pixels import ImageLike, Layout, is_encoded, view_pixels

SPACES = tuple(_core.Space.__members__)


def convert(
    image: ImageLike,
    space: str = "lab",
    *,
    layout: Layout = "rgb",
    out: NDArray[np.float32] | None = None,
    threads: int | None = None,
) -> NDArray[np.float32]:
    """The coordinates of sRGB pixels in a colour space, relative to D65.

    `space` is "lab", "luv", "lsy", "dkl" or "oklab".

    Returns
    -------
    float32 array of shape (..., 3)
        Lightness or luminance runs from 0 to 100 in every space, Oklab too. It comes first,
        except in lsY. A pixel without a colour is NaN.
    """
    if is_encoded(image):
        from huelex.io import as_pixels

        image = as_pixels(image, layout)
    pixels = view_pixels(image, layout)
    out = output_array(out, (*pixels.shape, 3), np.float32, pixels)
    _core.convert(pixels, member("space", space, _core.Space), out, as_threads(threads))
    return out


def rgb_to_lab(
    image: ImageLike,
    *,
    layout: Layout = "rgb",
    out: NDArray[np.float32] | None = None,
    threads: int | None = None,
) -> NDArray[np.float32]:
    """CIELAB of sRGB pixels, relative to D65: float32 of shape (..., 3), with L from 0 to 100."""
    return convert(image, "lab", layout=layout, out=out, threads=threads)


def mean_color(
    image: ImageLike, space: str = "lab", *, layout: Layout = "rgb", threads: int | None = None
) -> NDArray[np.float64]:
    """The mean coordinates of the pixels that have a colour; NaN if there are none."""
    chosen = member("space", space, _core.Space)
    return np.array(_core.mean_color(view_pixels(image, layout), chosen, as_threads(threads)))


def to_rgb(
    image: ImageLike, *, layout: Layout = "rgb", threads: int | None = None
) -> NDArray[np.uint8]:
    """Any pixels as new uint8 RGB of shape (..., 3). A pixel without a colour becomes black."""
    pixels = view_pixels(image, layout)
    out = np.empty((*pixels.shape, 3), np.uint8)
    _core.to_rgb(pixels, out, as_threads(threads))
    return out


def to_i420(
    image: ImageLike, *, layout: Layout = "rgb", threads: int | None = None
) -> NDArray[np.uint8]:
    """A picture as limited-range BT.709 planes Y, U and V, in one array of shape (H * 3 / 2, W).

    An odd height or width is made even by repeating the last row or column.
    """
    return _core.to_i420(view_pixels(image, layout), as_threads(threads))
