"""A table with a row for each box or mask in picture files, as `describe` and `classify` write."""

import threading
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import SpooledTemporaryFile, gettempdir
from typing import IO, Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from huelex._progress import progress_bar
from huelex._typing import StrPath
from huelex.color import Box, Frame
from huelex.datasets import CORNERS, PictureBoxes, pictures_in, read_picture_boxes
from huelex.io import (
    Cell,
    Format,
    Records,
    atomic_output,
    check_outputs,
    errors_naming,
    format_for,
    standard_output,
)
from huelex.jobs._options import RunOptions
from huelex.jobs._runner import Job, run_sources
from huelex.jobs._sources import Feed, Source

DECIMALS = 4
_BOXES_AT_ONCE = 1024
_MAX_SPOOL_MEMORY = 2**23

TakeCells = Callable[[list[Cell]], None]


class Examiner(Protocol):
    """Gives the cells that follow a region's file, label and corners. Threads share it."""

    def columns(self) -> list[str]: ...

    def boxes(self, feed: Feed, frame: Frame, boxes: NDArray[Any]) -> list[list[Cell]]: ...

    def area(self, feed: Feed, frame: Frame, mask: Path | None, take: TakeCells) -> None:
        """For a mask file, or without one for the picture as a whole. `take` may come later."""

    def finish(self, threads: int | None) -> None:
        """Give any cells that are still owed."""

    def refusal(self, video: str) -> str:
        """What to say about a source that moves."""


class _Area(NamedTuple):
    """A mask file, or without one the picture as a whole, and its row in the result."""

    row: int
    mask: Path | None = None


_Regions = dict[str, list[PictureBoxes | _Area]]


def write_region_table(
    examiner: Examiner,
    pictures: Sequence[StrPath],
    output: StrPath | None,
    *,
    boxes: Sequence[Box],
    masks: Sequence[StrPath] = (),
    table: StrPath | None,
    format: Format | None,
    options: RunOptions,
) -> None:
    """Write a row for each region, in the order in which they were given."""
    records = Records(["file", "label", *CORNERS, *examiner.columns()], format_for(output, format))
    regions, count = _gather([Path(path) for path in pictures], boxes, masks, table)
    inputs = [*pictures, *regions, *masks, *([table] if table else []), *options.inputs]
    check_outputs([output], inputs, options.overwrite)

    with ExitStack() as stack:
        if output is None:
            out, folder = stack.enter_context(standard_output()), Path(gettempdir())
        else:
            temporary = stack.enter_context(atomic_output(output, options.overwrite))
            out, folder = stack.enter_context(temporary.open("wb")), temporary.parent
        file = stack.enter_context(SpooledTemporaryFile(_MAX_SPOOL_MEMORY, dir=str(folder)))
        spool = _Spool(file, records, count)
        job = _RegionJob(examiner, regions, spool)
        with (
            errors_naming(output or folder),
            closing(run_sources(job, [Source(name, name) for name in regions], options)) as done,
            progress_bar(options.progress, "row", total=count) as bar,
        ):
            for rows in done:
                bar.update(rows)
            examiner.finish(options.threads)
        out.writelines(spool.lines())


def _gather(
    paths: list[Path], boxes: Sequence[Box], masks: Sequence[StrPath], table: StrPath | None
) -> tuple[_Regions, int]:
    """Return each picture's regions, and how many there are in all."""
    regions: _Regions = defaultdict(list)
    count = 0
    for picture, listed in [] if table is None else read_picture_boxes(Path(table), paths):
        regions[str(picture)].append(listed)
        count += len(listed.rows)
    if boxes or masks or table is None:
        corners, labels = np.array(boxes), [None] * len(boxes)
        files = [Path(mask) for mask in masks] if boxes or masks else [None]
        for picture in pictures_in(paths):
            own = regions[str(picture)]
            own.append(PictureBoxes(range(count, count + len(boxes)), corners, labels))
            own += [_Area(row, file) for row, file in enumerate(files, count + len(boxes))]
            count += len(boxes) + len(files)
    return regions, count


class _Spool:
    """Takes rows in any order, from any thread, and gives them back by their numbers.

    A table may go back and forth between its pictures, and each picture is read only once.
    """

    def __init__(self, file: IO[bytes], records: Records, count: int) -> None:
        self._file, self._records, self._lock = file, records, threading.Lock()
        self._starts, self._lengths = array("q", [0]) * count, array("I", [0]) * count
        self._end = 0

    def add(self, row: int, region: Sequence[Cell], cells: Sequence[Cell]) -> None:
        with self._lock:
            length = self._file.write(self._records.line([*region, *cells]).encode())
            self._starts[row], self._lengths[row] = self._end, length
            self._end += length

    def lines(self) -> Iterator[bytes]:
        yield self._records.header.encode()
        for start, length in zip(self._starts, self._lengths, strict=True):
            self._file.seek(start)
            yield self._file.read(length)


@dataclass
class _RegionJob(Job[int]):
    """Adds each picture's rows to the spool. Its results count them."""

    examiner: Examiner
    regions: _Regions
    spool: _Spool

    def results(self, feed: Feed) -> Iterator[int]:
        picture = feed.source.name
        if not feed.clip.still:
            raise ValueError(self.examiner.refusal(picture))
        [frame] = feed
        for each in self.regions[picture]:
            if isinstance(each, _Area):
                label = str(each.mask) if each.mask else None
                known = [picture, label, *[None] * len(CORNERS)]
                self.examiner.area(feed, frame, each.mask, partial(self.spool.add, each.row, known))
                yield 1
                continue
            for start in range(0, len(each.rows), _BOXES_AT_ONCE):
                part = slice(start, start + _BOXES_AT_ONCE)
                rows, boxes, labels = each.rows[part], each.boxes[part], each.labels[part]
                found = self.examiner.boxes(feed, frame, boxes)
                for row, box, label, cells in zip(rows, boxes.tolist(), labels, found, strict=True):
                    corners = [round(v, DECIMALS) if v % 1 else int(v) for v in box]
                    self.spool.add(row, [picture, label, *corners], cells)
                yield len(rows)
