"""Naming every pixel of a picture, video or camera, for people to look at or programs to read."""

from functools import partial

from huelex._typing import StrPath
from huelex.drawing import Painter
from huelex.io import suffix_of
from huelex.jobs._label_files import label_sink
from huelex.jobs._options import DEFAULTS, RunOptions
from huelex.jobs._rendering import render
from huelex.jobs._report import Report
from huelex.naming import Lexicon, Light, Stream


def label_media(
    source: StrPath,
    lexicon: Lexicon,
    output: StrPath | None = None,
    *,
    labels: StrPath | None = None,
    show: bool = False,
    painter: Painter | None = None,
    context: bool = False,
    steady: bool = False,
    light: Light | None = None,
    options: RunOptions = DEFAULTS,
) -> Report:
    """Name each pixel of a picture, a video or "camera:N", as `huelex label` does.

    Parameters
    ----------
    output : path, optional
        A picture or video to look at, drawn by `painter`. A .npy file takes the labels instead.
    labels : path, optional
        A .png, .npy or .mkv file for the labels themselves, without loss.
    context : bool
        Use each pixel's neighbourhood and the scene's light.
    steady : bool
        Keep labels from flickering between frames.
    light : Light, optional
        A known light, which is undone first.
    """
    label_paths = [] if labels is None else [labels]
    if output is not None and suffix_of(output) == ".npy":
        label_paths.append(output)
        output = None
    if output is None and not label_paths and not show:
        raise ValueError(
            "there is nowhere to put the result: give -o FILE, --labels FILE or --show"
        )
    alone = partial(lexicon.label, context=context, light=light)
    name = Stream(lexicon, context, light=light).label if steady else alone
    analyse = partial(name, threads=options.threads)
    draw = painter or Painter(lexicon, threads=options.threads)
    sinks = [label_sink(path, lexicon, options.threads) for path in label_paths]
    return render(source, analyse, draw, output, show, sinks, options)
