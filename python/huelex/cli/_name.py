"""`huelex name`."""

import click

from huelex.cli._options import lexicon_option, light_option
from huelex.naming import Lexicon, Light


@click.command("name")
@click.argument("colors", nargs=-1, required=True)
@light_option
@lexicon_option
def command(colors: tuple[str, ...], lexicon: Lexicon, light: Light | None) -> None:
    """Name colours, one to a line.

    Write them as c81e28, '#f00', 200,30,40 or 'rgb(200, 30, 40)'. A shell needs quotes around
    a '#'. Three numbers on their own are one colour.
    """
    if len(colors) == 3 and all(len(c.rstrip(",")) < 4 and c.rstrip(",").isdigit() for c in colors):
        colors = (" ".join(colors),)
    click.echo("\n".join([lexicon.name(color, light=light) for color in colors]))
