"""The parts of a PNG that Pillow does not report: its cICP chunk, and 16-bit colour samples."""

import io
import struct
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image

_SIGNATURE_BYTES = 8
_HEADER_AT = 16
# Raw modes that read a big-endian sample as little-endian, and so give its low byte.
_LOW_BYTES = {(16, 2): "RGB;16L", (16, 6): "RGBA;16L"}
_MAX_DEFLATE_RATIO = 1032


def _chunks(file: BinaryIO) -> Iterator[tuple[bytes, int]]:
    """Yield each chunk's type and length, with `file` at its data."""
    start = file.seek(_SIGNATURE_BYTES)
    while len(header := file.read(8)) == 8 and header[4:].isalpha():
        length, kind = struct.unpack(">I4s", header)
        yield kind, length
        start = file.seek(start + 12 + length)


def code_points(file: BinaryIO) -> tuple[int, int, bool] | None:
    """Return the H.273 primaries, transfer and full-range flag of the cICP chunk, if any."""
    for kind, length in _chunks(file):
        if kind == b"cICP" and length == 4:
            return struct.unpack("BBx?", file.read(4))
        if kind == b"IDAT":
            break
    return None


def max_inflated_chunk(file: BinaryIO) -> int:
    """Return a bound on the size of any text or profile, once it is decompressed."""
    lengths = (length for kind, length in _chunks(file) if kind in (b"iCCP", b"iTXt", b"zTXt"))
    return _MAX_DEFLATE_RATIO * max(lengths, default=0)


def deep_samples(image: Image.Image, file: BinaryIO) -> NDArray[np.uint16] | None:
    """Return all 16 bits of a still RGB or RGBA picture, where Pillow keeps the high 8."""
    file.seek(_HEADER_AT)
    width, height, depth, kind = struct.unpack(">IIBB", file.read(10))
    raw_mode = _LOW_BYTES.get((depth, kind))
    if raw_mode is None or image.size != (width, height) or getattr(image, "is_animated", False):
        return None
    size = file.seek(0, io.SEEK_END)
    data = b"".join(file.read(min(n, size)) for kind, n in _chunks(file) if kind == b"IDAT")
    interlace = image.info.get("interlace", 0)
    low = Image.frombytes(image.mode, image.size, data, "zip", raw_mode, interlace)
    return np.asarray(np.asarray(image).astype(np.uint16) << 8 | np.asarray(low))
