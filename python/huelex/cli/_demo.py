"""`huelex demo`."""

from pathlib import Path
from typing import Any

import click

from huelex.cli._options import (
    lexicon_option,
    overwrite_option,
    threads_option,
    with_run_options,
)


@click.command("demo")
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    help="Video to write.  [default: huelex-demo.mp4, numbered if that exists]",
)
@lexicon_option
@threads_option
@overwrite_option
@with_run_options
def command(**settings: Any) -> None:
    """Draw a short clip, name its colours, and say how fast that ran."""
    from huelex.jobs import run_demo

    click.echo(run_demo(**settings))
