"""Writing a job's rows for many files as a table, in a way that a stopped run can continue."""

import json
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import groupby
from typing import BinaryIO, NamedTuple, Protocol, TypeVar

from huelex._progress import progress_bar
from huelex._typing import StrPath
from huelex.io import (
    Cell,
    Format,
    Records,
    check_outputs,
    format_for,
    resumable_output,
    standard_output,
)
from huelex.jobs._options import RunOptions
from huelex.jobs._runner import Job, run_sources
from huelex.jobs._sources import Source, files_of


class FileRow(Protocol):
    """A row about one file. With an `error`, it says why the rest of the file has no rows."""

    @property
    def file(self) -> str: ...

    @property
    def error(self) -> str | None: ...


R = TypeVar("R", bound=FileRow)


class TableJob(Job[R]):
    """A job whose results are the rows of a table. A bad file gives a row, and the run goes on."""

    @abstractmethod
    def columns(self) -> list[str]:
        """The names in the header."""

    @abstractmethod
    def settings(self) -> dict[str, object]:
        """All that the rows depend on, as JSON. Only a run with the same settings is continued."""

    @abstractmethod
    def to_cells(self, row: R) -> list[Cell]:
        """A cell for each column."""

    @abstractmethod
    def from_cells(self, cells: list[Cell]) -> R:
        """Undo `to_cells`. From a CSV file, numbers come back as text."""

    @abstractmethod
    def error_row(self, file: str, cause: str) -> R:
        """The row of a file that cannot be read."""

    def failure(self, source: Source, error: Exception) -> R:
        cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
        return self.error_row(source.name, cause.replace(str(source.location), source.name))


class FileCount(NamedTuple):
    """How many files a table covers, and how many of them have an error."""

    files: int
    failed: int


def write_table(
    job: TableJob[R],
    sources: Sequence[Source],
    output: StrPath | None,
    format: Format | None,
    resume: bool,
    options: RunOptions,
    watch: Callable[[R], None] | None = None,
) -> FileCount:
    """Write the job's rows to `output`, or to standard output.

    With `resume`, the rows of a stopped run are kept, and only its last file is done again.
    `watch` sees every row of the table.
    """
    records = Records(job.columns(), format_for(output, format))
    if resume and output is None:
        raise ValueError("only a file can be resumed: give -o FILE")
    check_outputs([output], [*files_of(sources), *options.inputs], options.overwrite)
    if not sources:
        raise ValueError("found no pictures or videos")
    failed = 0

    def note(row: R) -> None:
        nonlocal failed
        failed += row.error is not None
        if watch is not None:
            watch(row)

    settings = json.dumps({"version": 1, **job.settings()})
    with (
        standard_output()
        if output is None
        else resumable_output(output, settings, resume, options.overwrite)
    ) as out:
        done = _keep_finished(out, records, job, sources, note) if resume else set()
        remaining = [s for s in sources if not done or records.as_written(s.name) not in done]
        # The header waits for the first row, so that a run that gets none leaves no file.
        header = records.header.encode() if output is None or not out.tell() else b""
        if out.isatty():  # A bar would run into the rows.
            options = replace(options, progress=False)
        with (
            closing(run_sources(job, remaining, options)) as rows,
            progress_bar(
                options.progress and len(remaining) > 1, "file", total=len(remaining)
            ) as bar,
        ):
            streams = {source.name for source in remaining if source.is_stream}
            for file, of_one_file in groupby(rows, lambda row: row.file):
                for row in of_one_file:
                    out.write(header + records.line(job.to_cells(row)).encode())
                    header = b""
                    note(row)
                    if file in streams:
                        out.flush()
                out.flush()
                bar.update()
        out.write(header)
    return FileCount(len(done) + len(remaining), failed)


def _keep_finished(
    file: BinaryIO,
    records: Records,
    job: TableJob[R],
    sources: Sequence[Source],
    note: Callable[[R], None],
) -> set[str]:
    """Cut off the last file's rows, which may be incomplete, and name the files before it."""
    names = {records.as_written(source.name) for source in sources}
    end, last, shared = 0, None, False
    for start, row in _stored_rows(file, records, job):
        if row.file != last:
            end, last, shared = start, row.file, shared or row.file in names
    if last is not None and not shared:
        raise ValueError(f"cannot resume {file.name}: it was begun on other files, such as {last}")
    file.truncate(end)
    done = set()
    for _, row in _stored_rows(file, records, job):
        done.add(row.file)
        note(row)
    file.seek(end)
    return done


def _stored_rows(file: BinaryIO, records: Records, job: TableJob[R]) -> Iterator[tuple[int, R]]:
    """Yield each whole row with its offset."""
    file.seek(0)
    start, line = 0, b""
    for piece in file:
        line += piece
        if not line.endswith(b"\n") or (records.format == "csv" and line.count(b'"') % 2):
            continue  # The row is torn, or goes on inside quotes.
        try:
            if start or not records.header:
                yield start, job.from_cells(records.cells(line.decode()))
            elif line.decode() != records.header:
                raise ValueError("the columns differ")
        except (ValueError, TypeError, AttributeError) as error:
            raise ValueError(f"cannot resume {file.name}: it holds another table") from error
        start, line = start + len(line), b""
