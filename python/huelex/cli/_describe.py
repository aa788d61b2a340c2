"""`huelex describe`."""

from pathlib import Path
from typing import Any

import click

from huelex.cli._options import (
    box_option,
    first_frame_option,
    format_option,
    lexicon_option,
    light_option,
    overwrite_option,
    stream_options,
    table_option,
    threads_option,
    with_run_options,
)

_FILE = click.Path(path_type=Path)


@click.command("describe")
@click.argument("pictures", nargs=-1)
@box_option
@click.option(
    "--boxes",
    "table",
    type=_FILE,
    help="A CSV with x0, y0, x1, y1, and perhaps file and label. For a video: a CSV with frame too,"
    " MOT text, JSON Lines, COCO results, or YOLO's folder of predictions.",
)
@first_frame_option
@click.option(
    "--track/--no-track",
    default=True,
    show_default=True,
    help="On a video, link boxes that have no ids into tracks.",
)
@click.option(
    "--video", "annotated", type=_FILE, help="Also write the video with its boxes (.mp4)."
)
@click.option("--mask", "masks", multiple=True, type=_FILE, help="White on black. May be repeated.")
@click.option(
    "--terms",
    multiple=True,
    metavar="A,B",
    help="Choose among only these terms, such as red,blue. May be repeated.",
)
@table_option
@format_option
@stream_options
@lexicon_option
@light_option
@threads_option
@overwrite_option
@with_run_options
def command(pictures: tuple[str, ...], terms: tuple[str, ...], **settings: Any) -> None:
    """Name the colour of the object in each box or mask.

    PICTURES are files or folders; they may be left out if the CSV names them. With no box or
    mask, each picture's main subject is described.

    With one video and --boxes, there is a row for each box in each frame, and the boxes that
    share an id get one word. Boxes without ids are given some.
    """
    from huelex.jobs import is_video, write_descriptions, write_video_descriptions

    names = [name.strip() for listed in terms for name in listed.split(",") if name.strip()]
    settings["terms"] = names if terms else None
    on_video = {name: settings.pop(name) for name in ("annotated", "first_frame")}
    track = settings.pop("track")
    if len(pictures) == 1 and settings["table"] and is_video(pictures[0]):
        if settings.pop("boxes") or settings.pop("masks"):
            raise click.UsageError("--box and --mask are for pictures; a video takes only --boxes.")
        write_video_descriptions(
            pictures[0], settings.pop("table"), track=track, **on_video, **settings
        )
    elif any(value is not None for value in on_video.values()):
        raise click.UsageError("--video and --first-frame need one video, and --boxes.")
    elif any("://" in name for name in pictures):
        raise click.UsageError("An address must be the only source, and needs --boxes.")
    else:
        write_descriptions(pictures, **settings)
