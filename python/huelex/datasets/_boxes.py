"""Boxes as tables hold them."""

from collections.abc import Sequence

from huelex._typing import StrPath
from huelex.color import Box, BoxError, BoxRule, as_boxes
from huelex.io import Row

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


def table_boxes(path: StrPath, rows: Sequence[Row], require: BoxRule = "ordered") -> list[Box]:
    """Return the checked box of each row of a table whose layout ends in a box layout."""
    boxes = [_corners(row) for row in rows]
    try:
        as_boxes(boxes, f"the boxes of {path}", require)
    except BoxError as error:
        raise rows[error.index].error(str(error)) from None
    return boxes


def _corners(row: Row) -> Box:
    columns = row.table.layout[-4:]
    x0, y0, x1, y1 = map(row.number, columns)
    return (x0, y0, x0 + x1, y0 + y1) if columns[2] in ("w", "width") else (x0, y0, x1, y1)
