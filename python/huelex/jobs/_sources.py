"""What a job reads: a file or a camera, opened as a feed of frames."""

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
from typing import Literal, NamedTuple, Self

from huelex._typing import StrPath
from huelex.color import Frame
from huelex.io import LatestFrame, camera_index, on_termination, read_camera, read_video, walk
from huelex.jobs._options import RunOptions

Pace = Literal["inline", "ahead", "realtime"]
"""A video is decoded as it is asked for, on another thread, or as a camera would send it."""

_FRAMES_AHEAD = 2


class Source(NamedTuple):
    """`name` stands in results and messages. `location` is a file's path or a camera's number."""

    name: str
    location: str | int


def as_source(source: StrPath) -> Source:
    """Read "camera:N" as a camera, and anything else as a path."""
    camera = camera_index(source)
    return Source(os.fspath(source), os.fspath(source) if camera is None else camera)


def find_sources(paths: StrPath | Iterable[StrPath]) -> list[Source]:
    """List `paths` once each, with the pictures and videos under each folder in its place.

    Locations are absolute, so that a worker in another folder finds them.
    """
    found: dict[str, None] = {}
    for path in [paths] if isinstance(paths, str | os.PathLike) else paths:
        try:
            found.update(dict.fromkeys(walk(path, videos=True)))
        except OSError:  # A file, or something whose row will say what is wrong with it.
            found[str(Path(path))] = None
    folder = str(Path.cwd())
    return [Source(name, os.path.join(folder, name)) for name in found]


def files_of(sources: Iterable[Source]) -> Iterator[str]:
    """Yield the paths of those sources that are files."""
    return (source.location for source in sources if isinstance(source.location, str))


class Feed:
    """An open source. Iterate over its frames once, in a `with` block.

    A camera, or a video at the pace "realtime", is live: the newest frame is taken, older ones
    are dropped, and a first Ctrl-C ends the frames instead of the program. So does SIGTERM, which
    takes effect when the block has ended.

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
        if isinstance(source.location, int):
            self.clip = read_camera(source.location)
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

    def __enter__(self) -> Self:
        if self._pace == "realtime":
            self._stop = self._stack.enter_context(_stop_on_signal())
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()
        if self._latest is None:  # Otherwise its thread closes the clip.
            self.clip.close()

    @property
    def dropped(self) -> int | None:
        """How many frames a newer one replaced. None unless the feed is live."""
        return None if self._latest is None else self._latest.dropped

    @property
    def stopped(self) -> bool:
        """Whether the user ended a live feed."""
        return self._stop is not None and self._stop.is_set()

    def __iter__(self) -> Iterator[Frame]:
        if self._pace == "realtime":
            latest = LatestFrame(self.clip, paced=not self._camera, stop=self._stop)
            self._latest = self._stack.enter_context(latest)
            for frame, self.arrived in latest:
                yield frame
            return
        for frame in self._read_ahead() if self._pace == "ahead" else self.clip:
            self.arrived = time.perf_counter()
            yield frame

    def _read_ahead(self) -> Iterator[Frame]:
        decoder = self._stack.enter_context(ThreadPoolExecutor(1, "huelex-decoder"))
        coming = deque(decoder.submit(next, self.clip, None) for _ in range(_FRAMES_AHEAD))
        while (frame := coming.popleft().result()) is not None:
            coming.append(decoder.submit(next, self.clip, None))
            yield frame


@contextmanager
def _stop_on_signal() -> Iterator[threading.Event]:
    """Turn a signal into an event, so that a recording ends between two frames."""
    stop, postponed = threading.Event(), list[int]()
    if threading.current_thread() is not threading.main_thread():
        yield stop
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
            yield stop
    finally:
        signal.signal(signal.SIGINT, previous)
        if postponed:
            signal.raise_signal(postponed[0])
