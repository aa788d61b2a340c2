"""Model files of several named entries."""

from collections.abc import Mapping
from typing import Any

from huelex import _core
from huelex._typing import StrPath
from huelex.nn._model_file import read_native, write_native
from huelex.nn._network import Network


def write_archive(path: StrPath, entries: Mapping[str, Any], overwrite: bool = False) -> None:
    """Save up to 64 entries: networks, the core's lexicons, lists of str and arrays of numbers."""
    write_native(path, _unwrapped(entries), overwrite)


def read_archive(path: StrPath) -> dict[str, Any]:
    """The entries of a model file. Raises ValueError, naming the file, unless it is intact."""
    return _wrapped(read_native(path))


def pack_archive(entries: Mapping[str, Any]) -> bytes:
    """The contents of the file that `write_archive` would write."""
    return _core.nn.pack_archive(_unwrapped(entries))


def unpack_archive(data: bytes) -> dict[str, Any]:
    """The entries of a model file in memory."""
    return _wrapped(_core.nn.unpack_archive(data))


def _unwrapped(entries: Mapping[str, Any]) -> dict[str, Any]:
    return {k: v.native if isinstance(v, Network) else v for k, v in entries.items()}


def _wrapped(entries: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: Network.from_native(value) if isinstance(value, _core.nn.Network) else value
        for name, value in entries.items()
    }
