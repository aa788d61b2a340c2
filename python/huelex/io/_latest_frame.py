"""Keeping up with a source that does not wait, by dropping all but its latest frame."""

import threading
import time
from collections.abc import Callable
from typing import Self

from huelex.color import Frame
from huelex.io._clip import Clip

_POLL_SECONDS = 0.1


class LatestFrame:
    """Reads a clip on a thread and yields only its latest frame, with the time when it came.

    With `paced`, each frame comes when its `time` is due, as from a camera. `dropped` counts the
    frames that a newer one replaced. While `keep_all()` holds, the thread waits instead. Use it in
    a `with` block; setting `stop` ends it early.
    """

    def __init__(
        self,
        clip: Clip,
        *,
        paced: bool,
        stop: threading.Event | None = None,
        keep_all: Callable[[], bool] = lambda: False,
    ) -> None:
        self.dropped, self.arrived, self._keep_all = 0, 0.0, keep_all
        self._changed = threading.Condition()
        self._latest: tuple[Frame, float] | None = None
        self._end: Exception | None = None
        self._closing = stop or threading.Event()
        self._thread = threading.Thread(target=self._read, args=(clip, paced), daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        if self._thread is not threading.current_thread():  # Any thread may collect garbage.
            with self._changed:
                self._changed.notify_all()
            self._thread.join(0.5)  # A camera's driver may be stuck in a read.

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> tuple[Frame, float]:
        with self._changed:
            latest, self._latest = self.wait(), None
            self.arrived = latest[1]
            self._changed.notify_all()
            return latest

    def wait(self) -> tuple[Frame, float]:
        """Return what the next step would, without taking it."""
        with self._changed:
            while not self._closing.is_set():
                if self._latest is not None:
                    return self._latest
                if self._end is not None:
                    raise self._end
                if not self._thread.is_alive():
                    raise OSError("a stream or camera cannot be read after a fork: open it again")
                self._changed.wait(_POLL_SECONDS)
        raise StopIteration

    def _read(self, clip: Clip, paced: bool) -> None:
        end: Exception = StopIteration()
        start = None
        try:
            with clip:
                for frame in clip:
                    start = time.perf_counter() if start is None else start
                    due = start + (frame.time or 0.0)
                    if self._closing.wait(paced * (due - time.perf_counter())):
                        break
                    with self._changed:
                        while self._latest and self._keep_all() and not self._closing.is_set():
                            self._changed.wait(_POLL_SECONDS)
                        if self._closing.is_set():
                            break
                        self.dropped += self._latest is not None
                        self._latest = (frame, time.perf_counter())
                        self._changed.notify_all()
        except Exception as error:
            end = error
        with self._changed:
            self._end = end
            self._changed.notify_all()
