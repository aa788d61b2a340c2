"""`huelex classify`."""

from pathlib import Path
from typing import Any

import click

from huelex.cli._options import (
    box_option,
    format_option,
    overwrite_option,
    table_option,
    threads_option,
    with_run_options,
)


@click.command("classify")
@click.argument("pictures", nargs=-1)
@click.option(
    "-m",
    "--model",
    required=True,
    metavar="NAME|FILE",
    help="lamps, signs, or a classifier that 'huelex train' saved.",
)
@box_option
@click.option(
    "--boxes",
    "table",
    type=click.Path(path_type=Path),
    help="A CSV with x0, y0, x1, y1, and perhaps file and label.",
)
@click.option("--scores", is_flag=True, help="Add a column with the score of each class.")
@table_option
@format_option
@threads_option
@overwrite_option
@with_run_options
def command(pictures: tuple[str, ...], model: str, **settings: Any) -> None:
    """Say which of a classifier's classes each picture or box shows.

    PICTURES are files or folders; they may be left out if the CSV names them. With no box, each
    picture is one crop.

    \b
        huelex classify crops/ -m signs
        huelex classify street.jpg -m lamps --box 380,116,386,131
    """
    from huelex.jobs import write_classes

    if any("://" in name for name in pictures):
        raise click.UsageError("classify takes files and folders, and no address.")
    write_classes(model, pictures, **settings)
