"""Following the objects in a video, found by a detector of ours or read from a file of boxes."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from huelex import _core
from huelex.color import Box, Frame
from huelex.datasets import Sighting, VideoBoxes
from huelex.jobs._sources import Feed
from huelex.jobs._track_colors import TrackColors, frames_with_boxes
from huelex.naming import Lexicon
from huelex.recognition.detection import Detector, Tracker

_MIN_SIZE = 1 / 30  # of the frame's shorter side
_HASTE = 3
_EARLY = 0.98  # Files round their times.
_MAX_LINKED = 1024  # objects at one time


class Seen(NamedTuple):
    """An object in one frame, with its word so far. `last` is None if its end is not known."""

    id: int | str
    label: str | None
    box: Box
    term: str | None
    confidence: float
    last: bool | None = None


Scenes = Iterator[tuple[Frame, list[Seen]]]


def detected(
    feed: Feed,
    detector: Detector,
    threshold: float,
    rate: float,
    min_size: float | None,
    candidates: int,
) -> Scenes:
    """Search `rate` frames a second, and more while the tracker is making sure of an object."""
    tracker, last, step = None, 0.0, 0.0
    for frame in feed:
        time = frame.time or 0.0
        if tracker is None:
            least = min_size or max(detector.min_size, min(frame.shape) * _MIN_SIZE)
            tracker = Tracker(detector, threshold=threshold, min_size=least, candidates=candidates)
        if not 0 <= time - last < step:
            found = tracker.update(frame, threads=feed.threads)
            last, step = time, _EARLY / rate / (_HASTE if tracker.has_newcomers else 1)
            seen = [
                Seen(d.id or 0, d.label, tuple(d.box.tolist()), d.color, d.color_confidence)
                for d in found
            ]
            yield frame, seen


def listed(feed: Feed, boxes: VideoBoxes, lexicon: Lexicon) -> Scenes:
    """Follow a file's own ids. If it has none, its boxes are linked by their overlap."""
    colors = TrackColors(lexicon, boxes.tracks, feed.threads)
    linker = None if boxes.has_ids else _Linker(lexicon)
    for frame, found in frames_with_boxes(feed, boxes):
        if linker is None:
            # A tracker gives no id to what it does not believe in.
            colors.add(frame, found := [s for s in found if s.id is not None])
            yield frame, [_seen(s, colors) for s in found]
        elif found:
            colors.add(frame, found)
            yield frame, linker.update(frame, found, colors)


def _seen(s: Sighting, colors: TrackColors) -> Seen:
    assert s.id is not None
    return Seen(s.id, s.label, (s.x0, s.y0, s.x1, s.y1), *colors[s], s.frame == s.last_frame)


class _Linker:
    """Gives other people's boxes to the core's tracker."""

    def __init__(self, lexicon: Lexicon) -> None:
        self._tracker, self._terms = _core.tracking.Tracker(0.5, _MAX_LINKED), lexicon.terms
        self._term_numbers = {term: number for number, term in enumerate(lexicon.terms)}
        self._labels: dict[str | None, int] = defaultdict(lambda: len(self._labels))

    def update(self, frame: Frame, found: list[Sighting], colors: TrackColors) -> list[Seen]:
        named = [(s, term, sure) for s in found for term, sure in [colors[s]] if term]
        columns = (
            np.array([(s.x0, s.y0, s.x1, s.y1) for s, _, _ in named], np.float32).reshape(-1, 4),
            np.ones(len(named), np.float32),
            np.array([self._labels[s.label] for s, _, _ in named], np.uint32),
            np.array([self._term_numbers[term] for _, term, _ in named], np.uint8),
            np.array([sure for _, _, sure in named], np.float32),
        )
        tracks, ids = self._tracker.update(columns, frame.time or 0.0, *frame.shape)
        boxes, _, labels, terms, confidences = (column.tolist() for column in tracks)
        classes, names = list(self._labels), dict(enumerate(self._terms))
        rows = zip(ids.tolist(), labels, boxes, terms, confidences, strict=True)
        return [Seen(i, classes[c], tuple(box), names.get(t), sure) for i, c, box, t, sure in rows]
