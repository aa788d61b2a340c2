"""Progress bars: when they are drawn, and how they share nothing with other processes.

tqdm's own lock is shared with forked children, and one that is killed while it holds the lock
leaves the parent waiting for ever.
"""

import sys
import threading
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar, overload

import tqdm

from huelex._system import at_fork

T = TypeVar("T")

_DELAY_SECONDS = 1

if TYPE_CHECKING:
    _Bar = tqdm.tqdm
else:

    class _Bar(tqdm.tqdm):
        monitor_interval = 0  # No thread of its own.


@overload
def progress_bar(
    wanted: bool, unit: str, *, total: int | None, title: str | None = None
) -> "tqdm.tqdm[NoReturn]": ...
@overload
def progress_bar(
    wanted: bool, unit: str, items: Iterable[T], *, title: str | None = None
) -> "tqdm.tqdm[T]": ...
def progress_bar(
    wanted: bool,
    unit: str,
    items: Iterable[T] | None = None,
    *,
    total: int | None = None,
    title: str | None = None,
) -> "tqdm.tqdm[Any]":
    """A bar on standard error that counts `items`, or its `update` calls towards `total`.

    It is drawn only if it is `wanted`, someone is watching, and the work takes over a second.
    """
    return _Bar(
        items,
        title,
        total,
        unit=unit,
        leave=False,
        delay=_DELAY_SECONDS,
        mininterval=0.25,
        disable=not (wanted and _is_watched()),
    )


def _is_watched() -> bool:
    """A terminal or a notebook redraws a line. A log would keep every state of the bar."""
    return sys.stderr is not None and (sys.stderr.isatty() or "ipykernel" in sys.modules)


def _renew_lock() -> None:
    _Bar.set_lock(threading.RLock())


_renew_lock()
at_fork(after_in_child=_renew_lock)
