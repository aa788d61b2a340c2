"""Following the objects in a video, found by a detector of ours or read from a file of boxes."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from huelex.color import Box, Frame
from huelex.datasets import Sighting, VideoBoxes
from huelex.jobs._sources import Feed
from huelex.jobs._track_colors import TrackColors, frames_with_boxes
from huelex.naming import Lexicon
from huelex.recognition.detection import Tracker

# In steps between searches: the wait while an object is new, and the most between decoded frames.
_HASTE, _THINNED = 0.3, 0.4
_EARLY = 0.02  # Files round their times.
_MAX_LEAD_SECONDS = 1.0  # by which an object's start may come before it is first reported


class Seen(NamedTuple):
    """An object in one frame, with its word so far.

    `last` is None if its end is not known. `since` is when it came, if that was before it was sure.
    """

    id: int | str
    label: str | None
    box: Box
    term: str | None
    confidence: float
    last: bool | None = None
    state: str | None = None
    since: float | None = None


Scenes = Iterator[tuple[Frame, list[Seen]]]


def detected(feed: Feed, tracker_for: Callable[[Frame], Tracker], rate: float) -> Scenes:
    """Search `rate` frames a second, and more while the tracker is making sure of an object."""
    tracker, due, passed, only = None, 0.0, None, None
    feed.thin(_THINNED / rate)
    for count, frame in enumerate(feed):
        tracker, time = tracker or tracker_for(frame), frame.time or 0.0
        passed, only = frame if time < due - _EARLY / rate else None, None
        if passed is None:
            seen = _searched(tracker, frame, feed.threads)
            # A tracker believes a first frame at once. A search can wait to see each object again.
            yield frame, [each for each in seen if each.since != time]
            only = None if count else (frame, seen)
            # A frame that came late brings the next one forward, so that the rate is kept.
            step = _HASTE if tracker.has_newcomers else 1 - min((time - due) * rate, _THINNED)
            due = time + step / rate
    if tracker and passed:  # What is still in view ends with the video.
        yield passed, _searched(tracker, passed, feed.threads)
    elif only:
        yield only


def _searched(tracker: Tracker, frame: Frame, threads: int | None) -> list[Seen]:
    found, earliest = tracker.update(frame, threads=threads), (frame.time or 0) - _MAX_LEAD_SECONDS
    terms = tracker.detector.lexicon.terms if tracker.detector else ()
    seen = []
    for d, match, first in zip(found, tracker.matches, tracker.first_seen.tolist(), strict=True):
        if match >= 0:
            # A red light is one that shows red, whatever the colour of its housing.
            lit = d.state in terms
            color = (d.state, d.state_confidence or 0.0) if lit else (d.color, d.color_confidence)
            box, since = tuple(d.box.tolist()), max(first, earliest)
            seen.append(Seen(d.id or 0, d.label, box, *color, None, d.state, since))
    return seen


def listed(feed: Feed, boxes: VideoBoxes, lexicon: Lexicon, threshold: float) -> Scenes:
    """Follow a file's own ids. If it has none, the tracker links its boxes at `threshold`."""
    colors = TrackColors(lexicon, boxes.tracks, feed.threads)
    for frame, found in frames_with_boxes(feed, boxes, threshold):
        # A tracker gives no id to what it does not believe in.
        colors.add(frame, found := [s for s in found if s.id is not None])
        yield frame, [_seen(s, colors) for s in found]


def _seen(s: Sighting, colors: TrackColors) -> Seen:
    assert s.id is not None
    return Seen(s.id, s.label, (s.x0, s.y0, s.x1, s.y1), *colors[s], s.frame == s.last_frame)
