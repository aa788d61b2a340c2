"""Options that several commands share."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

import huelex
from huelex.color import parse_box
from huelex.io import RECONNECT_SECONDS, TIMEOUT_SECONDS

_INPUTS = "huelex.inputs"


def input_file(text: str) -> str:
    """The type of an option that may name a file to read. No output then replaces that file."""
    click.get_current_context().meta.setdefault(_INPUTS, []).append(text)
    return text


def input_files() -> tuple[str, ...]:
    """What this command's options of the type `input_file` have named."""
    return tuple(click.get_current_context().meta.get(_INPUTS, ()))


def with_run_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give `command` those of its options that are fields of `RunOptions` as one, `options`."""

    @wraps(command)
    def bundled(**given: Any) -> None:
        from dataclasses import fields

        from huelex.jobs import RunOptions

        shared = {f.name: given.pop(f.name) for f in fields(RunOptions) if f.name in given}
        command(**given, options=RunOptions(**shared, inputs=input_files(), progress=True))

    return bundled


def stream_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options of a command that takes a stream. They reach it through `RunOptions`."""
    for option in (
        click.option(
            "--reconnect",
            type=click.FloatRange(min=0),
            default=RECONNECT_SECONDS,
            show_default=True,
            metavar="SECONDS",
            help="How long to try to get a live stream back; inf never gives up.",
        ),
        click.option(
            "--timeout",
            type=click.FloatRange(min=0, min_open=True),
            default=TIMEOUT_SECONDS,
            show_default=True,
            metavar="SECONDS",
            help="How long a stream's server may be silent.",
        ),
        click.option(
            "--live/--no-live",
            default=None,
            help="Take a stream's newest frame, or every frame.  [default: live for a camera]",
        ),
    ):
        command = option(command)
    return command


lexicon_option = click.option(
    "-l",
    "--lexicon",
    type=input_file,
    default="photo",
    show_default=True,
    metavar="NAME|FILE",
    callback=lambda _context, _parameter, source: huelex.load(source),
    help="A shipped lexicon (see 'huelex info') or a lexicon file.",
)
threads_option = click.option(
    "-j", "--threads", type=click.IntRange(min=1), help="The most threads to use.  [default: all]"
)
overwrite_option = click.option(
    "--overwrite", is_flag=True, help="Replace the output if it exists."
)
show_option = click.option(
    "--show", is_flag=True, help="Show the result in a window. Q or Esc closes it."
)
context_option = click.option(
    "--context/--no-context",
    default=True,
    show_default=True,
    help="Name each pixel with regard to the scene and its light, or by its own colour alone.",
)
light_option = click.option(
    "--light",
    type=input_file,
    metavar="FILE",
    callback=lambda _context, _parameter, path: None if path is None else huelex.Light.load(path),
    help="Undo this light first. 'huelex light' measures one.",
)
box_option = click.option(
    "--box",
    "boxes",
    multiple=True,
    type=parse_box,
    metavar="X0,Y0,X1,Y1",
    help="In pixels. May be repeated.",
)
first_frame_option = click.option(
    "--first-frame",
    type=click.IntRange(min=0),
    metavar="N",
    help="The number that --boxes gives the first frame.  [default: 1 in MOT and YOLO, else 0]",
)
matrix_option = click.option(
    "--matrix",
    type=click.Choice(["bt601", "bt709", "bt2020"], case_sensitive=False),
    help="Override a video's YUV matrix.",
)
range_option = click.option(
    "--range",
    "full_range",
    type=click.Choice(["limited", "full"], case_sensitive=False),
    callback=lambda _context, _parameter, levels: None if levels is None else levels == "full",
    help="Override a video's range.",
)
table_option = click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    callback=lambda _context, _parameter, path: None if str(path) == "-" else path,
    help="A .csv or .jsonl file.  [default: standard output]",
)
format_option = click.option(
    "--format",
    type=click.Choice(["csv", "jsonl"], case_sensitive=False),
    help="[default: by the extension, or csv]",
)
