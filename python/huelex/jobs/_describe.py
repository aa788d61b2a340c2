"""The colour of boxes and masks in picture files, as a table."""

import threading
from array import array
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from tempfile import SpooledTemporaryFile, gettempdir
from typing import IO, NamedTuple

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
from huelex.io.image import read_mask
from huelex.jobs._options import DEFAULTS, RunOptions
from huelex.jobs._runner import Job, run_sources
from huelex.jobs._sources import Feed, Source
from huelex.naming import Lexicon, Light, Region

_BOXES_AT_ONCE = 1024
_MAX_SPOOL_MEMORY = 2**23
_DECIMALS = 4


class _Area(NamedTuple):
    """The pixels of a mask file, or without one the main subject, and its row in the result."""

    row: int
    mask: Path | None = None


_Regions = dict[str, list[PictureBoxes | _Area]]


def write_descriptions(
    pictures: Sequence[StrPath],
    lexicon: Lexicon,
    output: StrPath | None = None,
    *,
    boxes: Sequence[Box] = (),
    masks: Sequence[StrPath] = (),
    table: StrPath | None = None,
    terms: Sequence[str] | None = None,
    light: Light | None = None,
    format: Format | None = None,
    options: RunOptions = DEFAULTS,
) -> None:
    """Write a row for each region, to a .csv or .jsonl file or to standard output.

    Parameters
    ----------
    pictures : paths
        Pictures, and folders of them.
    boxes, masks
        Regions of every picture. With no region at all, each one's main subject is described.
    table : path, optional
        A CSV of boxes. If it has a `file` column, each box belongs to that picture, which is
        looked for in `pictures`, or beside the table if there are none.
    terms : names, optional
        Choose among only these.
    light : Light, optional
        A known light, which is undone first.
    """
    if terms is not None:
        lexicon = lexicon.keep(*terms)
    columns = ["file", "label", *CORNERS, "term", "confidence", "runner_up", *lexicon.terms]
    columns += ["color", "palette"]
    records = Records(columns, format_for(output, format))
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
        job = _DescribeJob(lexicon, light, regions, spool)
        with (
            errors_naming(output or folder),
            closing(run_sources(job, [Source(name, name) for name in regions], options)) as done,
            progress_bar(options.progress, "row", total=count) as bar,
        ):
            for rows in done:
                bar.update(rows)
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

    def add(self, row: int, cells: Sequence[Cell]) -> None:
        with self._lock:
            length = self._file.write(self._records.line(cells).encode())
            self._starts[row], self._lengths[row] = self._end, length
            self._end += length

    def lines(self) -> Iterator[bytes]:
        yield self._records.header.encode()
        for start, length in zip(self._starts, self._lengths, strict=True):
            self._file.seek(start)
            yield self._file.read(length)


@dataclass
class _DescribeJob(Job[int]):
    """Adds each picture's rows to the spool. Its results count them."""

    lexicon: Lexicon
    light: Light | None
    regions: _Regions
    spool: _Spool

    def results(self, feed: Feed) -> Iterator[int]:
        picture = feed.source.name
        if not feed.clip.still:
            raise ValueError(f"{picture} moves: give it alone, with its boxes in --boxes FILE")
        [frame] = feed
        for each in self.regions[picture]:
            if isinstance(each, _Area):
                masks = [_mask(each.mask, picture, frame)] if each.mask else None
                [region] = self.lexicon.describe(
                    frame, masks=masks, light=self.light, threads=feed.threads
                )
                label = str(each.mask) if each.mask else None
                self.spool.add(each.row, _cells(picture, label, None, region))
                yield 1
                continue
            for start in range(0, len(each.rows), _BOXES_AT_ONCE):
                part = slice(start, start + _BOXES_AT_ONCE)
                rows, boxes, labels = each.rows[part], each.boxes[part], each.labels[part]
                found = self.lexicon.describe(frame, boxes, light=self.light, threads=feed.threads)
                for row, box, label, region in zip(
                    rows, boxes.tolist(), labels, found, strict=True
                ):
                    self.spool.add(row, _cells(picture, label, box, region))
                yield len(rows)


def _mask(file: Path, picture: str, frame: Frame) -> NDArray[np.bool_]:
    mask = read_mask(file)
    if mask.shape != frame.shape:
        raise ValueError(
            f"{file} is {mask.shape[1]} x {mask.shape[0]} pixels, "
            f"but {picture} is {frame.shape[1]} x {frame.shape[0]}"
        )
    return mask


def _cells(picture: str, label: str | None, box: Box | None, region: Region) -> list[Cell]:
    corners = [round(v, _DECIMALS) if v % 1 else int(v) for v in box] if box else [None] * 4
    verdict: list[Cell] = [region.term, round(region.confidence, _DECIMALS), region.runner_up]
    shares = [round(share, _DECIMALS) for share in region.shares.values()]
    color = "#" + bytes(region.color).hex() if region.color else None
    palette = "; ".join(f"{term} {share:.2f}" for term, share in region.palette) or None
    return [picture, label, *corners, *verdict, *shares, color, palette]
