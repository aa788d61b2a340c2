"""`huelex teach`."""

from pathlib import Path
from typing import Any

import click

from huelex.cli._options import (
    lexicon_option,
    overwrite_option,
    threads_option,
    with_run_options,
)
from huelex.color import parse_box


@click.command("teach")
@click.argument("term")
@click.argument("examples", nargs=-1, required=True)
@click.option(
    "-o", "--output", required=True, type=click.Path(path_type=Path), help="The lexicon to write."
)
@click.option(
    "--mask",
    "masks",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False),
    help="A picture that is white where the colour is. Give one for each example, in order.",
)
@click.option(
    "--box",
    "boxes",
    multiple=True,
    type=parse_box,
    metavar="X0,Y0,X1,Y1",
    help="Where the colour is. Give one for each picture, in order, or several for a single one.",
)
@click.option(
    "--exposure",
    type=click.FloatRange(0, 4),
    default=1.0,
    show_default=True,
    metavar="STOPS",
    help="Also cover the examples this much darker and brighter; 0 for flat colours.",
)
@click.option("--color", metavar="COLOUR", help="The display colour.  [default: an example]")
@click.option("--seed", type=click.IntRange(min=0), default=0, show_default=True)
@lexicon_option
@threads_option
@overwrite_option
@with_run_options
def command(output: Path, **settings: Any) -> None:
    """Add a term to a lexicon, or refit one.

    EXAMPLES are a few pictures, or colours such as fffdd0 or 255,253,208. Without a mask or a
    box, all of a picture is taken to have the colour.
    """
    from huelex.jobs import write_taught

    taught = write_taught(output=output, **settings)
    click.echo(f"Wrote {output}: {', '.join(taught.terms)}")
