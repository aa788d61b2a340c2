"""From any array of pixels to one that the core reads in place."""

from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from huelex._core import Pixels
from huelex.color._checks import as_array, choice

Layout = Literal["rgb", "bgr", "native"]
LAYOUTS = ("rgb", "bgr", "native")


def view_array(image: object, layout: str) -> Pixels:
    """Check an array of pixels. It is copied only if its type is none that the core reads."""
    if layout not in LAYOUTS:
        layout = LAYOUTS[choice("layout", layout, LAYOUTS)]
    native = layout == "native"
    array = as_array(image, "pixels")
    if array.shape[-1:] not in ((3,), (3,) if native else (4,)):
        raise ValueError(_shape_problem(array.shape, native))
    if array.dtype.char not in ("fd" if native else "BHfd"):
        array = _converted(array, native)
    if type(image) is not np.ndarray and isinstance(image, np.ma.MaskedArray):
        scale = np.iinfo(array.dtype).max if array.dtype.kind == "u" else 1
        array = np.where(np.ma.getmaskarray(image), np.float32("nan"), array / np.float32(scale))
    return Pixels(array, layout == "bgr", native)


def _converted(array: NDArray[Any], native: bool) -> NDArray[Any]:
    if array.dtype.kind == "b":
        raise TypeError("pixels cannot be bool; is this a mask? Give uint8, uint16 or floats")
    if native or array.dtype.kind == "f":
        return array.astype(np.float32)
    # A negative number has its high bits set too, so one pass finds either fault.
    if not 0 <= np.bitwise_or.reduce(array, axis=None) <= 255:
        raise ValueError(
            f"{array.dtype} pixels must run from 0 to 255, but these run from {array.min()} "
            f"to {array.max()}; give 16-bit pixels as uint16"
        )
    return array.astype(np.uint8)


def _shape_problem(shape: tuple[int, ...], native: bool) -> str:
    channels = "3 coordinates" if native else "3 channels, or 4 with alpha"
    problem = f"the last axis must hold {channels}, but the array has shape {shape}"
    if len(shape) >= 3 and shape[-3] in (3, 4):
        return f"{problem}; if it is channels-first, use np.moveaxis(image, -3, -1)"
    if len(shape) == 2 or shape[-1:] == (1,):
        return f"{problem}; if it is a grey picture, use np.dstack([image] * 3)"
    return problem
