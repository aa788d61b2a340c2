"""A frame's labels, drawn in the terms' colours or written as words."""

from collections.abc import Sequence
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from huelex.color import Frame, to_rgb
from huelex.drawing._legend import draw_legend
from huelex.drawing._words import WordWriter
from huelex.naming import Lexicon

Style = Literal["flat", "overlay", "side", "words"]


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
        if style not in get_args(Style):
            raise ValueError(f"style must be one of {', '.join(get_args(Style))}, not {style!r}")
        self._shown = sorted({lexicon.index(term) for term in only}) or range(len(lexicon.terms))
        self._lexicon, self._style, self._only = lexicon, style, tuple(only) or None
        self._opacity = opacity if style == "overlay" else 1.0
        self._legend, self._threads = legend, threads
        self._canvas = np.empty((0, 0, 3), np.uint8)
        self._shape: tuple[int, ...] = ()
        self._words: WordWriter | None = None

    def __call__(self, frame: Frame, labels: NDArray[np.uint8]) -> NDArray[np.uint8]:
        height, width = labels.shape
        if labels.shape != self._shape:
            self._shape = labels.shape
            self._canvas = self._blank(height, width * (2 if self._style == "side" else 1))
            if self._style == "words":
                self._words = WordWriter(self._lexicon, self._shown, labels.shape, self._threads)
        if self._style in ("side", "words"):
            self._canvas[:height, :width] = to_rgb(frame, threads=self._threads)
        if self._words:
            self._words(self._canvas, labels)
            return self._canvas
        beneath = frame if self._style == "overlay" or self._only else None
        names = self._canvas[:height, -width:]
        out = names if names.flags.c_contiguous else None
        drawn = self._lexicon.render(
            labels, beneath, opacity=self._opacity, only=self._only, out=out, threads=self._threads
        )
        if out is None:
            names[:] = drawn
        return self._canvas

    def _blank(self, height: int, width: int) -> NDArray[np.uint8]:
        if not self._legend or self._style == "words":
            return np.empty((height, width, 3), np.uint8)
        terms = [self._lexicon.terms[index] for index in self._shown]
        bar = draw_legend(terms, self._lexicon.colors[list(self._shown)], width)
        canvas = np.empty((height + len(bar), width, 3), np.uint8)
        canvas[height:] = bar
        return canvas
