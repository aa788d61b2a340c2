"""From the objects of each frame to their visits: each stay in view, in one state."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from huelex.color import Box, Frame
from huelex.jobs._objects import Scenes, Seen
from huelex.recognition.detection import LASTING_STATE_LABEL

_GONE_SECONDS = 3.0  # A tracker has forgotten it by then.


@dataclass
class Visit:
    """`seen` is its latest sighting, and `view` the frame and box in which it is largest."""

    seen: Seen
    start: float
    end: float = 0.0
    view: tuple[Frame, Box] | None = None
    _best: float = -1.0
    _labels: dict[str | None, float] = field(default_factory=lambda: defaultdict(float))

    @property
    def label(self) -> str | None:
        """The vote of its frames, by size."""
        return max(self._labels, key=self._labels.__getitem__)

    def add(self, seen: Seen, frame: Frame, keep_view: bool) -> None:
        # A light that can no longer be read stays as it was.
        if seen.state or not self.seen.state or seen.label == LASTING_STATE_LABEL:
            self.seen = seen
        self.end = frame.time or 0.0
        (height, width), (x0, y0, x1, y1) = frame.shape, seen.box
        area = max(min(x1, width) - max(x0, 0), 0) * max(min(y1, height) - max(y0, 0), 0)
        self._labels[seen.label] += area**0.5
        if keep_view:
            cut = min(x0, y0, width - x1, height - y1) < 2  # by the edge of the frame
            if (worth := area / 4 if cut else area) > self._best:
                self.view, self._best = (frame, seen.box), worth

    def is_ended_by(self, seen: Seen) -> bool:
        """Whether its state has changed. A sign's meaning is only ever corrected."""
        states = {self.seen.state, seen.state}
        return len(states - {None}) == 2 and seen.label != LASTING_STATE_LABEL

    def is_over(self, time: float) -> bool:
        return time - self.end > _GONE_SECONDS if self.seen.last is None else self.seen.last


def visits(scenes: Scenes, keep_views: bool) -> Iterator[Visit]:
    """Yield each visit when it is over. What cuts the video short is raised after the last."""
    present: dict[int | str, Visit] = {}
    failure = None
    try:
        for frame, objects in scenes:
            time = frame.time or 0.0
            for seen in objects:
                if seen.id not in present:
                    present[seen.id] = Visit(seen, time if seen.since is None else seen.since)
                elif present[seen.id].is_ended_by(seen):
                    yield present[seen.id]
                    present[seen.id] = Visit(seen, time)
                present[seen.id].add(seen, frame, keep_views)
            for key in [key for key, visit in present.items() if visit.is_over(time)]:
                yield present.pop(key)
    except (ValueError, OSError) as error:
        failure = error
    yield from present.values()
    if failure is not None:
        raise failure
