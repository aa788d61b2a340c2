"""Tables with a row for each labelled box."""

import unicodedata
from pathlib import Path
from typing import NamedTuple, TypeAlias

from huelex.color import Box
from huelex.datasets._boxes import BOX_LAYOUTS, FILE_ALIASES, table_boxes
from huelex.io import Row, read_table

_ALIASES = {**FILE_ALIASES, "label": ("class", "class name", "category", "type", "name")}
_FLAGS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}


class Annotation(NamedTuple):
    """One labelled box."""

    box: Box
    label: str
    truncated: float = 0.0
    occluded: float = 0.0
    difficult: bool = False


AnnotatedFrames: TypeAlias = dict[Path, list[Annotation]]


def read_box_table(path: Path) -> AnnotatedFrames:
    """Read the columns file, label and a box in pixels. Pictures are found from the table's folder.

    A frame without objects has a row with only its file, or is listed in frames.csv beside a
    table called boxes.csv.
    """
    table = read_table(path, *[("file", "label", *box) for box in BOX_LAYOUTS], aliases=_ALIASES)
    pictures: dict[str, Path] = {}
    frames: AnnotatedFrames = {}

    def annotations_of(row: Row) -> list[Annotation]:
        name = row.text("file")
        if name not in pictures:
            pictures[name] = _find(path.parent, name, row)
        return frames.setdefault(pictures[name], [])

    boxed = []
    for row in table:
        annotations_of(row)
        if any(row.get(column) for column in table.layout[1:]):
            boxed.append(row)
    for row, box in zip(boxed, table_boxes(path, boxed, "area"), strict=True):
        annotations_of(row).append(_annotation(row, box))
    listing = path.with_name("frames.csv")
    if path.name.lower() == "boxes.csv" and listing.exists():
        for row in read_table(listing, ("file",), aliases=FILE_ALIASES):
            annotations_of(row)
    if not frames:
        raise ValueError(f"{path} has no rows under its header")
    return frames


def _find(folder: Path, name: str, row: Row) -> Path:
    for place in (folder, folder / "images"):
        if (picture := place / name.replace("\\", "/")).is_file():
            return picture
    raise row.error(f"there is no picture {folder / name}")


def _annotation(row: Row, box: Box) -> Annotation:
    truncated, occluded, difficult = (
        _FLAGS[cell] if (cell := row.get(column).lower()) in _FLAGS else row.number(column, 0)
        for column in ("truncated", "occluded", "difficult")
    )
    label = unicodedata.normalize("NFKC", row.text("label"))
    return Annotation(box, label.rstrip(".") or label, truncated, occluded, difficult > 0)
