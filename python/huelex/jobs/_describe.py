"""The colour of boxes and masks in picture files, as a table."""

import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from huelex._typing import StrPath
from huelex.color import Box
from huelex.datasets import BOX_LAYOUTS, CORNERS, FILE_ALIASES, table_boxes
from huelex.io import (
    Cell,
    Format,
    Records,
    Row,
    atomic_output,
    find_pictures,
    format_for,
    read_table,
    read_video,
)
from huelex.io.image import read_mask
from huelex.jobs._outputs import refuse_clashes
from huelex.naming import Lexicon, Region

_ALIASES = {**FILE_ALIASES, "label": ("class", "class name", "category", "name")}


class Request(NamedTuple):
    """A region to describe: a box, the pixels of a mask file, or with neither the main subject."""

    picture: Path
    label: str | None = None
    box: Box | None = None
    mask: Path | None = None


def write_descriptions(
    sources: Sequence[StrPath],
    lexicon: Lexicon,
    output: StrPath | None = None,
    *,
    boxes: Sequence[Box] = (),
    masks: Sequence[StrPath] = (),
    table: StrPath | None = None,
    format: Format | None = None,
    overwrite: bool = False,
    threads: int | None = None,
) -> None:
    """Write a row for each region, to a .csv or .jsonl file or to standard output.

    Parameters
    ----------
    sources : paths
        Pictures, and folders of them.
    boxes, masks
        Regions of every picture. With no region at all, each one's main subject is described.
    table : path, optional
        A CSV of boxes. If it has a `file` column, each box belongs to that picture, which is
        looked for in `sources`, or beside the table if there are none.
    """
    columns = ["file", "label", *CORNERS, "term", "confidence", "runner_up", *lexicon.terms]
    records = Records(columns, format_for(output, format))
    requests = [] if table is None else _from_table(Path(table), [Path(s) for s in sources])
    if boxes or masks or table is None:
        for picture in _pictures(sources):
            own = [Request(picture, box=box) for box in boxes]
            own += [Request(picture, str(mask), mask=Path(mask)) for mask in masks]
            requests += own or [Request(picture)]
    inputs = {request.picture for request in requests} | {*masks} | ({table} if table else set())
    refuse_clashes([output], inputs)

    with ExitStack() as stack:
        out = sys.stdout.buffer
        if output is not None:
            out = stack.enter_context(
                stack.enter_context(atomic_output(output, overwrite)).open("wb")
            )
        lines = dict(_lines(requests, lexicon, records, threads))
        out.write((records.header + "".join(lines[i] for i in range(len(lines)))).encode())


def _pictures(sources: Sequence[StrPath]) -> list[Path]:
    if not sources:
        raise ValueError("give a picture, or a table of boxes with a `file` column")
    found = [p for s in sources for p in (find_pictures(s) if Path(s).is_dir() else [Path(s)])]
    if not found:
        raise ValueError(f"found no pictures in {', '.join(map(str, sources))}")
    return found


def _from_table(path: Path, sources: list[Path]) -> list[Request]:
    table = read_table(path, *BOX_LAYOUTS, aliases=_ALIASES)
    listed = list(table)
    boxes = table_boxes(path, listed)
    rows = [(row, row.get("label") or None, box) for row, box in zip(listed, boxes, strict=True)]
    if "file" not in table:
        return [Request(p, label, box) for p in _pictures(sources) for _, label, box in rows]

    find = _Finder(sources, path, {row.text("file") for row in table})
    requests = [Request(found, label, box) for row, label, box in rows if (found := find(row))]
    if rows and not requests:
        raise ValueError(f"{path} has no box for {', '.join(map(str, sources))}")
    return requests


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


def _lines(
    requests: list[Request], lexicon: Lexicon, records: Records, threads: int | None
) -> Iterator[tuple[int, str]]:
    """Yield each request's index and row. Each picture is read once."""
    by_picture = defaultdict(list)
    for index, request in enumerate(requests):
        by_picture[request.picture].append(index)
    for picture, indices in by_picture.items():
        with read_video(picture) as clip:
            if not clip.still:
                raise ValueError(f"{picture} moves, and regions belong to one picture")
            frame = next(clip)
        boxes = [box for index in indices if (box := requests[index].box)]
        boxed = iter(lexicon.describe(frame, boxes=boxes, threads=threads))
        for index in indices:
            request = requests[index]
            if request.box:
                region = next(boxed)
            else:
                masks = [_mask(request.mask, picture, frame.shape)] if request.mask else None
                [region] = lexicon.describe(frame, masks=masks, threads=threads)
            yield index, records.line(_cells(request, region))


def _mask(file: Path, picture: Path, shape: tuple[int, int]) -> NDArray[np.bool_]:
    mask = read_mask(file)
    if mask.shape != shape:
        raise ValueError(
            f"{file} is {mask.shape[1]} x {mask.shape[0]} pixels, "
            f"but {picture} is {shape[1]} x {shape[0]}"
        )
    return mask


def _cells(request: Request, region: Region) -> list[Cell]:
    box = request.box
    corners = [round(v, 4) if v % 1 else int(v) for v in box] if box else [None] * 4
    verdict: list[Cell] = [region.term, round(region.confidence, 4), region.runner_up]
    shares = [round(share, 4) for share in region.shares.values()]
    return [str(request.picture), request.label, *corners, *verdict, *shares]
