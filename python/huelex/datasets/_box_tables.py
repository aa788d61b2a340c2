"""Labelled frames from a table with a row for each box."""

from pathlib import Path

from huelex.datasets._annotations import Annotation, AnnotationSet
from huelex.datasets._boxes import FILE_COLUMNS, open_box_table, row_box
from huelex.datasets._layout import PictureIndex
from huelex.io import Row, read_table

_FLAGS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}


def read_box_table(path: Path, out: AnnotationSet) -> None:
    """Read a picture, a label and a box from each row. Pictures are found from the table's folder.

    A frame without objects has a row with only its file, or is listed in frames.csv beside a
    table called boxes.csv.
    """
    table = open_box_table(path)
    for column, holds in (("file", "pictures"), ("label", "classes")):
        if column not in table:
            raise ValueError(f"{path} has no column that names the {holds}; call it '{column}'")
    index, frames = PictureIndex(), dict[str, list[Annotation]]()

    def frame_of(row: Row) -> list[Annotation]:
        if (name := row.text("file")) not in frames:
            if (picture := index.find(name, (path.parent, path.parent / "images"))) is None:
                raise row.error(f"there is no picture {path.parent / name}")
            frames[name] = out.add_frame(picture)
        return frames[name]

    for row in table:
        if not row.get("file"):
            out.skip("boxes", str(row.error("it names no picture")))
            continue
        frame = frame_of(row)
        if any(map(row.get, ("label", *table.layout))):
            try:
                frame.append(annotation := _annotation(row))
            except ValueError as error:
                out.skip("boxes", str(error))
                continue
            if "class number" in table:
                out.class_names.add(annotation.label)
    listing = path.with_name("frames.csv")
    if path.name.lower() == "boxes.csv" and listing.exists():
        for row in read_table(listing, ("file",), aliases={"file": FILE_COLUMNS}):
            frame_of(row)
    if not frames:
        raise ValueError(f"{path} has no rows under its header")


def _annotation(row: Row) -> Annotation:
    truncated, occluded, difficult = (
        _FLAGS[cell] if (cell := row.get(column).lower()) in _FLAGS else row.number(column, 0)
        for column in ("truncated", "occluded", "difficult")
    )
    label = row.text("label")
    if "class number" not in row.table:  # Then the names may have been typed, with a full stop.
        label = label.rstrip(".") or label
    where = f"{row.table.path}, line {row.line}"
    return Annotation(row_box(row), label, where, truncated, occluded, difficult > 0)
