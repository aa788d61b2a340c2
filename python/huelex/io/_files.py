"""Opening a local file for reading."""

# Making a Path for each file shows beside the decoding of a small picture.
# ruff: noqa: PTH116, PTH122, PTH123

import os
import stat
from typing import BinaryIO

from huelex._typing import StrPath

HEAD_BYTES = 64


def open_file(path: StrPath) -> BinaryIO:
    """Open a regular file for reading. A pipe or a device could block for ever, and is refused."""
    status = os.stat(path)
    if not (stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)):
        raise ValueError(f"{path} is not a regular file")
    if stat.S_ISREG(status.st_mode) and status.st_size == 0:
        raise ValueError(f"{path} is empty")
    return open(path, "rb")


def read_head(path: StrPath) -> bytes:
    """Return enough of a file's start to tell its format."""
    with open_file(path) as file:
        return file.read(HEAD_BYTES)


def suffix_of(path: StrPath) -> str:
    """Return a file's extension in lower case, with its dot."""
    return os.path.splitext(path)[1].lower()
