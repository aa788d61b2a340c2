"""The one check of pixel input, shared by every call that takes pixels."""

import os
import sys
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from huelex import _hooks
from huelex._core import Pixels
from huelex.color.arrays import LAYOUTS, Layout, view_array
from huelex.color.checks import choice
from huelex.color.frame import Frame

__all__ = ["Image", "Layout", "Pixels", "as_pixels"]

Image: TypeAlias = "ArrayLike | Frame | Pixels | os.PathLike[str]"


def as_pixels(image: Image, layout: Layout = "rgb") -> Pixels:
    """Check pixels and wrap them for the core, without a copy where their type allows.

    Parameters
    ----------
    image : array of shape (..., 3) or (..., 4), Frame, PIL image or path
        sRGB as uint8, uint16, floats from 0 to 1, or other integers from 0 to 255.
    layout : "rgb", "bgr" or "native"
        The channels of an array. A Frame or a file knows its own order.

    Raises
    ------
    TypeError, ValueError
        With what arrived and what to do.
    """
    if type(image) is np.ndarray and layout in ("rgb", "bgr"):
        # The usual case, with nothing to convert. The long way round explains any refusal.
        try:
            return Pixels(image, layout == "bgr", False)
        except ValueError:
            pass
    elif not isinstance(image, np.ndarray):
        if isinstance(image, Pixels):
            return image
        if isinstance(image, Frame | str | os.PathLike):
            if LAYOUTS[choice("layout", layout, LAYOUTS)] == "native":
                raise ValueError('layout="native" is for arrays of coordinates, not for pictures')
            if isinstance(image, Frame):
                return image.pixels
            return view_array(_hooks.call("read_image", image), "rgb")
        # A PIL image can exist only once its module is loaded.
        if (pil := sys.modules.get("PIL.Image")) and isinstance(image, pil.Image):
            image = _hooks.call("read_image", image)
    return view_array(image, layout)
