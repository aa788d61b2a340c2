"""Checks of the arguments that come with pixels."""

from collections.abc import Sequence
from enum import Enum
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from huelex._core import Pixels

_Member = TypeVar("_Member", bound=Enum)
_Scalar = TypeVar("_Scalar", bound=np.generic)


def as_array(value: object, what: str) -> NDArray[Any]:
    """A NumPy view of an array, a CPU tensor or nested lists, in native byte order."""
    if hasattr(value, "detach"):
        value = value.detach()
    try:
        array = np.asarray(value)
    except (TypeError, ValueError, RuntimeError) as error:
        raise TypeError(f"cannot read this {type(value).__name__} as {what}: {error}") from None
    if array.dtype.kind not in "biuf":
        got = "None; did reading it fail?" if value is None else f"{array.dtype} data"
        raise TypeError(f"expected {what}, as an array of numbers, but got {got}")
    return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder("="))


def as_threads(threads: int | None) -> int:
    """The thread limit for the core, where 0 means its default."""
    if threads is None:
        return 0
    if type(threads) is int and 0 < threads < 1 << 16:
        return threads
    if not isinstance(threads, int | np.integer) or threads < 1:
        raise ValueError(f"threads must be None or a whole number from 1 up, not {threads!r}")
    return min(int(threads), 1 << 16)


def choice(what: str, value: str, known: Sequence[str]) -> int:
    """The position of `value` in `known`, in any letter case."""
    try:
        return known.index(value.lower())
    except (ValueError, AttributeError):
        raise ValueError(f"{what} must be one of {', '.join(known)}, not {value!r}") from None


def member(what: str, name: str, kind: type[_Member]) -> _Member:
    """The member of one of the core's enumerations that has this name, in any letter case."""
    try:
        return kind[name.lower()]
    except (KeyError, AttributeError):
        known = ", ".join(kind.__members__)
        raise ValueError(f"{what} must be one of {known}, not {name!r}") from None


def as_mask(mask: object, shape: tuple[int, ...]) -> NDArray[np.uint8]:
    """Contiguous bytes that are not zero where `mask` selects a pixel.

    Floats, as segmentation networks give them, select from one half up.
    """
    array = as_array(mask, "a mask")
    if array.shape != shape:
        raise ValueError(
            f"the mask has shape {array.shape} but the pixels have shape {shape}; "
            "give one value for each pixel, resizing the mask if need be"
        )
    if array.dtype.kind == "f":
        array = array >= 0.5
    elif array.itemsize > 1:
        array = array != 0
    return np.ascontiguousarray(array).view(np.uint8)


def output_array(
    out: NDArray[_Scalar] | None,
    shape: tuple[int, ...],
    dtype: type[_Scalar],
    source: Pixels | None,
) -> NDArray[_Scalar]:
    """A new array, or `out` once it is known to be fit for a result made from `source`."""
    if out is None:
        return np.empty(shape, dtype)
    if not isinstance(out, np.ndarray):
        problem = f"it is a {type(out).__name__}"
    elif out.dtype != dtype or out.shape != shape:
        problem = f"it is {out.dtype} of shape {out.shape}"
    elif not (flags := out.flags).writeable:
        problem = "it is read-only"
    elif not (flags.c_contiguous and flags.aligned):
        problem = "it is a strided or unaligned view; assign the result to that view instead"
    elif source is not None and source.overlaps(out):
        problem = "it shares memory with the input"
    else:
        return out
    raise ValueError(
        f"out must be a separate, writable, C-contiguous {np.dtype(dtype)} array "
        f"of shape {shape}, but {problem}"
    )
