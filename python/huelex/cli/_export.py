"""`huelex export`."""

from pathlib import Path

import click

from huelex.cli._options import overwrite_option


@click.command("export")
@click.argument("source", metavar="NAME|FILE")
@click.option("-o", "--output", type=click.Path(path_type=Path), required=True, help="NAME.huelex.")
@overwrite_option
def command(source: str, output: Path, overwrite: bool) -> None:
    """Write a lexicon, or the shipped detector 'road', as a file for the C++ library."""
    from huelex.io import refuse_clashes
    from huelex.recognition.export import export

    refuse_clashes([output], [source])
    export(source, output, overwrite)
