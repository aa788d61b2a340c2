"""Decoding the video that comes over one connection."""

import io
import math
import re
import shutil
import tempfile
import time
from collections.abc import Generator, Iterator
from contextlib import ExitStack
from fractions import Fraction
from typing import Any, BinaryIO, cast

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from huelex.color import Frame
from huelex.io._clip import DamagedVideoError, Matrix, Origin
from huelex.io._connections import ByteStream, Connection, plain_error, status_error
from huelex.io._files import HEAD_BYTES
from huelex.io._formats import is_motion_jpeg
from huelex.io._rtsp import RtspRelay
from huelex.io.video._containers import FORMATS, MAX_VIDEO_PIXELS, as_fraction
from huelex.io.video._decoding import Reader, duration_of
from huelex.io.video._packets import Recording
from huelex.io.video._streams import main_stream
from huelex.io.video._tags import Overrides
from huelex.io.video._timing import Clock
from huelex.io.video._truncation import matroska_end

# FFmpeg's reader of parts gives a frame as soon as it is whole, but needs their headers in order.
_SIZED_PART = re.compile(rb"(?is)(\r?\n)*--(?=[^\xff]*image/jpeg\r?\n)[^\xff]*content-length:")
_PLAYLIST = re.compile(rb"(\xef\xbb\xbf)?\s*(#EXTM3U|v=0|ffconcat|\[playlist\]|<\?xml.*<MPD)", re.S)
_STATUSES: dict[type, int] = {
    av.HTTPUnauthorizedError: 401,
    av.HTTPForbiddenError: 403,
    av.HTTPNotFoundError: 404,
}
_MAX_HEAD_BYTES = 2**24
_LIVE_PROBE_MICROSECONDS = 500_000
_TIMEOUTS_FOR_A_FRAME = 3  # A camera may send for that long before its next key frame.
_SLACK_SECONDS = 0.25


def is_jpeg_series(stream: ByteStream) -> bool:
    """Tell whether a stream is Motion JPEG, waiting for no more of it than that takes."""
    head = stream.peek(HEAD_BYTES)
    while not is_motion_jpeg(head, "", io.BytesIO()):
        if stream.ended or len(head) > _MAX_HEAD_BYTES or not head.startswith(b"\xff\xd8\xff"):
            return False
        head = stream.peek(len(head) * 5 // 4)
    return True


class Reception:
    """The video on a connection. Errors say what is wrong with "it", and never quote FFmpeg.

    Attributes
    ----------
    live : bool
        The caller's choice, or else whether this is a camera.
    endless : bool
        Whether nothing says where it will end.
    timed : bool
        Whether its frames carry their times.
    """

    def __init__(
        self,
        connection: Connection,
        live: bool | None,
        matrix: Matrix | None,
        full_range: bool | None,
        threads: int | None,
    ) -> None:
        self._connection, name = connection, str(connection.address)
        rtsp = isinstance(connection, RtspRelay)
        self.live = (connection.live or rtsp) if live is None else live
        self._expect_a_frame()
        head = connection.peek(HEAD_BYTES) if isinstance(connection, ByteStream) else b""
        self._matroska_end = matroska_end(head[:HEAD_BYTES])
        with ExitStack() as stack:
            container = stack.enter_context(self._open(stack))
            if not container.streams.video:
                raise connection.failure or ValueError("it has no video in it")
            self._promised = max(container.duration or 0, 0) / av.time_base
            if rtsp and self._promised and live is None:  # A recording.
                self.live, connection.deadline = False, math.inf
            stream = main_stream(name, container)
            self._recording = _Incoming(connection, container, stream, threads, self.live)
            self._stack = stack.pop_all()
        self.endless = self.live or not (self._promised or connection.length)
        self.timed = container.format.name not in ("mjpeg", "mpjpeg", "h264", "hevc")
        rate = as_fraction(stream.average_rate or stream.guessed_rate)
        self.rate = rate if 0 < rate <= 1000 else Fraction(25)
        self.count = None if self.live else stream.frames or None
        self.time_base = as_fraction(stream.time_base) or 1 / self.rate
        self.duration = None if self.live else duration_of(self._recording)
        self.origin = Origin(size=connection.length or self._stated_size())
        overrides = Overrides(matrix, full_range)
        self._reader = _StreamReader(
            name, None, overrides, threads, float(1 / self.rate), self.origin
        )
        self.assumptions = self._reader.assumptions

    def frames(self) -> Generator[Frame, None, None]:
        """Yield the frames. The end of a live stream is an error, and its damage is none."""
        count, last = 0, 0.0
        recording, connection = self._recording, self._connection
        with self._stack:
            for frame in self._reader.unpacked(recording):
                count, last = count + 1, frame.time or 0.0
                self._expect_a_frame()
                yield frame
            missing = self._is_short()
        failure = connection.failure or recording.failure
        if isinstance(connection, RtspRelay) and self._promised and not missing:
            failure = None  # A server may hang up after a recording.
        if self.live and connection.address.scheme:
            raise failure or ConnectionError("the server ended the stream")
        if not count:
            raise failure or ValueError("it has no frame that can be decoded")
        if failure or missing or recording.cut:
            raise DamagedVideoError(
                f"{connection.address} is cut short: it ends at {last:.2f} s, after {count} frames"
                + f" ({failure})" * bool(failure)
            )
        if recording.damage is not None and not self.live:
            raise DamagedVideoError(
                f"{connection.address} is damaged after {recording.damage:.2f} s: "
                f"{count} frames could be read"
            )

    def _stated_size(self) -> int:
        """Return the bytes that an MP4 or Matroska file says it has at least, or else 0."""
        index = self._recording.stream.index_entries
        if self._recording.container.format.name.startswith("mov") and len(index):
            return index[-1].pos + index[-1].size
        return self._matroska_end

    def _is_short(self) -> bool:
        """Tell whether less came than the video itself announced."""
        connection, recording = self._connection, self._recording
        if isinstance(connection, ByteStream) and (size := self._stated_size()):
            return connection.ended and size > connection.received
        return self._promised - recording.reached > _SLACK_SECONDS + 2 / self.rate

    def _expect_a_frame(self) -> None:
        connection = self._connection
        if self.live and connection.address.scheme:
            connection.deadline = time.monotonic() + _TIMEOUTS_FOR_A_FRAME * connection.timeout

    def _open(self, stack: ExitStack) -> InputContainer:
        connection = self._connection
        options = {"protocol_whitelist": "none", "format_whitelist": f"{FORMATS},mpjpeg"}
        if self.live:
            options["analyzeduration"] = str(_LIVE_PROBE_MICROSECONDS)
        source: str | ByteStream | BinaryIO | None
        format: str | None
        if isinstance(connection, RtspRelay):
            source, format = connection.url(), "rtsp"
            options |= {"protocol_whitelist": "tcp", "format_whitelist": "rtsp,mpegts"}
            options |= {"rtsp_transport": "tcp", "allowed_media_types": "video+data"}
            options["timeout"] = str(round(connection.timeout * 1e6))
        else:
            assert isinstance(connection, ByteStream)
            source, format = _prepared(connection, stack)
            if format:
                options |= {"probesize": "32", "fpsprobesize": "0"}  # One JPEG tells all.
        limit = {"max_pixels": str(MAX_VIDEO_PIXELS)}
        try:
            return av.open(source, "r", format, limit, options)
        except av.FFmpegError as error:
            source = None
            failure = connection.failure or _explained(error, connection)
        raise failure  # Outside the handler: FFmpeg's error holds the password.


def _prepared(stream: ByteStream, stack: ExitStack) -> tuple[ByteStream | BinaryIO, str | None]:
    """Return what FFmpeg is to read, and its format if FFmpeg would not tell it."""
    if not (head := stream.peek(HEAD_BYTES)):
        raise stream.failure or ValueError("it is empty")
    if _PLAYLIST.match(head):
        raise ValueError("it is a playlist, and huelex opens only the address that it is given")
    if is_jpeg_series(stream):
        return stream, "mpjpeg" if _SIZED_PART.match(head) else "mjpeg"
    if not _has_index_last(stream):
        return stream, None
    file = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    shutil.copyfileobj(stream, file)
    file.seek(0)
    return file, None


def _has_index_last(stream: ByteStream) -> bool:
    """Tell whether this is an MP4 file of which nothing can be decoded before its end has come."""
    start = 0
    while start < _MAX_HEAD_BYTES:
        box = stream.peek(start + 8)[start : start + 8]
        length = int.from_bytes(box[:4])
        if box[4:] not in (b"ftyp", b"free", b"wide", b"skip", b"uuid") or length < 8:
            return box[4:] == b"mdat"
        start += length
    return True


def _explained(error: av.FFmpegError, connection: Connection) -> Exception:
    if not isinstance(connection, RtspRelay):
        return ValueError("it is not a whole picture or video that huelex can read")
    if status := _STATUSES.get(type(error)):
        return status_error(status, connection.address)
    if time.monotonic() - connection.heard >= connection.timeout:  # FFmpeg calls that bad data.
        return plain_error(TimeoutError(), connection.timeout)
    return OSError(f"it gives no video by RTSP over TCP ({error.strerror})")


class _StreamReader(Reader):
    def _stays_hidden(self) -> bool:
        return False  # A stream cannot be read twice.


class _Incoming(Recording):
    """A recording with no file behind it.

    Attributes
    ----------
    reached : float
        The seconds that the packets of all streams have covered.
    cut : bool
        Whether it ended within a frame.
    failure : OSError or None
        The timeout that ended it.
    """

    def __init__(
        self,
        connection: Connection,
        container: InputContainer,
        stream: VideoStream,
        threads: int | None,
        live: bool,
    ) -> None:
        super().__init__(str(connection.address), container, stream, threads)
        self._connection, self.reached, self.cut = connection, 0.0, False
        self.failure: OSError | None = None
        if live:
            self._codec.thread_type = "SLICE"  # Each thread for frames would hold one back.

    def _packets(self, clock: Clock) -> Iterator["av.Packet[VideoStream] | None"]:
        held: av.Packet[Any] | None = None
        try:
            for packet in self.container.demux():
                if not packet.size or packet.stream is None:
                    continue
                if packet.pts is not None:
                    end = (packet.pts + (packet.duration or 0)) * packet.time_base
                    self.reached = max(self.reached, float(end))
                if packet.stream is self.stream:
                    if held is not None:
                        yield held
                    held = own = cast("av.Packet[VideoStream]", packet)
                    if not self._connection.ended:  # Only then is it sure to be whole.
                        held = None
                        yield own
        except MemoryError:
            raise
        except av.FFmpegError as error:
            self._note_damage(clock)
            if isinstance(error, TimeoutError):
                self.failure = plain_error(error, self._connection.timeout)
        if held is not None and self._connection.failure is None:
            self.progress.add(held)
            self.cut = self.container.format.name == "mjpeg" and self.progress.ends_inside_a_frame()
            if not self.cut:
                yield held
        yield None
