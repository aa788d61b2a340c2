"""What a job reads: a file, a camera or a stream, opened as a feed of frames."""

# Making a Path for each file shows beside the decoding of a small picture.
# ruff: noqa: PTH118

import os
import signal
import threading
import time
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple, Self

from huelex._progress import progress_bar
from huelex._typing import StrPath
from huelex.color import Frame
from huelex.io import (
    Address,
    Clip,
    LatestFrame,
    camera_index,
    hide_passwords,
    is_address,
    on_termination,
    parse_address,
    read_camera,
    read_video,
    walk,
)
from huelex.jobs._options import RunOptions

if TYPE_CHECKING:
    from huelex.io import StreamClip

Pace = Literal["inline", "ahead", "realtime"]
"""A video is decoded as it is asked for, on another thread, or as a camera would send it."""

_FRAMES_AHEAD = 2
_THINNED_AHEAD = 8  # Its work comes in bursts, between frames that it passes over.


class Source(NamedTuple):
    """`name` stands in results and messages, and holds no password.

    `location` is a file's path, a camera's number or a stream's address.
    """

    name: str
    location: str | int | Address

    @property
    def is_stream(self) -> bool:
        """Whether it is a camera, an address or standard input: only this process can read it."""
        return not isinstance(self.location, str)


def as_source(source: StrPath) -> Source:
    """Read "camera:N" as a camera, an address or "-" as a stream, and anything else as a path.

    This is for what the user typed. A name from a file or folder must never become an address.
    """
    if is_address(source):
        address = parse_address(source)
        return Source(address.name, address)
    camera = camera_index(source)
    return Source(os.fspath(source), os.fspath(source) if camera is None else camera)


def find_sources(paths: StrPath | Iterable[StrPath]) -> list[Source]:
    """List `paths` once each, with the pictures and videos under each folder in its place.

    Locations are absolute, so that a worker in another folder finds them.
    """
    found: dict[str | Source, None] = {}
    for path in [paths] if isinstance(paths, str | os.PathLike) else paths:
        if is_address(path):
            found[as_source(path)] = None
            continue
        try:
            found.update(dict.fromkeys(walk(path, videos=True)))
        except OSError:  # A file, or something whose row will say what is wrong with it.
            if not os.path.lexists(path) and camera_index(path) is not None:
                found[as_source(path)] = None
                continue
            name = str(Path(path))
            mistaken = is_address(name) and not Path(name).exists()  # It was made a Path.
            found[hide_passwords(name) if mistaken else name] = None
    folder = str(Path.cwd())
    return [Source(n, os.path.join(folder, n)) if isinstance(n, str) else n for n in found]


def files_of(sources: Iterable[Source]) -> Iterator[str]:
    """Yield the paths of those sources that are files. Standard input may be one."""
    for source in sources:
        if isinstance(source.location, str):
            yield source.location
        elif source.name == "-":
            yield "/dev/stdin"


class Feed:
    """An open source. Iterate over its frames once, in a `with` block. It draws their progress bar.

    A camera, a live stream, or a video at the pace "realtime", is live: the newest frame is taken,
    and older ones are dropped. There, and in any stream with no known end, a first Ctrl-C ends the
    frames instead of the program. So does SIGTERM, which takes effect when the block has ended.

    Attributes
    ----------
    clip : Clip
        What is known of the source's timing and sound.
    threads : int or None
        The most threads that the work on a frame may use.
    arrived : float
        When the last frame came, by `time.perf_counter`.
    """

    def __init__(self, source: Source, options: RunOptions, pace: Pace) -> None:
        self.source, self.threads, self.arrived = source, options.threads, 0.0
        self.clip: Clip
        self._stream: StreamClip | None = None
        if isinstance(source.location, int):
            self.clip = read_camera(source.location)
        elif isinstance(source.location, Address):
            from huelex.io import open_stream

            self.clip = self._stream = open_stream(
                source.location,
                live=options.live,
                timeout=options.timeout,
                reconnect=options.reconnect,
                matrix=options.matrix,
                full_range=options.full_range,
                threads=options.threads,
            )
            if self._stream.live or pace == "ahead":  # It has a thread of its own.
                pace = "inline"
        else:
            self.clip = read_video(
                source.location,
                matrix=options.matrix,
                full_range=options.full_range,
                threads=options.threads,
            )
        self._camera = isinstance(source.location, int)
        self._pace = "realtime" if self._camera else "inline" if self.clip.still else pace
        self._latest: LatestFrame | None = None
        self._stop: threading.Event | None = None
        self._stack = ExitStack()
        self._thinned = False
        self._progress = options.progress and not self.clip.still

    def __enter__(self) -> Self:
        stream = self._stream
        if self._pace == "realtime" or (stream and stream.endless):
            self._stop = stream.stop if stream else threading.Event()
            self._stack.enter_context(_stop_on_signal(self._stop))
        return self

    def __exit__(self, *_: object) -> None:
        if self._stream is not None:
            self._stream.close()  # First, since leaving the block may end the program.
        self._stack.close()
        if self._latest is None:  # Otherwise its thread closes the clip.
            self.clip.close()

    @property
    def dropped(self) -> int | None:
        """How many frames a newer one replaced. None unless the feed is live."""
        if self._stream is not None and self._stream.live:
            return self._stream.dropped
        return None if self._latest is None else self._latest.dropped

    @property
    def stopped(self) -> bool:
        """Whether the user ended a live feed."""
        return self._stop is not None and self._stop.is_set()

    def thin(self, step: float) -> None:
        """Say, before iterating, that one frame in each `step` seconds is enough."""
        if self.clip.thin is not None:
            self.clip.thin(step)
        self._thinned = True

    def __iter__(self) -> Iterator[Frame]:
        if not self._progress:  # Even a hidden bar shows beside the decoding of a small picture.
            yield from self._frames()
            return
        bar = self._stack.enter_context(progress_bar(True, "frame", total=self.clip.count))
        for frame in self._frames():
            yield frame
            bar.update(
                round((frame.time or 0) * self.clip.rate) + 1 - bar.n if self._thinned else 1
            )

    def _frames(self) -> Iterator[Frame]:
        if self._pace == "realtime":
            latest = LatestFrame(self.clip, paced=not self._camera, stop=self._stop)
            self._latest = self._stack.enter_context(latest)
            for frame, self.arrived in latest:
                yield frame
            return
        for frame in self._read_ahead() if self._pace == "ahead" else self.clip:
            live = self._stream if self._stream and self._stream.live else None
            self.arrived = live.arrived if live else time.perf_counter()
            yield frame

    def _read_ahead(self) -> Iterator[Frame]:
        decoder = self._stack.enter_context(ThreadPoolExecutor(1, "huelex-decoder"))
        # A pool does not wait for a thread whose start Ctrl-C cut short, so that gets no frame.
        decoder.submit(int).result()
        ahead = _THINNED_AHEAD if self._thinned else _FRAMES_AHEAD
        coming = deque(decoder.submit(next, self.clip, None) for _ in range(ahead))
        while (frame := coming.popleft().result()) is not None:
            coming.append(decoder.submit(next, self.clip, None))
            yield frame


@contextmanager
def _stop_on_signal(stop: threading.Event) -> Iterator[None]:
    """Turn a signal into an event, so that a recording ends between two frames."""
    postponed = list[int]()
    if threading.current_thread() is not threading.main_thread():
        yield
        return

    def interrupt(*_: object) -> None:
        stop.set()
        signal.signal(signal.SIGINT, previous)

    def terminate(number: int) -> None:
        stop.set()
        postponed.append(number)

    previous = signal.signal(signal.SIGINT, interrupt)
    try:
        with on_termination(terminate):
            yield
    finally:
        signal.signal(signal.SIGINT, previous)
        if postponed:
            signal.raise_signal(postponed[0])
