"""Choosing the frames that a search can do without, so that they need not be decoded.

Time is cut into steps. The first packet of each step is always decoded, and the others only if
another frame refers to them. Packets come with such frames first, so that is usually no extra work.

Only H.264 is thinned. HEVC also calls a frame "non-reference" if just a higher temporal layer uses
it, and an interlaced frame may lie in two packets.
"""

from collections import deque
from typing import Any

import av
from av import VideoFrame
from av.video.codeccontext import VideoCodecContext

_REMEMBERED = 64  # More frames than a decoder reorders and holds in its threads.


class Thinner:
    """Sets a decoder's `skip_frame` for each packet. `left_out` counts the frames not decoded."""

    def __init__(self, codec: VideoCodecContext, step_ticks: int) -> None:
        self._codec, self._step = codec, max(step_ticks, 1)
        self._safe, self.left_out = codec.name == "h264", 0
        self._steps: deque[int] = deque(maxlen=_REMEMBERED)
        self._spared: deque[int] = deque(maxlen=_REMEMBERED)

    def send(self, packet: "av.Packet[Any]", timed: bool) -> None:
        """Come before each packet is decoded. It is `timed` if its stamp is its frame's."""
        spare = False
        if self._safe and packet.pts is not None and not packet.is_discard:
            if (step := packet.pts // self._step) not in self._steps:
                self._steps.append(step)
            elif timed:
                spare, self.left_out = True, self.left_out + 1
                self._spared.append(packet.pts)
        self._codec.skip_frame = "NONREF" if spare else "DEFAULT"

    def receive(self, frame: VideoFrame) -> None:
        """Take note of a frame from the decoder."""
        self._safe &= not frame.interlaced_frame
        self.left_out -= frame.pts in self._spared
