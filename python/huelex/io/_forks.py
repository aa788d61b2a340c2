"""Keeping an open clip usable, and any codec harmless, in a forked child."""

import ctypes
import os
import weakref
from collections.abc import Callable, Generator
from itertools import islice

from huelex._system import at_fork
from huelex.color import Frame

Frames = Generator[Frame, None, None]

_threaded: "weakref.WeakSet[object]" = weakref.WeakSet()


def never_free_in_child(owner: object) -> None:
    """Freeing a codec waits for its threads, which a forked child does not have."""
    _threaded.add(owner)


def across_forks(frames: Frames, reopen: Callable[[], Frames]) -> Frames:
    """Yield `frames`. A forked child goes on from the same frame, with a reader of its own.

    The child has none of the decoder's threads, and shares the parent's position in the file.
    """
    never_free_in_child(frames)
    return _resuming(frames, reopen, os.getpid())


def _resuming(frames: Frames, reopen: Callable[[], Frames], process: int) -> Frames:
    taken = skipped = 0
    try:
        while True:
            if process != os.getpid():
                frames, process, skipped = reopen(), os.getpid(), taken
                never_free_in_child(frames)
            if (frame := next(islice(frames, skipped, None), None)) is None:
                return
            taken, skipped = taken + 1, 0
            yield frame
    finally:
        if process == os.getpid():
            frames.close()


def _abandon_codecs() -> None:
    for owner in _threaded:
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(owner))  # This outlasts even the exit.
    _threaded.clear()


at_fork(after_in_child=_abandon_codecs)
