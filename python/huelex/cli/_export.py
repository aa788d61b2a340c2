"""`huelex export`."""

from pathlib import Path
from typing import Literal

import click

from huelex.cli._options import overwrite_option


@click.command("export")
@click.argument("source", metavar="NAME|FILE")
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    required=True,
    help="NAME.huelex or NAME.onnx.",
)
@click.option(
    "--format",
    type=click.Choice(["huelex", "onnx"], case_sensitive=False),
    help="A model file for the C++ library, or ONNX. By default, as the output's name says.",
)
@overwrite_option
def command(
    source: str, output: Path, format: Literal["huelex", "onnx"] | None, overwrite: bool
) -> None:
    """Write a lexicon, classifier, detector or network for the C++ library, or as ONNX."""
    from huelex.recognition.export import export

    export(source, output, overwrite, format=format)
