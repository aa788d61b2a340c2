"""Playing a source on a thread of its own."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack

from huelex.color import Frame
from huelex.jobs import Feed, RunOptions, Source

# A target less than this many seconds ahead is reached sooner by decoding than by seeking.
_NEAR = 1.0
# Further behind than this many seconds, playing goes on from where it is, and does not race.
_MAX_LAG = 0.25


class Player:
    """Holds the current frame of a source. A video plays at its own rate, and loops.

    The first frame is read at once, so a source that cannot be opened raises here. A later failure
    pauses the player and is kept in `problem`. `changed` is called from the player's thread.
    """

    def __init__(self, source: Source, options: RunOptions, changed: Callable[[], None]) -> None:
        self.source, self._options, self._changed = source, options, changed
        self.is_file = isinstance(source.location, str)
        self.problem: str | None = None
        self._stack = ExitStack()
        self._wake = threading.Condition()
        self._target: float | None = None
        self._closing = False
        self._frames: Iterator[Frame] | None = None
        # On the main thread, a live feed would take Ctrl-C for itself.
        opened: Future[Frame] = Future()
        self._thread = threading.Thread(target=self._run, args=(opened,), daemon=True)
        self.playing = False
        self._thread.start()
        self.frame = opened.result()
        clip = self._feed.clip
        self.still, self.live = clip.still, self._feed.dropped is not None
        self.rate = float(clip.rate)
        self.duration = max(0.0, (clip.duration or 0.0) - 1 / self.rate)
        self.play(self.live)

    def play(self, playing: bool) -> None:
        with self._wake:
            self.playing = playing and not self.still
            self._wake.notify()

    def seek(self, seconds: float) -> None:
        """Go to the frame nearest this time, soon. A newer call takes the place of an older one."""
        with self._wake:
            self._target = None if self.still or self.live else seconds
            self._wake.notify()

    def close(self) -> None:
        with self._wake:
            self._closing = True
            self._wake.notify()
        self._thread.join(1)  # A stream may be stuck in a read.

    def _open(self) -> Frame:
        self._stack.close()
        self._feed = self._stack.enter_context(Feed(self.source, self._options, "inline"))
        self._frames = iter(self._feed)
        if (frame := self._next()) is None:
            raise ValueError(f"{self.source.name} has no frame")
        return frame

    def _next(self) -> Frame | None:
        # After the last frame or a failure, there are no frames until the source is opened again.
        frames, self._frames = self._frames, None
        if frames is None or (frame := next(frames, None)) is None:
            return None
        self._frames, self._time = frames, frame.time or 0.0
        return frame

    def _run(self, opened: Future[Frame]) -> None:
        with self._stack:
            try:
                opened.set_result(self._open())
            except Exception as error:
                opened.set_exception(error)
                return
            while self._wait_for_work():
                with self._wake:
                    target, self._target = self._target, None
                try:
                    self._play() if target is None else self._seek(target)
                except (ValueError, OSError) as error:
                    self.problem, self.playing = self._named(str(error)), False
                    self._changed()

    def _named(self, message: str) -> str:
        """An upload is known by its own name, and not by its temporary file's."""
        name, location = self.source
        return message.replace(location, name) if isinstance(location, str) else message

    def _wait_for_work(self) -> bool:
        with self._wake:
            self._wake.wait_for(lambda: self._interrupted() or self.playing)
            return not self._closing

    def _interrupted(self) -> bool:
        return self._closing or self._target is not None

    def _show(self, frame: Frame) -> None:
        self.frame, self.problem = frame, None
        self.duration = max(self.duration, frame.time or 0.0)
        self._changed()

    def _play(self) -> None:
        due, last = time.perf_counter(), self.frame.time or 0.0
        while self.playing and not self._interrupted():
            frame = self._next() or self._open()
            step, last = self._time - last, self._time
            due = max(due + (step if step > 0 else 1 / self.rate), time.perf_counter() - _MAX_LAG)
            with self._wake:
                delay = 0 if self.live else due - time.perf_counter()
                self._wake.wait_for(lambda: self._interrupted() or not self.playing, delay)
                if self.playing:
                    self._show(frame)

    def _seek(self, target: float) -> None:
        target -= 0.5 / self.rate
        ahead = self._frames is not None and self._time < target
        frame = self.frame if ahead else self._open()
        if self._feed.clip.seek is not None and target - self._time > _NEAR:
            self._feed.clip.seek(target)
        while self._time < target and not self._interrupted() and (following := self._next()):
            frame = following
        if self._time >= target or self._frames is None:
            self._show(frame)
