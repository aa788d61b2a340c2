"""The one check of pixels in memory, shared by every call that takes them."""

import os
import sys
from typing import BinaryIO, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from huelex._core import Pixels
from huelex.color._arrays import LAYOUTS, Layout, view_array
from huelex.color._checks import choice
from huelex.color._frame import Frame

__all__ = ["ImageLike", "Layout", "Pixels", "is_encoded", "is_pil_image", "view_pixels"]

ImageLike: TypeAlias = "ArrayLike | Frame | Pixels | os.PathLike[str] | BinaryIO"


def is_encoded(image: object) -> bool:
    """Tell whether `image` must be decoded: a path, a file's bytes, an open file or a PIL image."""
    if isinstance(image, np.ndarray | Frame | Pixels):
        return False
    if isinstance(image, bytearray | memoryview):  # These may also hold pixels, or one colour.
        return memoryview(image).ndim == 1 and len(image) > 4
    return (
        isinstance(image, str | bytes | os.PathLike)
        or hasattr(image, "read")
        or is_pil_image(image)
    )


def is_pil_image(image: object) -> bool:
    """Tell whether `image` is a PIL image, without importing Pillow."""
    pil = sys.modules.get("PIL.Image")  # A PIL image can exist only once its module is loaded.
    return pil is not None and isinstance(image, pil.Image)


def view_pixels(image: ImageLike, layout: Layout = "rgb") -> Pixels:
    """Check pixels and wrap them for the core, without a copy where their type allows.

    Parameters
    ----------
    image : array of shape (..., 3) or (..., 4), or Frame
        sRGB as uint8, uint16, floats from 0 to 1, or other integers from 0 to 255.
    layout : "rgb", "bgr" or "native"
        The channels of an array. A Frame knows its own order.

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
    elif isinstance(image, Pixels):
        return image
    elif isinstance(image, Frame):
        if LAYOUTS[choice("layout", layout, LAYOUTS)] == "native":
            raise ValueError('layout="native" is for arrays of coordinates, not for pictures')
        return image.pixels
    return view_array(image, layout)
