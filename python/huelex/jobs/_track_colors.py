"""The colour of each track that another detector found, by the core's vote over its frames.

A long track is looked at in only some frames. They follow the golden ratio (an additive
recurrence), which spreads them evenly and cannot fall in step with anything that repeats.

Where the tracks are our own guess, every box is looked at, and one that is clear about its colour
keeps it: the object may be a lamp that has changed, or another object in the same place.
"""

from collections.abc import Iterator

import numpy as np

from huelex import _core
from huelex.color import Frame
from huelex.datasets import Sighting, VideoBoxes
from huelex.jobs._linking import link_boxes
from huelex.jobs._sources import Feed
from huelex.naming import Lexicon, Light

_LOOKS = 40  # at a track, or thereabouts
_CLEAR = 0.9
_GOLDEN = (5**0.5 - 1) / 2


def frames_with_boxes(
    feed: Feed, boxes: VideoBoxes, threshold: float | None
) -> Iterator[tuple[Frame, list[Sighting]]]:
    """Yield each frame with its boxes, up to the last that has any.

    With a `threshold`, the boxes of a file without ids are linked into tracks first.
    """
    coming, (wanted, found), count = None, (-1, list[Sighting]()), 0
    for count, frame in enumerate(feed, 1):
        if feed.dropped is not None:
            raise ValueError(f"{feed.source.name} is live, and boxes belong to a recording")
        if coming is None:
            if boxes.frames and not boxes.has_ids and threshold is not None:
                link_boxes(boxes, frame.shape, float(feed.clip.rate), threshold)
            coming = boxes.by_frame(*frame.shape[::-1])
        if wanted < count - 1:
            wanted, found = next(coming, (-1, []))
        yield frame, found if wanted == count - 1 else []
        if count >= boxes.frames:
            return
    raise boxes.past_the_end(feed.source.name, count)


class TrackColors:
    """Takes a video's boxes frame by frame. `colors[sighting]` is its track's word so far.

    With `guessed`, a box that is clear about another word keeps that.
    """

    def __init__(
        self,
        lexicon: Lexicon,
        tracks: int,
        threads: int | None,
        light: Light | None = None,
        guessed: bool = False,
    ) -> None:
        self._guessed = guessed
        self._lexicon, self._threads, self._light = lexicon, threads, light
        self._numbers = {term: number for number, term in enumerate(lexicon.terms)}
        self._names = (None, *lexicon.terms)
        self._votes: dict[int, _core.ColorVote] = {}
        self._terms = np.zeros(tracks, np.uint8).data  # Each is its place in `_names`.
        self._confidences = np.zeros(tracks, np.float32).data

    def add(self, frame: Frame, found: list[Sighting]) -> None:
        """Look at those of a frame's boxes whose turn it is."""
        if not found:
            return
        phase = 0 if self._guessed else found[0].frame * _GOLDEN % 1
        chosen = [s for s in found if phase * s.length < _LOOKS or not self._terms[s.track]]
        if chosen:
            # As integers, a sliver in the corner cannot be taken for fractions of the picture.
            boxes = np.array([(s.x0, s.y0, s.x1, s.y1) for s in chosen]).round().astype(np.int64)
            regions = self._lexicon.describe(frame, boxes, light=self._light, threads=self._threads)
            height, width = frame.shape
            for s, region in zip(chosen, regions, strict=True):
                if region.term is not None:
                    size = min(s.x1, width) - max(s.x0, 0), min(s.y1, height) - max(s.y0, 0)
                    self._count(s, self._numbers[region.term], region.confidence, size)
        for s in found:
            if s.frame == s.last_frame:
                self._votes.pop(s.track, None)

    def _count(self, s: Sighting, term: int, confidence: float, size: tuple[float, float]) -> None:
        if self._guessed and confidence >= _CLEAR:
            self._set(s.alone, term, confidence)
        if s.length > 1:
            if s.track not in self._votes:
                self._votes[s.track] = _core.ColorVote()
            term, confidence = self._votes[s.track].add(term, confidence, *size)
        if term < len(self._numbers):
            self._set(s.track, term, confidence)

    def _set(self, track: int, term: int, confidence: float) -> None:
        self._terms[track], self._confidences[track] = term + 1, confidence  # type: ignore[call-overload]

    def __getitem__(self, sighting: Sighting) -> tuple[str | None, float]:
        track = sighting.alone if self._guessed and self._terms[sighting.alone] else sighting.track
        return self._names[self._terms[track]], self._confidences[track]
