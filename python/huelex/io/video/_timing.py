"""Giving each frame its time."""

from av import VideoFrame
from av.video.stream import VideoStream

from huelex.io.video._containers import as_fraction


class Clock:
    """Times that rise from zero, through missing stamps and clocks that restart.

    Attributes
    ----------
    time : float
        Of the latest frame, in seconds from the first.
    start : float
        Of the first frame, on the file's own clock.
    """

    def __init__(self, stream: VideoStream, step: float) -> None:
        self.time = self.start = 0.0
        unit = as_fraction(stream.time_base) or 1
        self._top, self._bottom, self._step = unit.numerator, unit.denominator, step
        # AVI stores no presentation times; FFmpeg's guesses are out of order around B-frames.
        self._by_arrival = stream.container.format.name == "avi"
        self._first: int | None = None  # The stamp since which the file's clock has run evenly.
        self._offset = self._following = 0.0

    def advance(self, frame: VideoFrame) -> float:
        """Return the time of the next frame."""
        stamp = frame.dts if self._by_arrival else frame.pts
        time = self._following
        if stamp is not None:
            if self._first is None and not self._by_arrival:
                self.start = self._seconds(stamp) - time
            if self._first is None or self._offset + self._seconds(stamp - self._first) < self.time:
                self._first, self._offset = stamp, time
            time = self._offset + self._seconds(stamp - self._first)
        self.time, self._following = time, time + self._step
        return time

    def _seconds(self, ticks: int) -> float:
        return ticks * self._top / self._bottom
