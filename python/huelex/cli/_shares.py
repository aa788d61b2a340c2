"""`huelex shares`."""

from pathlib import Path
from typing import Any

import click

from huelex.cli._options import (
    context_option,
    format_option,
    lexicon_option,
    light_option,
    overwrite_option,
    stream_options,
    table_option,
    threads_option,
    with_run_options,
)
from huelex.naming import Lexicon, Light

_FILE = click.Path(path_type=Path, readable=False)


@click.command("shares")
@click.argument("paths", nargs=-1, required=True)
@table_option
@format_option
@click.option("--resume", is_flag=True, help="Continue the rows in OUTPUT.partial.")
@click.option("--plot", type=_FILE, help="Also draw the shares over time: .png, .svg or .pdf.")
@context_option
@light_option
@click.option(
    "--scheduler", "executor", metavar="ADDRESS", help="Run on the Dask cluster at this address."
)
@stream_options
@lexicon_option
@threads_option
@overwrite_option
@with_run_options
def command(lexicon: Lexicon, context: bool, light: Light | None, **settings: Any) -> None:
    """Tabulate each colour's share in pictures, videos and folders.

    A path may also be an rtsp:// or http:// address, or - for standard input.

    There is a row for each picture or frame. A file that cannot be read gets a row that says why;
    the run goes on, and ends with status 1.
    """
    from huelex.jobs import SharesJob, tabulate_shares

    count = tabulate_shares(job=SharesJob(lexicon, context, light), **settings)
    if count.failed:
        raise click.ClickException(
            f"{count.failed} of {count.files} files could not be read in full; "
            "the error column says why"
        )
