"""Tables of boxes to describe, and the picture to which each box belongs."""

import sys
import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Sequence
from itertools import islice
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from huelex.color import BoxError, as_boxes
from huelex.datasets._boxes import open_box_table, other_columns, row_box
from huelex.datasets._layout import PictureIndex
from huelex.io import Row, Table, find_pictures, is_number


class PictureBoxes(NamedTuple):
    """Some boxes of one picture. `rows` numbers them among those of all pictures, from 0."""

    rows: Sequence[int]
    boxes: NDArray[Any]
    labels: Sequence[str | None]


def pictures_in(paths: Sequence[Path]) -> list[Path]:
    """List `paths`, with the pictures under each folder in its place."""
    if not paths:
        raise ValueError("give a picture, or a table of boxes with a `file` column")
    found = [p for path in paths for p in (find_pictures(path) if path.is_dir() else [path])]
    if not found:
        raise ValueError(f"found no pictures in {', '.join(map(str, paths))}")
    return found


def read_picture_boxes(path: Path, sources: list[Path]) -> list[tuple[Path, PictureBoxes]]:
    """Read a CSV of boxes, and give them to their pictures.

    If a column names pictures, a box belongs to that picture, which is looked for among the
    pictures and folders of `sources`, or beside the table if there are none. Otherwise every
    picture of `sources` has every box.
    """
    table = open_box_table(path)
    shared = [] if "file" in table else pictures_in(sources)
    if shared:
        table.bind("file", _column_of_stems(table, shared))
    named = "file" in table
    corners, labels, names = array("d"), [], []
    first_rows: dict[str, Row] = {}
    for row in table:
        corners.extend(row_box(row))
        labels.append(sys.intern(unicodedata.normalize("NFC", row.get("label"))) or None)
        if named:
            names.append(sys.intern(row.text("file")))
            first_rows.setdefault(names[-1], row)
    boxes, count = np.array(corners).reshape(-1, 4), len(labels)
    try:
        as_boxes(boxes, f"the boxes of {path}")
    except BoxError as error:
        raise next(islice(table, error.index, None)).error(str(error)) from None
    if not named:
        return [
            (picture, PictureBoxes(range(index * count, (index + 1) * count), boxes, labels))
            for index, picture in enumerate(shared)
        ]

    find = _Finder(sources, path, set(first_rows))
    pictures = {name: find(row) for name, row in first_rows.items()}
    # Each box's place in the table, and among the boxes that were asked for.
    places = {picture: (array("q"), array("q")) for picture in pictures.values() if picture}
    asked = 0
    for index, name in enumerate(names):
        if picture := pictures[name]:
            places[picture][0].append(index)
            places[picture][1].append(asked)
            asked += 1
    if count and not asked:
        column = table.header[table.position("file") or 0]
        raise ValueError(
            f"{path} has no box for {', '.join(map(str, sources))}, going by its column {column!r}"
        )
    return [
        (picture, PictureBoxes(rows, boxes[indices], [labels[index] for index in indices]))
        for picture, (indices, rows) in places.items()
    ]


def _column_of_stems(table: Table, pictures: list[Path]) -> int | None:
    """A column of any name that holds the names of pictures without their extensions."""
    stems = {picture.stem for picture in pictures}
    for index, cells in other_columns(table).items():
        # A label or a count may equal a picture's name by chance.
        doubtful = index == table.position("label") or all(map(is_number, cells))
        if stems.intersection(cells) and (not doubtful or (len(stems) > 1 and stems == set(cells))):
            return index
    return None


class _Finder:
    """Finds the picture that a row names, among given pictures or in folders."""

    def __init__(self, sources: list[Path], table: Path, names: set[str]) -> None:
        self._folders = [s for s in sources if s.is_dir()] if sources else [table.parent]
        self._index = PictureIndex()
        self._given: dict[PureWindowsPath, list[Path]] = defaultdict(list)
        # A Windows path takes either kind of slash, and ignores letter case.
        written = set(map(PureWindowsPath, names))
        by_name = defaultdict(list)
        for name in written:
            by_name[name.name.casefold()].append(name)
        for source in dict.fromkeys(sources):
            if source in self._folders:
                continue
            source.stat()
            # A picture answers to the longest tail of its path that the table has.
            parts = (*source.parent.resolve().parts, source.name)
            tails = [PureWindowsPath(*parts[start:]) for start in range(len(parts))]
            tails += [tail.with_suffix("") for tail in tails]
            if tail := next((tail for tail in tails if tail in written), None):
                self._given[tail].append(source)
            elif len(others := by_name[source.name.casefold()]) == 1 and others[0].anchor:
                self._given[others[0]].append(source)  # The table was made on another machine.

    def __call__(self, row: Row) -> Path | None:
        """Return None if only other pictures were asked for."""
        name = row.text("file")
        written = PureWindowsPath(name)
        found = self._given.get(written) or [
            path for folder in self._folders if (path := self._index.find(name, [folder]))
        ]
        if len(found) > 1:
            raise row.error(f"{name} could be {found[0]} or {found[1]}")
        if not found and self._folders:
            raise row.error(f"there is no {name} in {' or '.join(map(str, self._folders))}")
        return found[0] if found else None
