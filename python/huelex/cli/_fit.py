"""`huelex fit`."""

from pathlib import Path
from typing import Any

import click

from huelex.cli._options import overwrite_option, threads_option, with_run_options
from huelex.color import SPACES


@click.command("fit")
@click.argument("source", type=click.Path(exists=True, path_type=Path))
@click.option(
    "-o", "--output", required=True, type=click.Path(path_type=Path), help="The lexicon to write."
)
@click.option(
    "--method",
    type=click.Choice(["joint", "paper"], case_sensitive=False),
    default="joint",
    show_default=True,
    help="Fit the terms together, or one by one as the paper does.",
)
@click.option(
    "--space",
    type=click.Choice(SPACES, case_sensitive=False),
    default="lab",
    show_default=True,
    help="The colour space of the ellipsoids.",
)
@click.option("--seed", type=click.IntRange(min=0), default=0, show_default=True)
@threads_option
@overwrite_option
@with_run_options
def command(output: Path, **settings: Any) -> None:
    """Fit a lexicon to your own named colours.

    SOURCE is a folder with a subfolder of pictures for each colour, where NAME_mask.png may
    select the part of NAME.jpg that has the colour. Or it is a CSV file with the columns name and
    hex, or name, r, g and b, and optionally weight.
    """
    from huelex.jobs import write_fitted

    lexicon, agreement = write_fitted(output=output, **settings)
    click.echo(f"Wrote {output}: {', '.join(lexicon.terms)}")
    click.echo(f"It agrees with {agreement:.1%} of the examples that it was fitted to.")
