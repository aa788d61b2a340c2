"""Removing unfinished files when the process is told to end.

By default SIGTERM and SIGHUP end Python without running any `finally`. So while a file is being
written, they first run the registered clean-ups, and then end the process as they would have.
"""

import atexit
import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from huelex._system import ENDING_SIGNALS, at_fork

_pending: list[Callable[[], None]] = []


@contextmanager
def cleaning_up(clean: Callable[[], None]) -> Iterator[None]:
    """Call `clean` when the block ends in any way but SIGKILL. It may be called twice."""
    _pending.append(clean)
    with on_termination(_end):
        try:
            yield
        finally:
            if clean in _pending:  # A forked child leaves its parent's files alone.
                clean()
                _pending.remove(clean)


@contextmanager
def on_termination(handler: Callable[[int], None]) -> Iterator[None]:
    """Give SIGTERM and SIGHUP to `handler` within the block.

    A signal that the program handles or ignores is left alone. So are both outside the main thread,
    where Python cannot set a handler.
    """
    taken = []
    if threading.current_thread() is threading.main_thread():
        taken = [number for number in ENDING_SIGNALS if signal.getsignal(number) is signal.SIG_DFL]

    def handle(number: int, _: object) -> None:
        handler(number)

    try:
        for number in taken:
            signal.signal(number, handle)
        yield
    finally:
        for number in taken:
            if signal.getsignal(number) is handle:
                signal.signal(number, signal.SIG_DFL)


def _clean_all() -> None:
    for clean in _pending.copy():
        with suppress(OSError):
            clean()


def _end(number: int) -> None:
    _clean_all()
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
    os._exit(128 + number)  # A container's first process does not die of its own signal.


atexit.register(_clean_all)  # After a second Ctrl-C, or for a daemon thread's file.
at_fork(after_in_child=_pending.clear)
