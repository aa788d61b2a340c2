"""Tables with a row for each labelled box."""

import unicodedata
from pathlib import Path
from typing import NamedTuple, TypeAlias

from huelex.datasets._boxes import BOX_LAYOUTS, FILE_ALIASES, Box, row_box
from huelex.io import Row, read_table

_ALIASES = {**FILE_ALIASES, "label": ("class", "class name", "category", "type", "name")}
_FLAGS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}


class Mark(NamedTuple):
    """One labelled box."""

    box: Box
    label: str
    truncated: float = 0.0
    occluded: float = 0.0
    difficult: bool = False


Annotated: TypeAlias = dict[Path, list[Mark]]


def read_box_table(path: Path) -> Annotated:
    """Read the columns file, label and a box in pixels. Pictures are found from the table's folder.

    A frame without objects has a row with only its file, or is listed in frames.csv beside a
    table called boxes.csv.
    """
    table = read_table(path, *[("file", "label", *box) for box in BOX_LAYOUTS], aliases=_ALIASES)
    pictures: dict[str, Path] = {}
    frames: Annotated = {}

    def marks_of(row: Row) -> list[Mark]:
        name = row.text("file")
        if name not in pictures:
            pictures[name] = _find(path.parent, name, row)
        return frames.setdefault(pictures[name], [])

    for row in table:
        marks = marks_of(row)
        if any(row.get(column) for column in table.layout[1:]):
            marks.append(_mark(row))
    listing = path.with_name("frames.csv")
    if path.name.lower() == "boxes.csv" and listing.exists():
        for row in read_table(listing, ("file",), aliases=FILE_ALIASES):
            marks_of(row)
    if not frames:
        raise ValueError(f"{path} has no rows under its header")
    if (boxes := [m.box for marks in frames.values() for m in marks]) and max(map(max, boxes)) <= 1:
        raise ValueError(f"{path}: no corner is above 1; give boxes in pixels, not as fractions")
    return frames


def _find(folder: Path, name: str, row: Row) -> Path:
    for place in (folder, folder / "images"):
        if (picture := place / name.replace("\\", "/")).is_file():
            return picture
    raise row.error(f"there is no picture {folder / name}")


def _mark(row: Row) -> Mark:
    box = row_box(row)
    if box[0] == box[2] or box[1] == box[3]:
        raise row.error("the box has no area")
    truncated, occluded, difficult = (
        _FLAGS[cell] if (cell := row.get(column).lower()) in _FLAGS else row.number(column, 0)
        for column in ("truncated", "occluded", "difficult")
    )
    label = unicodedata.normalize("NFKC", row.text("label"))
    return Mark(box, label.rstrip(".") or label, truncated, occluded, difficult > 0)
