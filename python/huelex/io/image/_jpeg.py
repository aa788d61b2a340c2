"""Decoding JPEG with libjpeg-turbo straight into an array, which Pillow cannot do.

A file that libjpeg has any doubt about is decoded by Pillow instead, and tested for missing pixels:
if none is missing, junk after its last scan changes nothing.
"""

import io
import re

import numpy as np
import simplejpeg
from numpy.typing import NDArray
from PIL import Image
from PIL.JpegImagePlugin import JpegImageFile

_END = b"\xff\xd9"
# Any marker but a restart, or one that leads to a further scan.
_AFTER_THE_SCANS = re.compile(rb"\xff[^\0\xff\xd0-\xd7\xc4\xcc\xda\xdb\xdd\xfe]")
_RESTART = re.compile(rb"\xff[\xd0-\xd7]")
_JUNK = b"\xaa\x55\x93\xe7" * 16


def declared_size(data: bytes) -> tuple[int, int]:
    """Return the width and height in a JPEG's header, or zeros if it is an unusual one."""
    try:
        height, width, *_ = simplejpeg.decode_jpeg_header(data, strict=False)
    except (ValueError, KeyError):
        return 0, 0
    return width, height


def decode_rgb(data: bytes) -> NDArray[np.uint8] | None:
    """Decode a grey or colour JPEG. Return None if it is unusual or flawed."""
    try:
        pixels: NDArray[np.uint8] = simplejpeg.decode_jpeg(data, strict=True)
    except ValueError:
        return None
    return pixels


def decode_if_whole(data: bytes) -> Image.Image:
    """Decode a JPEG that has all its pixels, whatever follows them. It needs no end marker."""
    JpegImageFile(header := io.BytesIO(data))
    if end := _AFTER_THE_SCANS.search(data, header.tell()):
        scans = data[: end.start()]
    else:  # An unfinished download ends in zeros, which would decode as pixels.
        scans = data[: len(data.rstrip(b"\0")) + 2]
    # The junk holds the next restart marker, in case the file stops just before that.
    restarts = len(_RESTART.findall(scans, scans.rfind(b"\xff\xda")))
    junk = _JUNK + bytes([0xFF, 0xD0 + restarts % 8]) + _JUNK
    image, padded = (JpegImageFile(io.BytesIO(scans + tail + _END)) for tail in (b"", junk))
    if image.tobytes() != padded.tobytes():
        raise ValueError("it is truncated or damaged, and some of its pixels are missing")
    return image
