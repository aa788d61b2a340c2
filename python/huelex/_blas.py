"""Keeps SciPy's linear algebra on one thread while a fit runs.

L-BFGS-B hands tiny matrices to BLAS at every step. Waking and spinning its threads costs several
times the step itself, and takes the cores from the loss kernels.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from threading import Lock
from typing import Any

from threadpoolctl import ThreadpoolController  # type: ignore[import-untyped,unused-ignore]

_lock = Lock()
_restore = ExitStack()
_running = 0


@cache
def _libraries() -> Any:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def serial_blas() -> Iterator[None]:
    """The limit is the whole process's, so the last of several concurrent fits lifts it."""
    global _running
    with _lock:
        if not _running:
            _restore.enter_context(_libraries().limit(limits=1))
        _running += 1
    try:
        yield
    finally:
        with _lock:
            _running -= 1
            if not _running:
                _restore.close()
