"""The columns of a table of boxes: which give the box, the picture and the label."""

import re
from itertools import islice
from pathlib import Path

from huelex.color import Box
from huelex.io import PICTURE_SUFFIXES, Row, Table, column_key, is_number, read_table, suffix_of

CORNERS = ("x0", "y0", "x1", "y1")
MOT_LAYOUT = ("bb left", "bb top", "bb width", "bb height")
# The sets of columns that give a box. Corners may be counted from 0 or from 1.
_CORNER_LAYOUTS = (
    CORNERS,
    ("x1", "y1", "x2", "y2"),
    ("xmin", "ymin", "xmax", "ymax"),
    ("left", "top", "right", "bottom"),
)
_SIZE_LAYOUTS = (
    ("left", "top", "width", "height"),
    MOT_LAYOUT,
    ("bbox x", "bbox y", "bbox width", "bbox height"),
    ("x", "y", "width", "height"),
    ("x", "y", "w", "h"),
)
_CENTER_LAYOUTS = (("x center", "y center", "width", "height"), ("cx", "cy", "w", "h"))
BOX_LAYOUTS = (*_CORNER_LAYOUTS, *_SIZE_LAYOUTS, *_CENTER_LAYOUTS)

# Each in order of preference.
FILE_COLUMNS = ("file", "filename", "image", "image name", "image path", "path", "picture")
NAME_COLUMNS = ("label", "class name", "label name", "category name", "class", "category", "name")
NUMBER_COLUMNS = ("class id", "category id", "label id", "cls")
_ABOUT_PICTURES = re.compile(
    r"(image|img|file|picture|pic|photo|frame)(file)?(name|path|id|no|number|index|stem)?"
)
_SAMPLE_ROWS = 1000


def open_box_table(path: Path) -> Table:
    """Read a table of boxes, and find its columns "file", "label" and "class number", if any.

    The pictures' column is the one that holds names of pictures, whatever it is called. A column
    of class names wins over one of class numbers.
    """
    table = read_table(path, *BOX_LAYOUTS)
    columns = other_columns(table)
    file = _file_column(table, columns)

    def positions(*names: str) -> list[int]:
        return [i for i in map(table.position, names) if i in columns and i != file]

    classes = positions(*NAME_COLUMNS, *NUMBER_COLUMNS)
    classes = [i for i in classes if any(columns[i])] or positions("type") or classes
    numbers = [i for i in classes if all(map(is_number, filter(None, columns[i])))]
    # Names that differ within one class number are those of single objects.
    names = [
        i
        for i in classes
        if i not in numbers and (not numbers or _follows(columns[i], columns[numbers[0]]))
    ]
    table.bind("file", file)
    table.bind("label", next(iter(names or classes), None))
    table.bind("class number", numbers[0] if numbers and names else None)
    return table


def other_columns(table: Table) -> dict[int, list[str]]:
    """The first cells of each column that is no part of the box."""
    rows, box = list(islice(table, _SAMPLE_ROWS)), set(map(table.position, table.layout))
    return {
        i: [row.cells[i] if i < len(row.cells) else "" for row in rows]
        for i in range(len(table.header))
        if i not in box
    }


def _file_column(table: Table, columns: dict[int, list[str]]) -> int | None:
    named = [i for i in map(table.position, FILE_COLUMNS) if i is not None]
    named += [i for i in columns if _ABOUT_PICTURES.fullmatch(column_key(table.header[i]))]
    pictures = [
        i for i, cells in columns.items() if any(suffix_of(c) in PICTURE_SUFFIXES for c in cells)
    ]
    if len(pictures) > 1 and not set(named).intersection(pictures):
        first, second, *_ = (repr(table.header[i]) for i in pictures)
        raise ValueError(f"{table.path}: {first} and {second} both name pictures; call one 'file'")
    return next(iter([i for i in named if i in pictures] or pictures or named), None)


def _follows(names: list[str], numbers: list[str]) -> bool:
    pairs = {(number, name.casefold()) for number, name in zip(numbers, names, strict=True) if name}
    return len(pairs) == len({number for number, _ in pairs})


def row_box(row: Row) -> Box:
    """The corners, unchecked, of the box in a row of a table with one of `BOX_LAYOUTS`."""
    return layout_box(row.table.layout, *map(row.number, row.table.layout))


def layout_box(layout: tuple[str, ...], a: float, b: float, c: float, d: float) -> Box:
    """The corners of a box whose numbers are those of one of `BOX_LAYOUTS`."""
    if layout in _CORNER_LAYOUTS:
        return a, b, c, d
    if layout in _SIZE_LAYOUTS:
        return a, b, a + c, b + d
    return a - c / 2, b - d / 2, a + c / 2, b + d / 2
