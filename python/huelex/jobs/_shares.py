"""The share of each colour term in many pictures and videos."""

import hashlib
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from huelex._typing import StrPath
from huelex.io import Cell, Format, check_outputs
from huelex.jobs._options import RunOptions
from huelex.jobs._runner import run_sources
from huelex.jobs._sources import Feed, files_of, find_sources
from huelex.jobs._table_writer import FileCount, TableJob, write_table
from huelex.naming import Lexicon, Light

_DECIMALS = 6


class ShareRow(NamedTuple):
    """The shares of one picture or frame, or why a file, or the rest of it, could not be read.

    `frame` and `time` are None for a still picture. A row has either `shares` or an `error`.
    """

    file: str
    frame: int | None
    time: float | None
    shares: dict[str, float] | None
    error: str | None = None


@dataclass(frozen=True)
class SharesJob(TableJob[ShareRow]):
    """A row of shares for each frame."""

    lexicon: Lexicon
    context: bool = False
    light: Light | None = None

    def results(self, feed: Feed) -> Iterator[ShareRow]:
        for index, frame in enumerate(feed):
            shares = self.lexicon.shares(
                frame, context=self.context, light=self.light, threads=feed.threads
            )
            if feed.clip.still:
                yield ShareRow(feed.source.name, None, None, shares)
            else:
                yield ShareRow(feed.source.name, index, frame.time, shares)

    def error_row(self, file: str, cause: str) -> ShareRow:
        return ShareRow(file, None, None, None, cause)

    def columns(self) -> list[str]:
        return ["file", "frame", "time", *self.lexicon.terms, "error"]

    def settings(self) -> dict[str, object]:
        digest = hashlib.sha256(self.lexicon.to_json().encode()).hexdigest()
        gains = None if self.light is None else self.light.gains
        return {"lexicon": digest, "context": self.context, "light": gains}

    def to_cells(self, row: ShareRow) -> list[Cell]:
        time = None if row.time is None else round(row.time, _DECIMALS)
        if row.shares is None:
            return [row.file, row.frame, time, *[None] * len(self.lexicon), row.error]
        return [
            row.file,
            row.frame,
            time,
            *[round(v, _DECIMALS) for v in row.shares.values()],
            None,
        ]

    def from_cells(self, cells: list[Cell]) -> ShareRow:
        file, frame, time, *values, error = cells
        if error is not None:
            return self.error_row(str(file), str(error))
        shares = {term: float(v or 0) for term, v in zip(self.lexicon.terms, values, strict=True)}
        if frame is None:
            return ShareRow(str(file), None, None, shares)
        return ShareRow(str(file), int(frame), float(time or 0), shares)


def batch_shares(
    paths: StrPath | Iterable[StrPath],
    lexicon: Lexicon,
    *,
    executor: Executor | None = None,
    context: bool = False,
    light: Light | None = None,
    threads: int | None = None,
) -> Generator[ShareRow, None, None]:
    """Yield a row for each picture and each frame under `paths`, in order.

    A file that cannot be read gives a row with an error, after the rows of its good frames.

    Parameters
    ----------
    paths : path, or iterable of paths
        Pictures, videos, and folders of them.
    executor : concurrent.futures.Executor, optional
        Runs the work; its workers must see the files under the same absolute paths. By default
        pictures are shared among threads, and a video is decoded on all of them.
    context : bool
        Label with each pixel's neighbourhood and the scene's light.
    light : Light, optional
        A known light, which is undone first.
    threads : int, optional
        How many threads to use when there is no `executor`.

    Returns
    -------
    generator of ShareRow(file, frame, time, shares, error)
        `frame` and `time` are None for a still picture. A row has `shares` or an `error`.
    """
    options = RunOptions(executor=executor, threads=threads)
    return run_sources(SharesJob(lexicon, context, light), find_sources(paths), options)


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
    light: Light | None = None,
    threads: int | None = None,
    progress: bool = False,
    watch: Callable[[ShareRow], None] | None = None,
) -> FileCount:
    """Write the rows of `batch_shares` to a .csv or .jsonl file, or to standard output.

    Rows gather in a file named `output` + ".partial", which is renamed when all are there.

    Parameters
    ----------
    resume : bool
        Continue that file, if there is one. The lexicon, `context` and `light` must be the same.
    watch : function, optional
        Called with each row of the table, those of an earlier run included.

    Returns
    -------
    FileCount(files, failed)
        How many files the table covers, and how many of them have an error.
    """
    options = RunOptions(overwrite=overwrite, executor=executor, threads=threads, progress=progress)
    job = SharesJob(lexicon, context, light)
    return write_table(job, find_sources(paths), output, format, resume, options, watch)


def tabulate_shares(
    paths: Iterable[StrPath],
    job: SharesJob,
    *,
    output: StrPath | None,
    format: Format | None,
    resume: bool,
    plot: Path | None,
    options: RunOptions,
) -> FileCount:
    """Do the work of `huelex shares`: write the table, and draw it to the file `plot` if given."""
    sources = find_sources(paths)
    if plot is None:
        return write_table(job, sources, output, format, resume, options)

    from huelex.plots import plotting_shares

    check_outputs([output, plot], [*files_of(sources), *options.inputs], options.overwrite)
    with plotting_shares(plot, job.lexicon, options.overwrite) as chart:

        def add(row: ShareRow) -> None:
            chart.add(row.file, row.time, row.shares)

        return write_table(job, sources, output, format, resume, options, add)
