"""`huelex light`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from huelex.cli._options import matrix_option, overwrite_option, range_option, with_run_options

if TYPE_CHECKING:
    from huelex.jobs import RunOptions


@click.command("light")
@click.argument("source")
@click.option(
    "-o", "--output", type=click.Path(path_type=Path), required=True, help="The .json to write."
)
@click.option("--grey", metavar="X0,Y0,X1,Y1", help="A box around something grey or white.")
@matrix_option
@range_option
@overwrite_option
@with_run_options
def command(source: str, output: Path, grey: str | None, options: "RunOptions") -> None:
    """Measure the light of a picture or a video's first frame, for --light.

    Without --grey, the light is estimated from the whole picture.
    """
    from huelex.color import parse_box
    from huelex.jobs import measure_light

    light = measure_light(source, output, None if grey is None else parse_box(grey), options)
    gains = ", ".join(f"{gain:.3f}" for gain in light.gains)
    click.echo(f"{click.format_filename(output)}: the gains for R, G and B are {gains}")
