"""Giving each frame its time."""

from collections import deque
from typing import Any

import av
from av import VideoFrame
from av.video.frame import PictureType
from av.video.stream import VideoStream

from huelex.io.video._containers import as_fraction

_MAX_PENDING = 1024  # Far more packets than a decoder holds, with all its threads.


class Clock:
    """Times that rise from zero, through missing stamps and clocks that restart.

    Files copied from AVI or from a bare stream stamp their packets in the order of decoding, but
    B-frames are shown in another order. So while the packets' stamps only rise, each frame takes
    the earliest stamp that is left, and not its own. AVI itself has no such stamps, and shows a
    frame when the decoder gives it out.

    Attributes
    ----------
    time : float
        Of the latest frame, in seconds from the first.
    start : float
        Of the first frame, on the file's own clock.
    """

    def __init__(self, step: float) -> None:
        self.time = self.start = 0.0
        self._step, self._following, self._offset = step, 0.0, 0.0
        self._started = self._sought = False

    def follow(self, stream: VideoStream) -> None:
        """Take the stamps of `stream` from here on."""
        unit = as_fraction(stream.time_base) or 1
        self._top, self._bottom = unit.numerator, unit.denominator
        self._by_arrival = stream.container.format.name == "avi"
        self._first: int | None = None  # The stamp since which the file's clock has run evenly.
        self._pending: deque[int] = deque(maxlen=_MAX_PENDING)
        self._latest: int | None = None
        self._rising = True

    @property
    def reordered(self) -> bool:
        """Whether the stamps have shown that they are those of display, and so need no others."""
        return not (self._rising or self._by_arrival)

    def seek(self) -> None:
        """Count the next stamp from `start`, whatever came before it."""
        self._sought = True

    def send(self, packet: "av.Packet[Any]") -> None:
        """Take note of a packet on its way to the decoder."""
        if self._rising and (stamp := packet.pts) is not None:
            self._rising = self._latest is None or stamp > self._latest
            self._latest = stamp
            if not packet.is_discard:  # An edit list hides its frame.
                self._pending.append(stamp)

    def stamp(self, frame: VideoFrame) -> int | None:
        """Return the stamp of a frame from the decoder, whether or not it will be used."""
        if self._by_arrival:
            return frame.dts
        stamp, pending = frame.pts, self._pending
        if stamp is None or not self._rising:
            return stamp
        # Only a B-frame overtakes others, so what is older than another frame gave no frame.
        while frame.pict_type != PictureType.B and pending and pending[0] < stamp:
            pending.popleft()
        return pending.popleft() if pending else stamp

    def advance(self, stamp: int | None) -> float:
        """Return the time of the next frame that is used."""
        time = self._following
        if stamp is not None:
            if not (self._started or self._by_arrival):
                self.start, self._started = self._seconds(stamp) - time, True
            if self._sought:
                self.time = time = max(0.0, self._seconds(stamp) - self.start)
                self._first, self._sought = None, False
            if self._first is None or self._offset + self._seconds(stamp - self._first) < self.time:
                self._first, self._offset = stamp, time
            time = self._offset + self._seconds(stamp - self._first)
        self.time, self._following = time, time + self._step
        return time

    def _seconds(self, ticks: int) -> float:
        return ticks * self._top / self._bottom
