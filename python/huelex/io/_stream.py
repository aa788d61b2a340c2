"""Streams: network cameras, files over HTTP, and standard input.

The caller's thread connects. Another thread then decodes, and connects again when a live stream is
lost, so that the caller only ever waits for a frame, which Ctrl-C can interrupt.
"""

import logging
import math
import os
import threading
import time
import weakref
from collections.abc import Callable, Generator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from fractions import Fraction
from typing import TYPE_CHECKING

from huelex.color import Frame
from huelex.io._address import RECONNECT_SECONDS, TIMEOUT_SECONDS, Address, parse_address
from huelex.io._clip import Clip, DamagedVideoError, Matrix, check_video_options
from huelex.io._connections import ByteStream, Connection, HttpStream, StandardInput
from huelex.io._files import HEAD_BYTES, open_held
from huelex.io._formats import picture_format
from huelex.io._latest_frame import LatestFrame
from huelex.io._rtsp import RtspRelay

if TYPE_CHECKING:
    from huelex.io.video import Reception

_FIRST_WAIT_SECONDS, _MAX_WAIT_SECONDS = 0.25, 8.0
_MAX_TIMEOUT_SECONDS = 1e6

_log = logging.getLogger("huelex")


@dataclass(kw_only=True)
class StreamClip(Clip):
    """The frames of a stream.

    Attributes
    ----------
    live : bool
        Whether each step gives the newest frame, and not the next one.
    endless : bool
        Whether nothing says where it will end.
    stop : threading.Event
        Setting it ends the frames, from any thread.
    """

    live: bool
    endless: bool
    stop: threading.Event
    _latest: LatestFrame = field(repr=False)
    _release: Callable[[], object] = field(repr=False)

    @property
    def dropped(self) -> int:
        """How many frames a newer one replaced."""
        return self._latest.dropped

    @property
    def arrived(self) -> float:
        """When the last frame was decoded, by `time.perf_counter`."""
        return self._latest.arrived

    def close(self) -> None:
        """Hang up."""
        self._release()


def open_stream(
    address: str | Address,
    *,
    live: bool | None = None,
    timeout: float = TIMEOUT_SECONDS,
    reconnect: float = RECONNECT_SECONDS,
    matrix: Matrix | None = None,
    full_range: bool | None = None,
    threads: int | None = None,
) -> StreamClip:
    """Iterate over the frames of a network camera, a file over HTTP, or standard input.

    The frames are as from `read_video`. The call returns when the first has come. No other address
    is opened, whether a redirect or a playlist names it, and no message shows the password.

    Parameters
    ----------
    address : str
        ``rtsp://``, ``http://`` or ``https://``, perhaps with ``user:password@``; or "-".
    live : bool, optional
        A live stream gives its newest frame, and reconnects. Any other gives every frame, once.
        By default, cameras that send RTSP or Motion JPEG are live.
    timeout : float
        The seconds for which a server may be silent.
    reconnect : float
        The seconds for which to try to get a live stream back. It may be 0 or ``math.inf``.
    matrix, full_range, threads
        As for `read_video`.

    Returns
    -------
    iterator of Frame
        With `live`, `dropped`, `rate` and `close()`. A `with` block closes it.

    Raises
    ------
    OSError
        If the server cannot be reached or refuses, or a live stream is lost for good.
    DamagedVideoError
        After the good frames, if a stream that is not live is cut short or damaged.
    ValueError
        If the address is not valid, or what it gives is no video.
    """
    if not isinstance(address, Address):
        if not isinstance(address, str):
            raise TypeError(f"open_stream takes an address as text, not {type(address).__name__}")
        address = parse_address(address)
    check_video_options(matrix, threads)
    if not 0 < timeout <= _MAX_TIMEOUT_SECONDS:
        raise ValueError(f"timeout must be above 0 and at most a million seconds, not {timeout}")
    if not reconnect >= 0:
        raise ValueError(f"reconnect must be 0 seconds or more, not {reconnect}")

    from huelex.io.video import Reception

    def receive(connection: Connection) -> Reception:
        return Reception(connection, live, matrix, full_range, threads)

    receiver = _Receiver(address, timeout, reconnect, receive)
    with ExitStack() as stack:
        stack.callback(receiver.close)
        try:
            clip = receiver.start()
        except (OSError, ValueError) as error:
            if isinstance(error, DamagedVideoError) or str(address) in str(error):
                raise
            kind = type(error) if isinstance(error, OSError) else ValueError
            raise kind(f"cannot open {address}: {error}") from None
        stack.pop_all()
    return clip


class _Receiver:
    """Holds the connection and the thread. The clip is held only by its user, and closes them."""

    def __init__(
        self,
        address: Address,
        timeout: float,
        reconnect: float,
        receive: Callable[[Connection], "Reception"],
    ) -> None:
        self._address, self._timeout, self._patience = address, timeout, reconnect
        self._receive, self._process = receive, os.getpid()
        self._stop, self._stack = threading.Event(), ExitStack()
        self._connection: Connection | None = None
        self._first: Reception | None = None

    def start(self) -> StreamClip:
        """Connect, and wait for the first frame."""
        connection = self._connect()
        source = _picture(connection) or Clip(self._frames(connection))
        latest = LatestFrame(source, paced=False, stop=self._stop, keep_all=self._keeps_all)
        self._stack.enter_context(latest).wait()
        frames = (frame for frame, _ in latest)
        clip = StreamClip(
            frames, live=False, endless=False, stop=self._stop, _latest=latest, _release=self.close
        )
        if (first := self._first) is None:
            clip.still, clip.count = True, 1
        else:
            clip.live, clip.endless = first.live, first.endless
            clip.rate, clip.count, clip.origin = first.rate, first.count, first.origin
            clip.time_base = Fraction(1, 1000) if first.live else first.time_base
            clip.assumptions, clip.duration = first.assumptions, first.duration
        weakref.finalize(clip, self.close)
        return clip

    def close(self) -> None:
        """End the thread and the connection."""
        if self._process == os.getpid():  # A forked child shares its parent's sockets.
            self._stop.set()
            if self._connection is not None:
                self._connection.close()
            self._stack.close()

    def _keeps_all(self) -> bool:
        return self._first is None or not self._first.live

    def _connect(self) -> Connection:
        address = self._address
        if address.fault:
            raise ValueError(address.fault)
        kind = {"": StandardInput, "rtsp": RtspRelay}.get(address.scheme, HttpStream)
        connection: Connection = kind(address, self._timeout)
        self._connection = connection
        if self._stop.is_set():
            connection.close()
        return connection

    def _frames(self, first: Connection) -> Generator[Frame, None, None]:
        """Yield the frames of each connection in turn, on one clock that runs through the gaps."""
        started = lost = None
        last, wait = -math.inf, 0.0
        while not self._stop.is_set():
            try:
                with closing(first if self._first is None else self._connect()) as connection:
                    reception = self._receive(connection)
                    self._first = self._first or reception
                    if not (self._first.live or reception.live):
                        return (yield from reception.frames())
                    offset = None
                    for frame in reception.frames():
                        started = time.monotonic() if started is None else started
                        now, own = time.monotonic() - started, frame.time or 0.0
                        offset = now - own if offset is None else offset
                        last = max(own + offset if reception.timed else now, last + 1e-3, 0.0)
                        frame.time, lost = last, None
                        yield frame
                    return
            except (OSError, ValueError) as error:
                if started is None or self._stop.is_set() or not self._address.scheme:
                    raise
                again = self._patience > 0 and not isinstance(error, PermissionError)
                if lost is None:
                    lost, wait = time.monotonic(), _FIRST_WAIT_SECONDS
                    if again:
                        _log.warning("Lost %s: %s. Reconnecting.", self._address, error)
                left = lost + self._patience - time.monotonic()
                if not again or left <= 0:
                    tried = f", and could not reconnect in {self._patience:g} s" * again
                    raise ConnectionError(f"lost {self._address}{tried}: {error}") from None
            self._stop.wait(min(wait, left))
            wait = min(2 * wait, _MAX_WAIT_SECONDS)


def _picture(connection: Connection) -> Clip | None:
    """Read the stream as one picture, such as a camera's snapshot, if that is what it holds."""
    from huelex.io.video import is_jpeg_series

    if not isinstance(connection, ByteStream) or connection.live:
        return None
    if picture_format(connection.peek(HEAD_BYTES)) is None or is_jpeg_series(connection):
        return None
    from huelex.io.image import open_as_clip  # Video alone never loads Pillow.

    held = open_held(connection)  # type: ignore[arg-type]
    connection.close()
    if connection.failure:
        raise connection.failure
    held.seek(0)
    if not (clip := open_as_clip(held, str(connection.address))).still:
        raise ValueError("it is an animated picture, which is read only from a file")
    return clip
