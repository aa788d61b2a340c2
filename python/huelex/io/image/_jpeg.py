"""Decoding JPEG with libjpeg-turbo straight into an array, which Pillow cannot do."""

import numpy as np
import simplejpeg
from numpy.typing import NDArray


def declared_size(data: bytes) -> tuple[int, int]:
    """Return the width and height in a JPEG's header, or zeros if it is an unusual one."""
    try:
        height, width, *_ = simplejpeg.decode_jpeg_header(data, strict=False)
    except (ValueError, KeyError):
        return 0, 0
    return width, height


def decode_rgb(data: bytes) -> NDArray[np.uint8] | None:
    """Decode a grey or colour JPEG. Return None if it is unusual or flawed, for Pillow to judge."""
    try:
        pixels: NDArray[np.uint8] = simplejpeg.decode_jpeg(data, strict=True)
    except ValueError:
        return None
    return pixels
