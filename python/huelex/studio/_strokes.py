"""Brush strokes, and the pixels under them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from huelex.color import Frame

Point = tuple[float, float]
Places = NDArray[np.intp]
"""Indices into a frame's pixels, row by row."""

_MAX_PLACES = 20_000


@dataclass(frozen=True, eq=False)
class Stroke:
    """A line brushed on a frame. `term` is None until it is taught.

    `places` and `colors` are those of the opaque pixels under it, or of a sample of them.
    """

    frame: Frame
    points: Sequence[Point]
    radius: float
    places: Places
    colors: NDArray[np.uint8]
    term: str | None = None

    @classmethod
    def on(
        cls, frame: Frame, opaque: NDArray[np.bool_], points: Sequence[Point], radius: float
    ) -> Self:
        places = np.flatnonzero(_cover(frame, points, radius) & opaque)
        if not len(places):
            raise ValueError("the stroke covers no pixel that has a colour")
        if len(places) > _MAX_PLACES:
            places = np.random.default_rng(0).choice(places, _MAX_PLACES, replace=False)
        return cls(frame, points, radius, places, frame.rgb().reshape(-1, 3)[places])


def painted_over(old: Sequence[Stroke], new: Sequence[Stroke]) -> list[Stroke]:
    """The `old` strokes without the pixels that `new` ones cover, and without those left empty."""
    strokes = list(old)
    for top in new:
        cover = _cover(top.frame, top.points, top.radius).ravel()
        for index, stroke in enumerate(strokes):
            if stroke.frame is top.frame:
                kept = ~cover[stroke.places]
                places, colors = stroke.places[kept], stroke.colors[kept]
                strokes[index] = replace(stroke, places=places, colors=colors)
    return [stroke for stroke in strokes if len(stroke.places)]


def _cover(frame: Frame, points: Sequence[Point], radius: float) -> NDArray[np.bool_]:
    mask = Image.new("1", frame.shape[::-1])
    pen = ImageDraw.Draw(mask)
    pen.line(list(points), 1, round(2 * radius))
    for point in points:
        pen.circle(point, radius, 1)
    return np.asarray(mask)
