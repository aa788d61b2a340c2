"""Boxes: x0, y0, x1, y1 in pixels, without the far edge. Every call checks its boxes here."""

import re
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from huelex.color._checks import as_array

Box: TypeAlias = tuple[float, float, float, float]
Boxes: TypeAlias = NDArray[np.float32]
"""A row for each box."""

BoxRule: TypeAlias = Literal["numbers", "ordered", "area"]
"""What a box must have: no NaN; also finite corners in order; or also a width and a height."""

# Further than any picture reaches, and near enough that an area fits a float32.
_MAX_CORNER = 1e18


class BoxError(ValueError):
    """One box is at fault. `index` is its place among those that were checked."""

    def __init__(self, message: str, index: int = 0) -> None:
        super().__init__(message)
        self.index = index


def as_boxes(values: ArrayLike, what: str = "boxes", require: BoxRule = "ordered") -> Boxes:
    """Return one box or several as a new float32 array of shape (N, 4).

    Raises
    ------
    BoxError
        For the first box that lacks what `require` asks for.
    ValueError
        If the shape is wrong, or the boxes are fractions of the picture.
    """
    array = as_array(values, what)
    if array.size == 0:
        return np.empty((0, 4), np.float32)
    if array.ndim > 2 or array.shape[-1:] != (4,):
        wide = array.ndim == 2 and array.shape[1] > 4
        raise ValueError(
            f"{what} must have shape (N, 4), four numbers x0, y0, x1, y1 for each box, "
            f"not {array.shape}" + "; if scores or classes follow, give boxes[:, :4]" * wide
        )
    array = array.reshape(-1, 4)
    low, high = float(array.min()), float(array.max())
    if (require != "numbers" or high != high) and not (valid := valid_boxes(array, require)).all():
        index = int(valid.argmin())
        raise BoxError(_fault(array[index]), index)
    # Fractions hang a little over the edge. Integers here name the top left pixel, which may be
    # asked about, but holds no object.
    if low > -1 and 0 < high < 2 and (array.dtype.kind == "f" or require == "area"):
        raise ValueError(
            f"{what} must be in pixels, not fractions of the picture, but no corner is above "
            f"{high:g}; multiply by (width, height, width, height)"
        )
    if max(high, -low) > _MAX_CORNER:
        array = array.astype(np.float64).clip(-_MAX_CORNER, _MAX_CORNER)
    return array.astype(np.float32, order="C")


def as_box(value: ArrayLike, what: str = "box", require: BoxRule = "ordered") -> Box:
    """Return a single box, checked as `as_boxes` checks them."""
    if (array := as_array(value, what)).size != 4:
        raise ValueError(f"{what} must be four numbers, x0, y0, x1, y1, not {value!r:.60}")
    x0, y0, x1, y1 = as_boxes(array, what, require)[0].tolist()
    return x0, y0, x1, y1


def valid_boxes(boxes: NDArray[Any], require: BoxRule) -> NDArray[np.bool_]:
    """Tell which rows of an (N, 4) array have what `require` asks for."""
    if require == "numbers":
        return np.asarray(~np.isnan(boxes).any(axis=1))
    beyond = np.greater if require == "area" else np.greater_equal
    return np.asarray(np.isfinite(boxes).all(axis=1) & beyond(boxes[:, 2:], boxes[:, :2]).all(1))


def parse_box(text: str) -> Box:
    """Read and check a box typed as ``x0,y0,x1,y1``. Brackets, spaces and semicolons may be used.

    Numbers typed without a decimal point stay integers.
    """
    inner = text.strip().strip("()[]").strip()
    parts = re.split(r"\s*[,;]\s*|\s+", inner)
    if len(parts) > 4:  # Then the commas may be decimal ones.
        parts = [part.replace(",", ".") for part in re.split(r"\s*;\s*|,?\s+", inner)]
    try:
        x0, y0, x1, y1 = (int(p) if re.fullmatch(r"-?\d{1,15}", p) else float(p) for p in parts)
    except ValueError:
        raise ValueError(f"{text!r} is not a box: give four numbers, x0,y0,x1,y1") from None
    as_box((x0, y0, x1, y1), f"the box {inner}")
    return x0, y0, x1, y1


def _fault(box: NDArray[Any]) -> str:
    shown = "the box " + ",".join(f"{value:g}" for value in box.tolist())
    if np.isnan(box).any():
        return f"{shown} is not finite: a corner is NaN"
    if not np.isfinite(box).all():
        return f"{shown} is not finite"
    if (box[2:] < box[:2]).any():
        return f"{shown} ends before it starts: give two corners, x0,y0,x1,y1, not a size"
    return f"{shown} has no area"
