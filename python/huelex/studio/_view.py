"""All that the page shows, in named parts. A part is worked out again only if its inputs change."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from math import ceil, inf
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
import simplejpeg
from numpy.typing import NDArray
from PIL import Image

from huelex import _core
from huelex.color import Box, Frame, convert, format_color
from huelex.naming import UNLABELED, Lexicon, Light, shipped_lexicons
from huelex.recognition import Detector
from huelex.recognition.detection import Detections
from huelex.studio._checks import agreement, chart_changes, chips
from huelex.studio._geometry import Slice, layout_of, sections_of, shapes_of
from huelex.studio._session import Session
from huelex.studio._strokes import Point
from huelex.studio._usage import usage

_T = TypeVar("_T")
Bytes = NDArray[np.uint8]

MAX_SIDE = 2048
"""A larger picture is named whole, but shown at a whole fraction of its size."""
_CLOUD_PIXELS, _CLOUD_SECONDS = 900, 0.5
_MEMBERSHIPS = 3


@dataclass(frozen=True, eq=False)
class Raster:
    """A part that travels as bytes: a JPEG file, or runs of labels as (label, length)."""

    width: int
    height: int
    data: bytes


class View:
    """Makes the parts for a session, on the session's thread."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._kept: dict[Callable[..., Any], tuple[tuple[Any, ...], Any]] = {}
        self._cloud_due = -inf

    def _last(self, make: Callable[..., _T], *inputs: Any, **aids: Any) -> _T:
        """Call `make`, unless its last call had these very inputs. New `aids` change no result."""
        old, result = self._kept.get(make, ((), None))
        if not old or not all(map(_same, old, inputs)):
            self._kept[make] = _, result = inputs, make(*inputs, **aids)
        return cast(_T, result)

    def parts(self) -> dict[str, Any]:
        self._session.catch_up()
        return self._settings() | self._frame() | self._lexicon()

    def _settings(self) -> dict[str, Any]:
        session = self._session
        player, edits, (height, width) = session.player, session.edits, session.frame.shape
        return {
            "source": {
                "name": Path(player.source.name).name if player.is_file else player.source.name,
                "width": width,
                "height": height,
                "still": player.still,
                "live": player.live,
                "rate": player.rate,
            },
            "playback": {
                "playing": player.playing,
                "time": session.frame.time or 0.0,
                "duration": player.duration,
            },
            "problem": player.problem,
            "settings": {
                "lexicon": edits.title + ", edited" * edits.edited,
                "shipped": shipped_lexicons(),
                "context": session.context,
                "detector": session.detector is not None,
                "light": edits.light is not None,
            },
            "history": session.history.actions(),
            "usage": usage(player, session.context, edits.light is not None),
        }

    def _frame(self) -> dict[str, Any]:
        session, last = self._session, self._last
        frame, lexicon, light = session.frame, session.lexicon, session.edits.light
        threads = session.options.threads
        rgb = last(_rgb, frame, threads)
        labels = last(_label, lexicon, frame, light, session.context, threads)
        found = last(_detect, session.detector, frame, threads)
        # The cloud is costly to draw, and too small to follow at a video's rate.
        if not session.player.playing or time.monotonic() > self._cloud_due:
            self._cloud_due = time.monotonic() + _CLOUD_SECONDS
            self._sample = last(_sample, rgb, labels=labels)
        return {
            "picture": last(_picture, rgb),
            "labels": last(_runs, labels),
            "shares": last(_shares, lexicon, labels),
            "cloud": last(_cloud, lexicon.space, self._sample, light),
            "pixel": last(_pixel, lexicon, rgb, labels, light, session.pointed),
            "region": last(_region, lexicon, frame, light, session.box),
            "found": last(_found, lexicon, frame, light, found),
            "strokes": [
                {"points": stroke.points, "radius": stroke.radius, "term": stroke.term}
                for stroke in session.edits.strokes
                if stroke.frame is frame
            ],
        }

    def _lexicon(self) -> dict[str, Any]:
        session, last = self._session, self._last
        lexicon, edits, threads = session.lexicon, session.edits, session.options.threads
        cut = last(Slice, lexicon.space, session.lightness)
        agreed = last(agreement, lexicon, edits.strokes, edits.light, session.context, threads)
        return {
            "terms": last(_terms, lexicon),
            "space": layout_of(lexicon.space),
            "shapes": last(shapes_of, lexicon),
            "lightness": session.lightness,
            "gamut": cut.outline,
            "slice": last(_slice, cut, lexicon),
            "sections": last(sections_of, lexicon, session.lightness),
            "chips": chips(),
            "chart": last(chart_changes, lexicon, edits.chart),
            "brushed": {
                "count": len(edits.strokes),
                "waiting": any(stroke.term is None for stroke in edits.strokes),
                "taught": session.taught,
                "agreement": agreed,
            },
        }


def _same(a: object, b: object) -> bool:
    return a is b or (isinstance(a, str | float) and a == b)


def _rgb(frame: Frame, threads: int | None) -> Bytes:
    return frame.rgb(threads=threads)


def _label(
    lexicon: Lexicon, frame: Frame, light: Light | None, context: bool, threads: int | None
) -> Bytes:
    return lexicon.label(frame, context=context, light=light, threads=threads)


def _step(array: Bytes) -> int:
    return ceil(max(len(array), len(array[0])) / MAX_SIDE)


def _picture(rgb: Bytes) -> Raster:
    if _step(rgb) > 1:
        rgb = np.asarray(Image.fromarray(rgb).reduce(_step(rgb)))
    data = simplejpeg.encode_jpeg(rgb, 88, colorsubsampling="420", fastdct=True)
    return Raster(rgb.shape[1], rgb.shape[0], data)


def _runs(labels: Bytes) -> Raster:
    shown = labels[:: _step(labels), :: _step(labels)]
    flat = shown.ravel()
    begins = np.concatenate([[True], flat[1:] != flat[:-1]])
    begins[::255] = True  # So that a length fits in a byte.
    starts = np.flatnonzero(begins)
    runs = np.column_stack([flat[starts], np.diff(starts, append=len(flat)).astype(np.uint8)])
    return Raster(shown.shape[1], shown.shape[0], runs.tobytes())


def _slice(cut: Slice, lexicon: Lexicon) -> Raster:
    return _runs(cut.label(lexicon))


def _terms(lexicon: Lexicon) -> list[dict[str, Any]]:
    """Each term's name, its display colour, and the place of that colour."""
    places = convert(lexicon.colors, lexicon.space, threads=1).tolist()
    rows = zip(lexicon.terms, map(format_color, lexicon.colors), places, strict=True)
    return [{"name": name, "color": color, "place": place} for name, color, place in rows]


def _shares(lexicon: Lexicon, labels: Bytes) -> list[float]:
    counts = _core.count_labels(labels, None, len(lexicon))
    total = sum(counts) or 1
    return [count / total for count in counts]


def _sample(rgb: Bytes, labels: Bytes) -> Bytes:
    """Some of the opaque pixels."""
    places = np.random.default_rng(0).integers(labels.size, size=_CLOUD_PIXELS)
    sample: Bytes = rgb.reshape(-1, 3)[places[labels.flat[places] != UNLABELED]]
    return sample


def _cloud(space: str, sample: Bytes, light: Light | None) -> dict[str, Any]:
    colors = _corrected(sample, light)
    points = convert(colors, space, threads=1).astype(np.float64).round(3)
    return {"places": points.tolist(), "colors": list(map(format_color, colors.tolist()))}


def _corrected(colors: Bytes, light: Light | None) -> Bytes:
    return colors if light is None else light.correct(colors, threads=1)


def _pixel(
    lexicon: Lexicon, rgb: Bytes, labels: Bytes, light: Light | None, point: Point | None
) -> dict[str, Any] | None:
    if point is None:
        return None
    at = min(int(point[1]), labels.shape[0] - 1), min(int(point[0]), labels.shape[1] - 1)
    seen = _corrected(rgb[at], light)
    answer = {"at": point, "color": format_color(rgb[at]), "corrected": format_color(seen)}
    if labels[at] == UNLABELED:
        return answer | {"term": None, "place": None, "memberships": []}
    memberships = lexicon.memberships(seen).tolist()
    best = np.argsort(-lexicon.scores(seen), kind="stable")[:_MEMBERSHIPS]
    return answer | {
        "term": lexicon.terms[labels[at]],
        "place": convert(seen, lexicon.space).tolist(),
        "memberships": [(lexicon.terms[label], memberships[label]) for label in best],
    }


def _region(
    lexicon: Lexicon, frame: Frame, light: Light | None, box: Box | None
) -> dict[str, Any] | None:
    if box is None:
        return None
    (region,) = lexicon.describe(frame, [box], light=light)
    return {
        "box": box,
        "term": region.term,
        "confidence": region.confidence,
        "runner_up": region.runner_up,
        "color": region.color and format_color(region.color),
        "palette": region.palette,
    }


def _detect(detector: Detector | None, frame: Frame, threads: int | None) -> Detections | None:
    return None if detector is None else detector.detect(frame, threads=threads)


def _found(
    lexicon: Lexicon, frame: Frame, light: Light | None, found: Detections | None
) -> list[dict[str, Any]]:
    """The objects, in the lexicon's present words. An edit does not run the detector again."""
    if not found:
        return []
    named = found.with_colors(frame, lexicon, light=light)
    return [{"box": item.box.tolist(), "caption": item.caption} for item in named]
