"""Boxes as people type them and as tables hold them."""

import math
import re

from huelex.io import Row

Box = tuple[float, float, float, float]

CORNERS = ("x0", "y0", "x1", "y1")
# The sets of columns that give a box, for `read_table`. Corners may be counted from 0 or from 1.
BOX_LAYOUTS = (
    CORNERS,
    ("x1", "y1", "x2", "y2"),
    ("xmin", "ymin", "xmax", "ymax"),
    ("left", "top", "right", "bottom"),
    ("left", "top", "width", "height"),
    ("x", "y", "width", "height"),
    ("x", "y", "w", "h"),
)
FILE_ALIASES = {"file": ("filename", "image", "image name", "image path", "path", "picture")}


def parse_box(text: str) -> Box:
    """Read a box typed as ``x0,y0,x1,y1`` in pixels. Brackets, spaces and semicolons may be used.

    Raises
    ------
    ValueError
        If `text` is not four numbers, or the far corner comes before the near one.
    """
    inner = text.strip().strip("()[]").strip()
    parts = re.split(r"\s*[,;]\s*|\s+", inner)
    if len(parts) > 4:  # Then the commas may be decimal ones.
        parts = [part.replace(",", ".") for part in re.split(r"\s*;\s*|,?\s+", inner)]
    try:
        x0, y0, x1, y1 = map(float, parts)
    except ValueError:
        raise ValueError(f"{text!r} is not a box: give four numbers, x0,y0,x1,y1") from None
    return _checked((x0, y0, x1, y1))


def row_box(row: Row) -> Box:
    """Return the corners of the box in a row of a table whose layout ends in a box layout."""
    columns = row.table.layout[-4:]
    x0, y0, x1, y1 = map(row.number, columns)
    if columns[2] in ("w", "width"):
        x1, y1 = x0 + x1, y0 + y1
    try:
        return _checked((x0, y0, x1, y1))
    except ValueError as error:
        raise row.error(str(error)) from None


def _checked(box: Box) -> Box:
    shown = ",".join(f"{value:g}" for value in box)
    if not all(map(math.isfinite, box)):
        raise ValueError(f"the box {shown} is not finite")
    if box[2] < box[0] or box[3] < box[1]:
        raise ValueError(
            f"the box {shown} ends before it starts: give two corners, x0,y0,x1,y1, not a size"
        )
    return box
