"""`huelex describe`."""

from pathlib import Path
from typing import Any

import click

from huelex.cli._options import (
    format_option,
    lexicon_option,
    light_option,
    overwrite_option,
    table_option,
    threads_option,
    with_run_options,
)
from huelex.color import parse_box

_FILE = click.Path(path_type=Path)


@click.command("describe")
@click.argument("pictures", nargs=-1, type=_FILE)
@click.option(
    "--box",
    "boxes",
    multiple=True,
    type=parse_box,
    metavar="X0,Y0,X1,Y1",
    help="In pixels. May be repeated.",
)
@click.option(
    "--boxes", "table", type=_FILE, help="A CSV with x0, y0, x1, y1, and perhaps file and label."
)
@click.option("--mask", "masks", multiple=True, type=_FILE, help="White on black. May be repeated.")
@click.option(
    "--terms",
    multiple=True,
    metavar="A,B",
    help="Choose among only these terms, such as red,blue. May be repeated.",
)
@table_option
@format_option
@lexicon_option
@light_option
@threads_option
@overwrite_option
@with_run_options
def command(terms: tuple[str, ...], **settings: Any) -> None:
    """Name the colour of the object in each box or mask.

    PICTURES are files or folders; they may be left out if the CSV names them. With no box or
    mask, each picture's main subject is described.
    """
    from huelex.jobs import write_descriptions

    names = [name.strip() for listed in terms for name in listed.split(",") if name.strip()]
    write_descriptions(terms=names if terms else None, **settings)
