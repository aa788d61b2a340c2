"""`huelex fit`."""

from functools import partial
from pathlib import Path
from typing import Literal

import click

from huelex.cli._options import overwrite_option, threads_option
from huelex.color import SPACES
from huelex.io import check_output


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
def command(
    source: Path,
    output: Path,
    method: Literal["joint", "paper"],
    space: str,
    seed: int,
    threads: int | None,
    overwrite: bool,
) -> None:
    """Fit a lexicon to your own named colours.

    SOURCE is a folder with a subfolder of pictures for each colour, where NAME_mask.png may
    select the part of NAME.jpg that has the colour. Or it is a CSV file with the columns name and
    hex, or name, r, g and b, and optionally weight.
    """
    from tqdm import tqdm

    from huelex.datasets import read_examples
    from huelex.fitting import agreement, fit

    check_output(output, overwrite)
    progress = partial(tqdm, unit="picture", disable=None, leave=False)
    colors, weights, terms = read_examples(source, progress)
    lexicon = fit(colors, weights, terms, method, space=space, seed=seed, threads=threads)
    lexicon.save(output, overwrite)
    click.echo(f"Wrote {output}: {', '.join(lexicon.terms)}")
    score = agreement(lexicon, colors, weights)
    click.echo(f"It agrees with {score:.1%} of the examples that it was fitted to.")
