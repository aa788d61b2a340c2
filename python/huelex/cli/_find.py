"""`huelex find`."""

from pathlib import Path
from typing import Any

import click

from huelex.cli._options import (
    first_frame_option,
    format_option,
    input_file,
    lexicon_option,
    overwrite_option,
    stream_options,
    table_option,
    threads_option,
    with_run_options,
)

_FILE = click.Path(path_type=Path, readable=False)
_FOR_DETECTORS = {"detector", "rate", "min_size", "candidates"}


def _names(_: object, __: object, values: tuple[str, ...]) -> list[str]:
    names = [name.strip() for value in values for name in value.split(",") if name.strip()]
    if values and not names:
        raise click.BadParameter("it is empty")
    return names


@click.command("find")
@click.argument("paths", nargs=-1, required=True)
@click.option(
    "--color",
    "--colour",
    "colors",
    multiple=True,
    callback=_names,
    metavar="TERM,...",
    help="Such as red, or red,orange.  [default: any]",
)
@click.option(
    "--class",
    "classes",
    multiple=True,
    callback=_names,
    metavar="NAME,...",
    help="Such as car, truck, person, bike, light or sign.  [default: any]",
)
@click.option(
    "--state",
    "states",
    multiple=True,
    callback=_names,
    metavar="NAME,...",
    help="A light's state or a sign's meaning, such as green or stop.  [default: any]",
)
@table_option
@format_option
@click.option("--thumbnails", type=_FILE, metavar="FOLDER", help="Save a picture of each hit here.")
@click.option("--sheet", type=_FILE, help="Draw all the hits on one picture: .jpg or .png.")
@click.option("--boxes", type=_FILE, help="Another detector's boxes, as for 'huelex describe'.")
@first_frame_option
@click.option(
    "-d",
    "--detector",
    type=input_file,
    metavar="NAME|FILE",
    help="One from 'huelex train --detector'.  [default: road]",
)
@click.option(
    "--threshold",
    type=click.FloatRange(0, 1),
    help="The score at which an object counts.  [default: the detector's own; with --boxes, 0.25]",
)
@click.option(
    "--rate",
    type=click.FloatRange(min=2),
    help="The frames a second that the detector searches.  [default: 5]",
)
@click.option(
    "--min-size",
    type=click.FloatRange(min=8),
    help="The least square root of a box's area, in pixels.",
)
@click.option("--candidates", type=int, help="The most boxes to keep in a frame.  [default: 128]")
@click.option("--resume", is_flag=True, help="Continue the rows in OUTPUT.partial.")
@click.option(
    "--scheduler", "executor", metavar="ADDRESS", help="Run on the Dask cluster at this address."
)
@stream_options
@lexicon_option
@threads_option
@overwrite_option
@with_run_options
def command(**settings: Any) -> None:
    """Search videos and folders for the objects of a colour, a class or a state.

    A path may also be an rtsp:// or http:// address, or - for standard input.

    There is a row for each object, with its first and last time in seconds. A file that cannot be
    read gets a row that says why; the run goes on, and ends with status 1.
    """
    from dataclasses import fields

    from huelex.jobs import Query, write_hits

    given = {f.name: value for f in fields(Query) if (value := settings.pop(f.name)) is not None}
    if "boxes" in given and (unused := sorted(given.keys() & _FOR_DETECTORS)):
        raise click.UsageError(f"--{unused[0].replace('_', '-')} does not go with --boxes.")
    if "first_frame" in given and "boxes" not in given:
        raise click.UsageError("--first-frame needs --boxes.")
    count = write_hits(query=Query(**given), **settings)
    if count.failed:
        raise click.ClickException(
            f"{count.failed} of {count.files} files could not be searched in full; "
            "the error column says why"
        )
