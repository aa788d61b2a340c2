"""Model files on disk, as the core's own objects. docs/reference/files.md gives the format."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from huelex import _core
from huelex._typing import StrPath
from huelex.io import atomic_output

MAX_ARCHIVE_BYTES = _core.nn.MAX_ARCHIVE_BYTES


def is_model_file(path: StrPath) -> bool:
    """Whether a file starts as a model file does."""
    with Path(path).open("rb") as file:
        return file.read(len(_core.nn.ARCHIVE_SIGNATURE)) == _core.nn.ARCHIVE_SIGNATURE


def write_native(path: StrPath, entries: Mapping[str, Any], overwrite: bool) -> None:
    data = _core.nn.pack_archive(entries)
    with atomic_output(path, overwrite) as temporary:
        temporary.write_bytes(data)


def read_native(path: StrPath) -> dict[str, Any]:
    try:
        with Path(path).open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            _core.nn.check_archive_size(size)
            return _core.nn.unpack_archive(file.read(size))
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
