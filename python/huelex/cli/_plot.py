"""`huelex plot`."""

from pathlib import Path

import click

from huelex import Lexicon
from huelex.cli._options import input_files, lexicon_option, overwrite_option

_PICTURE = click.Path(exists=True, dir_okay=False, path_type=Path)
_FIGURES = ("ellipsoids", "above", "chart", "memberships")


@click.command("plot")
@click.argument("figures", nargs=-1, type=click.Choice(_FIGURES, case_sensitive=False))
@click.option(
    "-o",
    "--output",
    default="figures",
    show_default=True,
    type=click.Path(path_type=Path),
    help="A folder for the figures, or for a single one a .png, .svg or .pdf file.",
)
@click.option("--image", type=_PICTURE, help="The picture to map.  [default: the chart]")
@click.option("--chart", type=_PICTURE, help="A chart to name, one pixel or patch for each chip.")
@lexicon_option
@overwrite_option
def command(
    figures: tuple[str, ...],
    output: Path,
    image: Path | None,
    chart: Path | None,
    lexicon: Lexicon,
    overwrite: bool,
) -> None:
    """Draw a lexicon.

    The figures are its ellipsoids in 3-D and from above, a named Munsell chart, and one map of
    memberships for each term. Name some to draw only those.
    """
    from huelex.plots.naming import save_figures

    inputs = [*input_files(), *(str(path) for path in (image, chart) if path)]
    paths = save_figures(
        lexicon,
        output,
        figures or _FIGURES,
        image=image,
        chart=chart,
        inputs=inputs,
        overwrite=overwrite,
    )
    click.echo("\n".join(map(str, paths)))
