"""`huelex detect`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from huelex.cli._options import (
    input_file,
    lexicon_option,
    matrix_option,
    overwrite_option,
    range_option,
    show_option,
    stream_options,
    threads_option,
    with_run_options,
)
from huelex.color import parse_box
from huelex.naming import Lexicon

if TYPE_CHECKING:
    from huelex.jobs import RunOptions


_FILE = click.Path(path_type=Path, allow_dash=True)
_SIZE = click.FloatRange(min=8)


@click.command("detect")
@click.argument("source")
@click.option(
    "-o",
    "--output",
    type=_FILE,
    help="Annotated picture (.png, .jpg) or video (.mp4); - for a pipe.",
)
@click.option("--json", "lines", type=_FILE, help="JSON Lines to write; - for standard output.")
@show_option
@click.option(
    "-d",
    "--detector",
    "model",
    type=input_file,
    default="road",
    show_default=True,
    metavar="NAME|FILE",
    help="The shipped detector, or one from 'huelex train --detector'.",
)
@click.option(
    "--threshold",
    type=click.FloatRange(0, 1),
    help="The score at which an object is first reported.  [default: the detector's own]",
)
@click.option(
    "--class",
    "labels",
    multiple=True,
    callback=lambda _context, _option, texts: (
        [x.strip() for t in texts for x in t.split(",")] or None
    ),
    metavar="LABEL,...",
    help="Report only these.",
)
@click.option("--region", type=parse_box, metavar="X0,Y0,X1,Y1", help="Search only here.")
@click.option("--min-size", type=_SIZE, help="The least square root of a box's area, in pixels.")
@click.option("--max-size", type=_SIZE, help="The greatest.")
@click.option("--candidates", type=int, help="The most boxes to keep in a frame.  [default: 128]")
@stream_options
@matrix_option
@range_option
@lexicon_option
@threads_option
@overwrite_option
@with_run_options
def command(
    source: str,
    output: Path | None,
    lines: Path | None,
    show: bool,
    model: str,
    lexicon: Lexicon,
    options: "RunOptions",
    **search: Any,
) -> None:
    """Find road objects in a picture, video or camera, with their colours and states.

    SOURCE is a file, camera:0 for the first camera, an rtsp:// or http:// address, or - for
    standard input.

    With no other output, a line of JSON for each object in each frame goes to standard output.
    For prototypes, not for safety use.
    """
    from huelex.jobs import detect_media
    from huelex.recognition.detection import Detector, Tracker

    given = {name: value for name, value in search.items() if value is not None}
    tracker = Tracker(Detector.load(model, lexicon), **given)
    report = detect_media(source, tracker, output, lines=lines, show=show, options=options)
    click.echo(report.with_latency(), err=True)
