"""Writes and takes apart the kinds of picture that tests need."""

import struct
import zlib

import numpy as np
from PIL import Image

from tests.io.samples import INPUTS


def write_png(path, width, height, depth, kind, rows, *chunks):
    """Write the kinds of PNG that Pillow cannot."""
    header = struct.pack(">IIBBBBB", width, height, depth, kind, 0, 0, 0)
    data = zlib.compress(b"".join(b"\0" + row for row in rows))
    path.write_bytes(
        b"\x89PNG\r\n\x1a\n"
        + b"".join(
            struct.pack(">I", len(body)) + name + body + struct.pack(">I", zlib.crc32(name + body))
            for name, body in [(b"IHDR", header), *chunks, (b"IDAT", data), (b"IEND", b"")]
        )
    )
    return path


def stored(name):
    """The samples of a file, with no profile applied."""
    with Image.open(INPUTS / name) as picture:
        return np.asarray(picture)


def embedded_profile(name):
    with Image.open(INPUTS / name) as picture:
        return picture.info["icc_profile"]
