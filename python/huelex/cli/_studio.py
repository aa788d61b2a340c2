"""`huelex studio`."""

import threading
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import click

import huelex
from huelex.cli._options import (
    input_file,
    light_option,
    matrix_option,
    range_option,
    stream_options,
    threads_option,
    with_run_options,
)

if TYPE_CHECKING:
    from huelex.jobs import RunOptions
    from huelex.naming import Light


@click.command("studio")
@click.argument("source", required=False)
@click.option("--browser/--no-browser", default=True, help="Open the page in the default browser.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=0,
    help="The port on 127.0.0.1.  [default: any that is free]",
)
@click.option(
    "-l",
    "--lexicon",
    type=input_file,
    default="photo",
    show_default=True,
    metavar="NAME|FILE",
    help="The shipped lexicon or lexicon file to start from.",
)
@light_option
@click.option(
    "--context/--no-context",
    default=False,
    show_default=True,
    help="Start with context on. Without it, the ellipsoids alone explain each name.",
)
@matrix_option
@range_option
@stream_options
@threads_option
@with_run_options
def command(
    source: str | None,
    browser: bool,
    port: int,
    lexicon: str,
    light: "Light | None",
    context: bool,
    options: "RunOptions",
) -> None:
    """See why a pixel got its name, and fix it, in the browser.

    SOURCE is a picture, a video, camera:0 or a stream's address. Without one, the studio shows a
    drawn clip. The first line of output is the page's address. Ctrl-C stops it.
    """
    import webbrowser

    from huelex.jobs import Source, as_source, write_demo_clip
    from huelex.studio import Session, serve

    def ready(address: str, single_use: str) -> None:
        click.echo(address)
        click.echo("The studio is at that address. Ctrl-C stops it.", err=True)
        if browser:  # Some browsers do not return until they are closed.
            threading.Thread(target=webbrowser.open, args=(single_use,), daemon=True).start()

    first = huelex.load(lexicon)
    with ExitStack() as stack:
        if source is None:
            clip = Path(stack.enter_context(TemporaryDirectory()), "demo.mp4")
            write_demo_clip(clip, options.threads)
        shown = Source(clip.name, str(clip)) if source is None else as_source(source)
        session = stack.enter_context(
            Session(shown, first, Path(lexicon).name, light=light, context=context, options=options)
        )
        try:
            serve(session, port, ready)
        finally:
            if folder := session.rescue():
                click.echo(f"The edits that were not downloaded are in {folder}", err=True)
