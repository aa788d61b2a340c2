"""`huelex shares`."""

from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

import click

from huelex.cli._options import (
    context_option,
    format_option,
    lexicon_option,
    overwrite_option,
    table_option,
    threads_option,
)
from huelex.naming import Lexicon

if TYPE_CHECKING:
    from huelex.io import Format

_FILE = click.Path(path_type=Path, readable=False)


@click.command("shares")
@click.argument("paths", nargs=-1, required=True, type=_FILE)
@table_option
@format_option
@click.option("--resume", is_flag=True, help="Continue the rows in OUTPUT.partial.")
@click.option("--plot", type=_FILE, help="Also draw the shares over time: .png, .svg or .pdf.")
@context_option
@click.option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster at this address.")
@lexicon_option
@threads_option
@overwrite_option
def command(
    paths: tuple[Path, ...],
    output: Path | None,
    format: "Format | None",
    resume: bool,
    plot: Path | None,
    context: bool,
    scheduler: str | None,
    lexicon: Lexicon,
    threads: int | None,
    overwrite: bool,
) -> None:
    """Tabulate each colour's share in pictures, videos and folders.

    There is a row for each picture or frame. A file that cannot be read gets a row that says why;
    the run goes on, and ends with status 1.
    """
    from huelex.jobs import dask_executor, find_media, refuse_clashes, write_shares

    if plot:  # It imports SciPy.
        from huelex.plots import plotting_shares

    files = find_media(paths)
    refuse_clashes([output, plot], files)
    with (
        plotting_shares(plot, lexicon, overwrite) if plot else nullcontext() as chart,
        dask_executor(scheduler) if scheduler else nullcontext() as executor,
    ):
        tally = write_shares(
            files,
            lexicon,
            output,
            format=format,
            resume=resume,
            overwrite=overwrite,
            executor=executor,
            context=context,
            threads=threads,
            progress=True,
            watch=(lambda row: chart.add(row.file, row.time, row.shares)) if chart else None,
        )
    if tally.failed:
        raise click.ClickException(
            f"{tally.failed} of {tally.files} files could not be read in full; "
            "the error column says why"
        )
