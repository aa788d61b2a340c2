"""Opening what is to be read: a local file, or a picture held as bytes or an open file."""

# Making a Path for each file shows beside the decoding of a small picture.
# ruff: noqa: PTH116, PTH122, PTH123

import io
import os
import stat
from typing import BinaryIO

from huelex._typing import StrPath
from huelex.io._address import is_address, parse_address

PictureSource = StrPath | bytes | bytearray | memoryview | BinaryIO

HEAD_BYTES = 1024
_MAX_HELD_BYTES = 2**30


def open_file(path: StrPath) -> BinaryIO:
    """Open a regular file for reading. A pipe or a device could block for ever, and is refused."""
    if is_address(text := os.fspath(path)) and not os.path.exists(path):  # noqa: PTH110
        raise FileNotFoundError(f"{parse_address(text)} is no file: use huelex.open_stream for it")
    status = os.stat(path)
    if not (stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)):
        raise ValueError(f"{path} is not a regular file")
    if stat.S_ISREG(status.st_mode) and status.st_size == 0:
        raise ValueError(f"{path} is empty")
    return open(path, "rb")


def open_held(source: bytes | bytearray | memoryview | BinaryIO) -> io.BytesIO:
    """Copy bytes or a binary file, from its start if it can seek. Its position is then kept."""
    if isinstance(source, bytes | bytearray | memoryview):
        return io.BytesIO(source)
    if isinstance(source, io.TextIOBase):
        raise TypeError('a picture\'s file must be opened as binary, with the mode "rb"')
    if not hasattr(source, "read"):
        raise TypeError(f"a picture is a path, bytes or an open file, not {type(source).__name__}")
    seekable = source.seekable() if hasattr(source, "seekable") else hasattr(source, "seek")
    position = source.tell() if seekable else 0
    if seekable:
        source.seek(0)
    copy = io.BytesIO()
    while copy.tell() <= _MAX_HELD_BYTES and (block := source.read(2**20)):
        copy.write(block)
    if seekable:
        source.seek(position)
    if copy.tell() > _MAX_HELD_BYTES:
        raise ValueError(f"an open file may hold {_MAX_HELD_BYTES:,} bytes at most; give its path")
    return copy


def read_head(path: StrPath) -> bytes:
    """Return enough of a file's start to tell its format."""
    with open_file(path) as file:
        return file.read(HEAD_BYTES)


def suffix_of(path: StrPath) -> str:
    """Return a file's extension in lower case, with its dot."""
    return os.path.splitext(path)[1].lower()
