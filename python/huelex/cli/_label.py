"""`huelex label`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from huelex.cli._options import (
    context_option,
    lexicon_option,
    matrix_option,
    overwrite_option,
    range_option,
    show_option,
    threads_option,
)
from huelex.naming import Lexicon

if TYPE_CHECKING:
    from huelex.io import Matrix
    from huelex.jobs import Style

_FILE = click.Path(path_type=Path)


@click.command("label")
@click.argument("source")
@click.option("-o", "--output", type=_FILE, help="Picture (.png, .jpg) or video (.mp4) to write.")
@click.option("--labels", type=_FILE, help="Lossless labels for programs: .png, .npy or .mkv.")
@show_option
@click.option(
    "--style",
    type=click.Choice(["flat", "overlay", "side"], case_sensitive=False),
    default="flat",
    show_default=True,
    help="Each term's flat colour, that laid over the source, or the two side by side.",
)
@click.option(
    "--opacity",
    type=click.FloatRange(0, 1),
    default=0.6,
    show_default=True,
    help="Strength of the overlay.",
)
@click.option("--only", multiple=True, metavar="TERM", help="Draw only this term. May be repeated.")
@click.option("--legend/--no-legend", default=True, help="Add a bar of the terms beneath.")
@context_option
@click.option("--steady", is_flag=True, help="Keep a video's labels from flickering.")
@matrix_option
@range_option
@lexicon_option
@threads_option
@overwrite_option
def command(
    source: str,
    output: Path | None,
    labels: Path | None,
    show: bool,
    style: "Style",
    opacity: float,
    only: tuple[str, ...],
    legend: bool,
    context: bool,
    steady: bool,
    matrix: "Matrix | None",
    full_range: bool | None,
    lexicon: Lexicon,
    threads: int | None,
    overwrite: bool,
) -> None:
    """Name every pixel of a picture, a video or a camera.

    SOURCE is a file, or camera:0 for the first camera.
    """
    from huelex.jobs import Painter, label_media

    report = label_media(
        source,
        lexicon,
        output,
        labels=labels,
        show=show,
        painter=Painter(lexicon, style, only=only, opacity=opacity, legend=legend, threads=threads),
        context=context,
        steady=steady,
        overwrite=overwrite,
        matrix=matrix,
        full_range=full_range,
        threads=threads,
        progress=True,
    )
    written = " and ".join(click.format_filename(path) for path in (output, labels) if path)
    click.echo(f"{written}: {report}" if written else str(report))
