"""Overriding Pillow's process-wide settings, for as long as a read needs it."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any, TypeVar

from PIL import ImageFile

from huelex._system import at_fork

T = TypeVar("T")


class Override:
    """Gives a module's setting another value while any thread holds it."""

    def __init__(self, module: ModuleType, name: str, value: object) -> None:
        self._module, self._name, self._value = module, name, value
        self._saved: object = None
        self._holders: set[object] = set()
        self._lock = threading.Lock()
        at_fork(after_in_child=self._forget_holders)

    @property
    def usual(self) -> Any:
        """The value that the program itself has set."""
        value = getattr(self._module, self._name)
        return self._saved if value is self._value else value

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keep the value in force for a block."""
        holder = object()
        with self._lock:
            if getattr(self._module, self._name) is not self._value:
                self._saved = getattr(self._module, self._name)
                setattr(self._module, self._name, self._value)
            self._holders.add(holder)
        try:
            yield
        finally:
            with self._lock:
                self._holders.discard(holder)
                self._restore()

    def _restore(self) -> None:
        if not self._holders and getattr(self._module, self._name) is self._value:
            setattr(self._module, self._name, self._saved)

    def _forget_holders(self) -> None:
        self._lock, self._holders = threading.Lock(), set()
        self._restore()


class TrueElsewhere(threading.local):
    """A flag that is false in a thread while that thread holds it, and true in all others."""

    _holds = 0

    def __bool__(self) -> bool:
        return not self._holds

    @contextmanager
    def held(self) -> Iterator[None]:
        """Be false in this thread for a block."""
        self._holds += 1
        try:
            yield
        finally:
            self._holds -= 1


_lenient_elsewhere = TrueElsewhere()
_leniency = Override(ImageFile, "LOAD_TRUNCATED_IMAGES", _lenient_elsewhere)


def strictly(function: Callable[[], T]) -> T:
    """Call `function` with cut pictures being errors, even if the program lets Pillow fill them."""
    if not _leniency.usual:
        return function()
    with _leniency.held(), _lenient_elsewhere.held():
        return function()
