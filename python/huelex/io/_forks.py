"""Keeping an open clip usable, and harmless, in a forked child."""

import ctypes
import os
import weakref
from collections.abc import Callable, Generator
from itertools import islice

from huelex.color import Frame

Frames = Generator[Frame, None, None]

_open: "weakref.WeakSet[Frames]" = weakref.WeakSet()


def across_forks(frames: Frames, reopen: Callable[[], Frames]) -> Frames:
    """Yield `frames`. A forked child goes on from the same frame, with a reader of its own.

    The child has none of the decoder's threads, and shares the parent's position in the file.
    """
    _open.add(frames)
    return _resuming(frames, reopen, os.getpid())


def _resuming(frames: Frames, reopen: Callable[[], Frames], process: int) -> Frames:
    taken = skipped = 0
    try:
        while True:
            if process != os.getpid():
                frames, process, skipped = reopen(), os.getpid(), taken
                _open.add(frames)
            if (frame := next(islice(frames, skipped, None), None)) is None:
                return
            taken, skipped = taken + 1, 0
            yield frame
    finally:
        if process == os.getpid():
            frames.close()


def _abandon_readers() -> None:
    """Never free the parent's readers: that would wait for their threads, even at exit."""
    for frames in _open:
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(frames))
    _open.clear()


os.register_at_fork(after_in_child=_abandon_readers)
