"""`huelex label`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from huelex.cli._options import (
    context_option,
    lexicon_option,
    light_option,
    matrix_option,
    overwrite_option,
    range_option,
    show_option,
    stream_options,
    threads_option,
    with_run_options,
)
from huelex.naming import Lexicon

if TYPE_CHECKING:
    from huelex.drawing import Style
    from huelex.jobs import RunOptions


_FILE = click.Path(path_type=Path)


@click.command("label")
@click.argument("source")
@click.option(
    "-o",
    "--output",
    type=_FILE,
    help="Picture (.png, .jpg) or video (.mp4) to write; - for a pipe.",
)
@click.option("--labels", type=_FILE, help="Lossless labels for programs: .png, .npy or .mkv.")
@show_option
@click.option(
    "--style",
    type=click.Choice(["flat", "overlay", "side", "words"], case_sensitive=False),
    default="flat",
    show_default=True,
    help="Each term's flat colour, that laid over the source, the two side by side, or the source "
    "with each large region's name written on it.",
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
@click.option(
    "--steady/--no-steady",
    default=True,
    show_default=True,
    help="Keep a video's labels from flickering.",
)
@light_option
@stream_options
@matrix_option
@range_option
@lexicon_option
@threads_option
@overwrite_option
@with_run_options
def command(
    lexicon: Lexicon,
    style: "Style",
    only: tuple[str, ...],
    opacity: float,
    legend: bool,
    options: "RunOptions",
    **settings: Any,
) -> None:
    """Name every pixel of a picture, a video or a camera.

    SOURCE is a file, camera:0 for the first camera, an rtsp:// or http:// address, or - for
    standard input.
    """
    from huelex.drawing import Painter
    from huelex.jobs import label_media

    painter = Painter(
        lexicon, style, only=only, opacity=opacity, legend=legend, threads=options.threads
    )
    report = label_media(lexicon=lexicon, painter=painter, options=options, **settings)
    piped = str(settings["output"]) == "-"
    paths = filter(None, (None if piped else settings["output"], settings["labels"]))
    written = " and ".join(map(click.format_filename, paths))
    click.echo(f"{written}: {report}" if written else str(report), err=piped)
