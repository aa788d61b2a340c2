"""`huelex detect`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from huelex.cli._options import (
    lexicon_option,
    matrix_option,
    overwrite_option,
    range_option,
    show_option,
    threads_option,
)
from huelex.color import parse_box
from huelex.naming import Lexicon

if TYPE_CHECKING:
    from huelex.io import Matrix

_FILE = click.Path(path_type=Path, allow_dash=True)
_SIZE = click.FloatRange(min=8)


@click.command("detect")
@click.argument("source")
@click.option("-o", "--output", type=_FILE, help="Annotated picture (.png, .jpg) or video (.mp4).")
@click.option("--json", "lines", type=_FILE, help="JSON Lines to write; - for standard output.")
@show_option
@click.option(
    "-d",
    "--detector",
    "model",
    default="road",
    show_default=True,
    metavar="NAME|FILE",
    help="The shipped detector, or one from 'huelex train --detector'.",
)
@click.option(
    "--threshold",
    type=click.FloatRange(0, 1),
    default=0.5,
    show_default=True,
    help="The score at which an object is first reported.",
)
@click.option("--region", metavar="X0,Y0,X1,Y1", help="Search only here.")
@click.option("--min-size", type=_SIZE, help="The least square root of a box's area, in pixels.")
@click.option("--max-size", type=_SIZE, help="The greatest.")
@click.option("--candidates", type=int, help="The most boxes to examine closely.  [default: 128]")
@matrix_option
@range_option
@lexicon_option
@threads_option
@overwrite_option
def command(
    source: str,
    output: Path | None,
    lines: Path | None,
    show: bool,
    model: str,
    threshold: float,
    region: str | None,
    min_size: float | None,
    max_size: float | None,
    candidates: int | None,
    matrix: "Matrix | None",
    full_range: bool | None,
    lexicon: Lexicon,
    threads: int | None,
    overwrite: bool,
) -> None:
    """Find cars and signs in a picture, a video or a camera, and name their colours.

    SOURCE is a file, or camera:0 for the first camera. With no other output, a line of JSON for
    each object in each frame goes to standard output. For prototypes, not for safety use.
    """
    from huelex.jobs import detect_media, refuse_clashes
    from huelex.recognition.detection import CANDIDATES, Detector, Tracker

    refuse_clashes([output, lines], [model])
    tracker = Tracker(
        Detector.load(model, lexicon),
        threshold=threshold,
        region=None if region is None else parse_box(region),
        min_size=min_size,
        max_size=max_size,
        candidates=CANDIDATES if candidates is None else candidates,
    )
    report = detect_media(
        source,
        tracker,
        output,
        lines=lines,
        show=show,
        overwrite=overwrite,
        matrix=matrix,
        full_range=full_range,
        threads=threads,
        progress=True,
    )
    summary = str(report)
    if report.frames > 1 and report.dropped is None:
        median, worst = (1000 * report.latency(quantile) for quantile in (0.5, 0.99))
        summary += f", {median:.1f} ms a frame (median) and {worst:.1f} ms (99th percentile)"
    click.echo(summary, err=True)
