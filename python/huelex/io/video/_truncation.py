"""Telling whether all of a video file is there.

FFmpeg ends most cut files without an error, and durations alone cannot settle it: sound may outlast
the picture, and an edit list may hide frames. So the file's size is compared with what FFmpeg
reports of its headers and packets. Only for MP4 and Matroska, where it reports nothing, are the
top-level lengths read here.
"""

import io
import struct
from collections import deque
from typing import Any, BinaryIO

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from huelex._typing import StrPath
from huelex.io._files import open_file

_EBML = b"\x1a\x45\xdf\xa3"
_SEGMENT = b"\x18\x53\x80\x67"
_TRANSPORT_PACKET_BYTES = (188, 192, 204)
_UNKNOWN_FRAMES = 2**30  # An AVI that was written to a pipe announces this many.
# In these formats nothing follows the last packet, so more than its framing is part of another.
_MAX_FRAMING_BYTES = {"ogg": 64, "yuv4mpegpipe": 80}


class Progress:
    """How far the packets of a file have come."""

    def __init__(self, path: StrPath, container: InputContainer, stream: VideoStream) -> None:
        self._path, self._container, self._stream = path, container, stream
        self._format, self._size = container.format.name, container.size or 0
        self._last: dict[int, av.Packet[Any]] = {}
        self._positions = deque([0], maxlen=2)  # The furthest two.
        self._end = 0  # Of the packets' data in the file.
        self.promised = (container.duration or 0) / av.time_base

    def add(self, packet: "av.Packet[Any]") -> None:
        """Take note of a packet of any stream."""
        self._last[packet.stream_index] = packet
        if packet.pos is not None and packet.pos > self._positions[-1]:
            self._positions.append(packet.pos)
        if self._format == "ogg":  # A position is that of the page. Framing takes up to 1/64.
            self._end = max(self._end, packet.pos or 0) + packet.size + 1 + packet.size // 64
        elif packet.stream is self._stream:
            self._end = (packet.pos or 0) + packet.size

    def ends_inside_a_frame(self) -> bool:
        """Tell whether a file stops within its last frame, where FFmpeg does not flag that."""
        if self._format == "mjpeg" and self._last:
            data = bytes(self._last[self._stream.index])
            return data.rfind(b"\xff\xd9") < data.rfind(b"\xff\xda")  # A scan without an end.
        if self._format == "dv":  # FFmpeg fills a short frame up from the one before.
            return self._end > self._size
        if self._format != "mpegts":
            return False
        # Its packets have one size. What is left over after them is a cut one, or padding.
        earlier, latest = self._positions[0], self._positions[-1]
        size = next((n for n in _TRANSPORT_PACKET_BYTES if (latest - earlier) % n == 0), 188)
        tail = _tail(self._path, (self._size - latest) % size)
        return bool(tail.strip(b"\0") and tail.strip(b"\xff"))

    def is_cut(self, frame_seconds: float) -> bool:
        """Tell, after the last packet, whether the file is cut short."""
        stream, index = self._stream, self._stream.index_entries
        ends = (((p.pts or 0) + (p.duration or 0)) * p.time_base for p in self._last.values())
        missing = (self.promised - float(max(ends, default=0))) / frame_seconds
        if self._format in ("dv", "mjpeg", "mpegts"):
            return self.ends_inside_a_frame()
        if self._format == "avi" and (stream.duration or 0) < stream.frames < _UNKNOWN_FRAMES:
            return True  # FFmpeg shortens the duration of a file that is smaller than it says.
        if self._format == "flv" and missing > 0.5:
            stated = self._container.metadata.get("filesize", "")
            if stated.isdecimal() and int(stated) > self._size:
                return True
        return (
            any(packet.is_corrupt for packet in self._last.values())
            or self._ends_in_part_of_a_packet()
            or (len(index) > 0 and index[-1].pos + index[-1].size > self._size)
            or is_shorter_than_stated(self._path)
            or (missing > 2 and not any(_tail(self._path, 256)))  # An unfinished download.
        )

    def _ends_in_part_of_a_packet(self) -> bool:
        left = self._size - self._end - _MAX_FRAMING_BYTES.get(self._format, self._size)
        # Theora writes a repeated frame as a zero byte of framing, and FFmpeg passes over those.
        if left > 0 and self._stream.codec_context.name == "theora":
            return left > 255 and any(_tail(self._path, 1))
        return left > 0


def is_shorter_than_stated(path: StrPath) -> bool:
    """Tell whether an MP4, QuickTime or Matroska file is shorter than its own structure says."""
    with open_file(path) as file:
        size = file.seek(0, io.SEEK_END)
        file.seek(0)
        head = file.read(1024)
        if head.startswith(_EBML):
            return matroska_end(head) > size
        if head[4:8] in (b"ftyp", b"moov", b"mdat", b"wide", b"free"):
            return _boxes_end(file) > size
    return False


def _tail(path: StrPath, count: int) -> bytes:
    with open_file(path) as file:
        file.seek(max(0, file.seek(0, io.SEEK_END) - count))
        return file.read()


def matroska_end(head: bytes) -> int:
    """Return the length that the start of a Matroska file states, or 0."""
    start = head.find(_SEGMENT) + len(_SEGMENT)
    if not len(_SEGMENT) <= start < len(head):
        return 0
    # The first byte's leading zeros give the size's width. All ones is a live stream's "unknown".
    width = 9 - head[start].bit_length()
    ones = (1 << 7 * width) - 1
    length = int.from_bytes(head[start : start + width]) & ones
    return 0 if length == ones else start + width + length


def _boxes_end(file: BinaryIO) -> int:
    position = end = 0
    while file.seek(position) == position and len(header := file.read(16)) >= 8:
        length, kind = struct.unpack(">I4s", header[:8])
        if length == 1:
            length = int.from_bytes(header[8:])
        if not 8 <= length < 2**48:
            break
        position += length
        if kind in (b"mdat", b"moov", b"moof"):  # Phones append data that is no box at all.
            end = position
    return end
