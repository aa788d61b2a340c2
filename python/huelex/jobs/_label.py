"""Naming every pixel of a picture, video or camera, for people to look at or programs to read."""

from collections.abc import Sequence
from functools import partial
from typing import Literal

import numpy as np

from huelex._typing import StrPath
from huelex.color import Frame, to_rgb
from huelex.drawing import draw_legend
from huelex.io import Matrix, suffix_of
from huelex.jobs._outputs import Pixels, label_output
from huelex.jobs._runner import Report, run
from huelex.naming import Lexicon, Stream

Style = Literal["flat", "overlay", "side"]


class Painter:
    """Draws a frame's labels in one style, with a legend beneath, into an array that it reuses."""

    def __init__(
        self,
        lexicon: Lexicon,
        style: Style = "flat",
        *,
        only: Sequence[str] = (),
        opacity: float = 0.6,
        legend: bool = True,
        threads: int | None = None,
    ) -> None:
        if style not in ("flat", "overlay", "side"):
            raise ValueError(f"style must be 'flat', 'overlay' or 'side', not {style!r}")
        self._shown = sorted({lexicon.index(term) for term in only}) or range(len(lexicon.terms))
        self._lexicon, self._style, self._only = lexicon, style, tuple(only) or None
        self._opacity = opacity if style == "overlay" else 1.0
        self._legend, self._threads = legend, threads
        self._canvas = np.empty((0, 0, 3), np.uint8)
        self._shape: tuple[int, ...] = ()

    def __call__(self, frame: Frame, labels: Pixels) -> Pixels:
        height, width = labels.shape
        if labels.shape != self._shape:
            self._shape = labels.shape
            self._canvas = self._blank(height, width * (2 if self._style == "side" else 1))
        if self._style == "side":
            self._canvas[:height, :width] = to_rgb(frame, threads=self._threads)
        beneath = frame if self._style == "overlay" or self._only else None
        names = self._canvas[:height, -width:]
        out = names if names.flags.c_contiguous else None
        drawn = self._lexicon.render(
            labels, beneath, opacity=self._opacity, only=self._only, out=out, threads=self._threads
        )
        if out is None:
            names[:] = drawn
        return self._canvas

    def _blank(self, height: int, width: int) -> Pixels:
        if not self._legend:
            return np.empty((height, width, 3), np.uint8)
        terms = [self._lexicon.terms[index] for index in self._shown]
        bar = draw_legend(terms, self._lexicon.colors[list(self._shown)], width)
        canvas = np.empty((height + len(bar), width, 3), np.uint8)
        canvas[height:] = bar
        return canvas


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
    overwrite: bool = False,
    matrix: Matrix | None = None,
    full_range: bool | None = None,
    threads: int | None = None,
    progress: bool = False,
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

    The other arguments are those of `huelex.media.pipeline.run`.
    """
    label_paths = [] if labels is None else [labels]
    if output is not None and suffix_of(output) == ".npy":
        label_paths.append(output)
        output = None
    if output is None and not label_paths and not show:
        raise ValueError(
            "there is nowhere to put the result: give -o FILE, --labels FILE or --show"
        )
    name = Stream(lexicon, context).label if steady else partial(lexicon.label, context=context)
    return run(
        source,
        partial(name, threads=threads),
        painter or Painter(lexicon, threads=threads),
        output=output,
        show=show,
        records=[label_output(path, lexicon, threads) for path in label_paths],
        overwrite=overwrite,
        matrix=matrix,
        full_range=full_range,
        threads=threads,
        progress=progress,
    )
