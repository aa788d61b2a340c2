"""Model files, which the core packs and unpacks."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from huelex import _core
from huelex._typing import StrPath
from huelex.io import atomic_output


def write_archive(path: StrPath, entries: Mapping[str, Any], overwrite: bool = False) -> None:
    """Save networks, native lexicons, lists of strings and arrays of numbers by name."""
    data = _core.nn.pack_archive(entries)
    with atomic_output(path, overwrite) as temporary:
        temporary.write_bytes(data)


def read_archive(path: StrPath) -> dict[str, Any]:
    """The entries of a model file. Raises ValueError, naming the file, unless it is intact."""
    with Path(path).open("rb") as file:
        data = file.read(min(os.fstat(file.fileno()).st_size, _core.nn.MAX_ARCHIVE_BYTES + 1))
    try:
        return _core.nn.unpack_archive(data)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
