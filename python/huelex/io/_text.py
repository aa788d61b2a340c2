"""Reading a file that a user supplies: whole, up to a limit, or as it goes."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from huelex._typing import StrPath
from huelex.io._files import open_file

MAX_TEXT_BYTES = 2**28


def read_bytes(path: StrPath, max_bytes: int = MAX_TEXT_BYTES) -> bytes:
    """Return a regular file's contents. One over `max_bytes` is refused unread."""
    size = Path(path).stat().st_size
    if size > max_bytes:
        raise ValueError(f"{path} exceeds the limit of {max_bytes >> 20:,} MB")
    if size == 0 and Path(path).is_file():
        return b""
    with open_file(path) as file:
        return file.read(size)


def decode_text(data: bytes, path: StrPath, remedy: str = "UTF-8") -> str:
    """Decode UTF-8, with or without a byte-order mark. `remedy` is what else to save it as."""
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ValueError(
            f"{path}, line {line}: this is not UTF-8 text; save the file as {remedy}"
        ) from None


def read_text(path: StrPath, max_bytes: int = MAX_TEXT_BYTES) -> str:
    """Return a UTF-8 file's text, with every line end as a newline."""
    text = decode_text(read_bytes(path, max_bytes), path)
    return text.replace("\r\n", "\n").replace("\r", "\n")


@contextmanager
def open_text(path: StrPath, newline: str | None = None, remedy: str = "UTF-8") -> Iterator[TextIO]:
    """Open a UTF-8 file that may be too large to hold. `newline` is as for `open`."""
    try:
        with io.TextIOWrapper(open_file(path), "utf-8-sig", newline=newline) as text:
            yield text
    except UnicodeDecodeError:
        decode_text(read_bytes(path), path, remedy)  # It names the line.
        raise
