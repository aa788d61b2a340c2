"""Keeping up with a source that does not wait, by dropping all but its latest frame."""

import threading
import time
from typing import Self

from huelex.color import Frame
from huelex.io._clip import Clip

_POLL_SECONDS = 0.1


class LatestFrame:
    """Reads a clip on a thread and yields only its latest frame, with the time when it came.

    With `paced`, each frame comes when its `time` is due, as from a camera. `dropped` counts the
    frames that a newer one replaced. Use it in a `with` block; setting `stop` ends it early.
    """

    def __init__(self, clip: Clip, *, paced: bool, stop: threading.Event | None = None) -> None:
        self.dropped = 0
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
        self._thread.join(0.5)  # A camera's driver may be stuck in a read.

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> tuple[Frame, float]:
        with self._changed:
            while not self._closing.is_set():
                if (latest := self._latest) is not None:
                    self._latest = None
                    return latest
                if self._end is not None:
                    raise self._end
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
                        self.dropped += self._latest is not None
                        self._latest = (frame, time.perf_counter())
                        self._changed.notify()
        except Exception as error:
            end = error
        with self._changed:
            self._end = end
            self._changed.notify()
