"""Tables of boxes to describe, and the picture to which each box belongs."""

import sys
from array import array
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from huelex.datasets._boxes import BOX_LAYOUTS, FILE_ALIASES, table_boxes
from huelex.io import Row, find_pictures, read_table

_ALIASES = {**FILE_ALIASES, "label": ("class", "class name", "category", "name")}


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

    With a `file` column, a box belongs to that picture, which is looked for among the pictures
    and folders of `sources`, or beside the table if there are none. Without one, every picture of
    `sources` has every box.
    """
    table = read_table(path, *BOX_LAYOUTS, aliases=_ALIASES)
    boxes = np.array(table_boxes(path, list(table))).reshape(-1, 4)
    labels = [sys.intern(row.get("label")) or None for row in table]
    count = len(labels)
    if "file" not in table:
        return [
            (picture, PictureBoxes(range(index * count, (index + 1) * count), boxes, labels))
            for index, picture in enumerate(pictures_in(sources))
        ]

    first_rows: dict[str, Row] = {}
    for row in table:
        first_rows.setdefault(row.text("file"), row)
    find = _Finder(sources, path, set(first_rows))
    pictures = {name: find(row) for name, row in first_rows.items()}
    # Each box's place in the table, and among the boxes that were asked for.
    places = {picture: (array("q"), array("q")) for picture in pictures.values() if picture}
    asked = 0
    for index, row in enumerate(table):
        if picture := pictures[row.text("file")]:
            places[picture][0].append(index)
            places[picture][1].append(asked)
            asked += 1
    if count and not asked:
        raise ValueError(f"{path} has no box for {', '.join(map(str, sources))}")
    return [
        (picture, PictureBoxes(rows, boxes[indices], [labels[index] for index in indices]))
        for picture, (indices, rows) in places.items()
    ]


class _Finder:
    """Finds the picture that a row names, among given pictures or in folders."""

    def __init__(self, sources: list[Path], table: Path, names: set[str]) -> None:
        self._folders = [s for s in sources if s.is_dir()] if sources else [table.parent]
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
            tails = (PureWindowsPath(*parts[start:]) for start in range(len(parts)))
            if tail := next((tail for tail in tails if tail in written), None):
                self._given[tail].append(source)
            elif len(others := by_name[source.name.casefold()]) == 1 and others[0].anchor:
                self._given[others[0]].append(source)  # The table was made on another machine.

    def __call__(self, row: Row) -> Path | None:
        """Return None if only other pictures were asked for."""
        name = row.text("file")
        written = PureWindowsPath(name)
        found = self._given.get(written) or [
            path for folder in self._folders if (path := folder / written.as_posix()).is_file()
        ]
        if len(found) > 1:
            raise row.error(f"{name} could be {found[0]} or {found[1]}")
        if not found and self._folders:
            raise row.error(f"there is no {name} in {' or '.join(map(str, self._folders))}")
        return found[0] if found else None
