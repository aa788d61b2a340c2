"""The parts of a PNG that Pillow does not report: its cICP chunk, and 16-bit colour keys."""

import io
import struct
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image

_SIGNATURE_BYTES = 8
_BIT_DEPTH_AT = 24


def _chunks(file: BinaryIO) -> Iterator[tuple[bytes, int]]:
    """Yield each chunk's type and length, with `file` at its data."""
    start = file.seek(_SIGNATURE_BYTES)
    while len(header := file.read(8)) == 8:
        length, kind = struct.unpack(">I4s", header)
        yield kind, length
        start = file.seek(start + 12 + length)


def code_points(file: BinaryIO) -> tuple[int, int] | None:
    """Return the H.273 primaries and transfer of the cICP chunk, if there is one."""
    for kind, _ in _chunks(file):
        if kind == b"cICP":
            return struct.unpack("BB", file.read(2))
        if kind == b"IDAT":
            break
    return None


def keyed_alpha(image: Image.Image, file: BinaryIO) -> NDArray[np.uint8] | None:
    """Return the alpha of a 16-bit RGB picture with a colour key, and None for any other.

    The key has 16 bits, while Pillow keeps only the high byte of each sample.
    """
    key = image.info.get("transparency")
    if key is None or image.mode != "RGB" or getattr(image, "is_animated", False):
        return None
    file.seek(_BIT_DEPTH_AT)
    if file.read(1) != b"\x10":
        return None
    size = file.seek(0, io.SEEK_END)
    data = b"".join(file.read(min(n, size)) for kind, n in _chunks(file) if kind == b"IDAT")
    # Read as little-endian, each big-endian sample gives its low byte.
    low = Image.frombytes("RGB", image.size, data, "zip", "RGB;16L", image.info.get("interlace", 0))
    samples = np.asarray(image).astype(np.uint16) << 8 | np.asarray(low)
    return np.asarray((samples != key).any(axis=2) * np.uint8(255))
