"""Work that a low layer offers and a higher one does. The package root joins the two."""

from importlib import import_module
from typing import Any

_providers: dict[str, str] = {}


def provide(function: str, module: str) -> None:
    """Say which module has `function`, without importing it."""
    _providers[function] = module


def call(function: str, /, *args: Any, **kwargs: Any) -> Any:
    return getattr(import_module(_providers[function]), function)(*args, **kwargs)
