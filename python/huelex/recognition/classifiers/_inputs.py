"""Checks of what a classifier is given: crops, labels and settings."""

from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any, TypeAlias, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from huelex import _core
from huelex.color import ImageLike, Layout, Pixels, as_boxes, is_encoded
from huelex.io import as_pixels
from huelex.nn import Size

Crops: TypeAlias = "ImageLike | Iterable[ImageLike]"

_MIN_SIDE = 0.5  # a box must hold this much of a pixel, both ways


def as_crops(crops: Crops, layout: Layout = "rgb") -> list[Pixels]:
    """Check crops and wrap them for the core, as stacks or single pictures.

    Takes an array (N, H, W, 3 or 4), a grey array (N, H, W), one picture, or any sequence of
    pictures, which may differ in size and be grey.
    """
    if isinstance(crops, np.ndarray) and crops.dtype.kind != "O":
        if crops.ndim == 4 and crops.shape[3] != 1:
            return [as_pixels(crops, layout)]
        if crops.ndim not in (3, 4):
            raise ValueError(
                "crops must be an array (N, H, W, 3) or a list of pictures, "
                f"not an array of shape {crops.shape}"
            )
        one_picture = crops.ndim == 3 and crops.shape[2] in (3, 4)
        return [as_pixels(crops if one_picture else _from_grey(crops, 3), layout)]
    if is_encoded(crops) or not isinstance(crops, Iterable):
        return [as_pixels(cast(ImageLike, crops), layout)]
    return [_as_crop(crop, index, layout) for index, crop in enumerate(crops)]


def _as_crop(crop: Any, index: int, layout: Layout) -> Pixels:
    if isinstance(crop, np.ndarray) and (crop.ndim == 2 or crop.shape[2:] == (1,)):
        crop = _from_grey(crop, 2)
    try:
        pixels = as_pixels(crop, layout)
    except (TypeError, ValueError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"crop {index}: {error}") from None
    if len(pixels.shape) != 2 and not isinstance(crop, Pixels):
        raise ValueError(f"crop {index} must have the shape (H, W, 3), not {np.shape(crop)}")
    return pixels


def _from_grey(grey: NDArray[Any], axes: int) -> NDArray[Any]:
    shape = grey.shape[:axes]
    return np.broadcast_to(grey.reshape(*shape, 1), (*shape, 3))


def resized(crops: list[Pixels], size: Size, threads: int) -> NDArray[np.uint8]:
    """The crops as one RGB array (N, height, width, 3). `size` is both sides, or each."""
    height, width = size if isinstance(size, tuple) else (size, size)
    return _core.nn.resize(crops, width, height, threads=threads)


def cut_boxes(
    picture: Pixels, boxes: ArrayLike, context: float, shape: tuple[int, int], threads: int
) -> tuple[NDArray[np.uint8], list[bool]]:
    """Crops of the boxes that hold some of the picture, and which boxes those are.

    Each is held to the picture, and then grown about its centre to `context` times its size.
    """
    corners = as_boxes(boxes).reshape(-1, 2, 2).clip(0, np.array(picture.shape[::-1], np.float32))
    sides = corners[:, 1] - corners[:, 0]
    inside = sides.min(axis=1) >= _MIN_SIDE
    margin = (context - 1) / 2 * sides
    views = np.hstack([corners[:, 0] - margin, corners[:, 1] + margin])[inside]
    return _core.nn.resize([picture], shape[1], shape[0], views, threads), inside.tolist()


def as_column(values: ArrayLike, count: int, what: str) -> NDArray[Any]:
    """One string or number for each of `count` crops."""
    column = np.asarray(values)
    if column.dtype.kind in "OT":
        column = np.array(column.tolist())
    if column.shape != (count,):
        raise ValueError(f"there are {count} crops, but {what} has the shape {column.shape}")
    if column.dtype.kind == "S":
        return column.astype(str)
    if column.dtype.kind == "U":  # NumPy has made text of any numbers among the strings
        whole = all(isinstance(value, str) for value in np.asarray(values, object))
    else:
        whole = column.dtype.kind in "Ubiu" or (
            column.dtype.kind == "f" and np.isfinite(column).all() and not (column % 1).any()
        )
    if not whole:
        raise ValueError(f"{what} must be all strings or all whole numbers, with none missing")
    return column


def check_whole(name: str, value: object, low: float, high: float) -> None:
    if not isinstance(value, Integral) or not low <= int(value) <= high:
        raise ValueError(f"{name} must be a whole number from {low} to {high}, not {value!r}")


def check_real(name: str, value: object, low: float, high: float) -> None:
    if not isinstance(value, Real) or not low <= float(value) <= high:
        raise ValueError(f"{name} must be a number from {low:g} to {high:g}, not {value!r}")
