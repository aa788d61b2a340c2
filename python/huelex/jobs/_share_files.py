"""Writing a batch's shares to a file, in a way that a stopped run can continue."""

import hashlib
import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from contextlib import closing, contextmanager, nullcontext
from itertools import groupby
from pathlib import Path
from typing import BinaryIO, NamedTuple

from tqdm import tqdm

from huelex._typing import StrPath
from huelex.io import Cell, Format, Records, check_output, format_for
from huelex.jobs._outputs import refuse_clashes
from huelex.jobs._shares import ShareRow, find_media, measure_files
from huelex.naming import Lexicon

_DECIMALS = 6


class Tally(NamedTuple):
    """How many files a table covers, and how many of them have an error."""

    files: int
    failed: int


def write_shares(
    paths: StrPath | Iterable[StrPath],
    lexicon: Lexicon,
    output: StrPath | None = None,
    *,
    format: Format | None = None,
    resume: bool = False,
    overwrite: bool = False,
    executor: Executor | None = None,
    context: bool = False,
    threads: int | None = None,
    progress: bool = False,
    watch: Callable[[ShareRow], None] | None = None,
) -> Tally:
    """Write the rows of `batch_shares` to a .csv or .jsonl file, or to standard output.

    Rows gather in a file named `output` + ".partial", which is renamed when all are there.

    Parameters
    ----------
    resume : bool
        Continue that file, if there is one. The lexicon and `context` must be the same.
    watch : function, optional
        Called with each row of the table, those of an earlier run included.
    """
    columns = ["file", "frame", "time", *lexicon.terms, "error"]
    records = Records(columns, format_for(output, format))
    if resume and output is None:
        raise ValueError("only a file can be resumed: give -o FILE")
    files = find_media(paths)
    refuse_clashes([output], files)
    if not files:
        raise ValueError("found no pictures or videos")
    failed = 0

    def note(row: ShareRow) -> None:
        nonlocal failed
        failed += row.error is not None
        if watch is not None:
            watch(row)

    settings = {
        "version": 1,
        "lexicon": hashlib.sha256(lexicon.to_json().encode()).hexdigest(),
        "context": context,
    }
    with (
        nullcontext(sys.stdout.buffer)
        if output is None
        else _partial(Path(output), json.dumps(settings), resume, overwrite)
    ) as out:
        done = _keep_finished(out, records, note) if resume else set()
        if output is None or not out.tell():
            out.write(records.header.encode())
        remaining = [file for file in files if records.as_written(file) not in done]
        hidden = None if progress and not out.isatty() else True
        with (
            closing(measure_files(remaining, lexicon, executor, context, threads)) as rows,
            tqdm(total=len(remaining), unit="file", leave=False, disable=hidden) as bar,
        ):
            for _, of_one_file in groupby(rows, lambda row: row.file):
                for row in of_one_file:
                    out.write(records.line(_cells(row, len(lexicon.terms))).encode())
                    note(row)
                    if row.frame and row.frame % 100 == 0:
                        bar.set_postfix_str(f"frame {row.frame}")
                out.flush()
                bar.update()
    return Tally(len(done) + len(remaining), failed)


@contextmanager
def _partial(output: Path, settings: str, resume: bool, overwrite: bool) -> Iterator[BinaryIO]:
    """Open the file in which rows gather. A note beside it says how they were measured."""
    partial = output.with_name(output.name + ".partial")
    note = output.with_name(f".{partial.name}.json")
    check_output(output, overwrite)
    continuing = resume and partial.exists()
    if continuing and note.exists() and note.read_text(encoding="utf-8") != settings:
        raise ValueError(f"{partial} was begun with another lexicon or another --context")
    if not continuing and partial.exists():
        if not overwrite:
            raise FileExistsError(
                f"{partial} is unfinished: --resume continues it, --overwrite starts again"
            )
        partial.unlink()
    with partial.open("r+b") if continuing else partial.open("x+b") as file:
        if not continuing:
            note.write_text(settings, encoding="utf-8")
        yield file
        file.flush()
        os.fsync(file.fileno())
    check_output(output, overwrite)
    partial.replace(output)
    note.unlink(missing_ok=True)


def _keep_finished(file: BinaryIO, records: Records, note: Callable[[ShareRow], None]) -> set[str]:
    """Cut off the last file's rows, which may be incomplete, and name the files before it."""
    end, last = 0, None
    for start, row in _stored_rows(file, records):
        if row.file != last:
            end, last = start, row.file
    file.truncate(end)
    done = set()
    for _, row in _stored_rows(file, records):
        done.add(row.file)
        note(row)
    file.seek(end)
    return done


def _stored_rows(file: BinaryIO, records: Records) -> Iterator[tuple[int, ShareRow]]:
    """Yield each whole row with its offset."""
    file.seek(0)
    start, line = 0, b""
    for piece in file:
        line += piece
        if not line.endswith(b"\n") or (records.format == "csv" and line.count(b'"') % 2):
            continue  # The row is torn, or goes on inside quotes.
        try:
            if start or not records.header:
                yield start, _row(records.cells(line.decode()), records)
            elif line.decode() != records.header:
                raise ValueError("the columns differ")
        except (ValueError, TypeError, AttributeError) as error:
            raise ValueError(f"cannot resume {file.name}: it holds another table") from error
        start, line = start + len(line), b""


def _cells(row: ShareRow, terms: int) -> list[Cell]:
    time = None if row.time is None else round(row.time, _DECIMALS)
    shares = [round(v, _DECIMALS) for v in row.shares.values()] if row.shares else [None] * terms
    return [row.file, row.frame, time, *shares, row.error]


def _row(cells: list[Cell], records: Records) -> ShareRow:
    file, frame, time, *values, error = cells
    if error is not None:
        return ShareRow(str(file), None, None, None, str(error))
    shares = {term: float(v or 0) for term, v in zip(records.columns[3:-1], values, strict=True)}
    if frame is None:
        return ShareRow(str(file), None, None, shares)
    return ShareRow(str(file), int(frame), float(time or 0), shares)
