"""Reading pictures as upright sRGB arrays."""

from contextlib import suppress

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from huelex._typing import StrPath
from huelex.color import to_rgb
from huelex.io._files import PictureSource, open_file
from huelex.io.image._decoding import decode, decode_as_stored, orientation_of
from huelex.io.image._opening import Picture, open_picture
from huelex.io.image._tags import clean_aperture, signal_in


def read_image(path: PictureSource | Image.Image) -> NDArray[np.uint8]:
    """Read a picture as it is meant to be seen: upright, and in sRGB.

    The format is told from the content, not the name. An animation gives its first frame.

    Parameters
    ----------
    path : path, bytes, binary file or PIL image
        An open file is read from its start, and left open. A PIL image is converted in the same
        way, but is not rotated, so that the result has its size.

    Returns
    -------
    uint8 array of shape (H, W, 3), or (H, W, 4) if the file has transparency

    Raises
    ------
    ValueError
        If the file is not a picture, is damaged or cut short, or exceeds 2**28 pixels.
    OSError
        If the file cannot be opened.
    """
    if isinstance(path, Image.Image):
        pixels = _convert(path)
    else:
        with open_picture(path) as picture:
            pixels = decode(picture)
    if pixels.flags.c_contiguous:
        return pixels
    if pixels.shape[2] == 3:
        return to_rgb(pixels, threads=1)
    return np.ascontiguousarray(pixels.view(np.uint32)).view(np.uint8)


def read_size(path: StrPath) -> tuple[int, int]:
    """Return the height and width that `read_image` would give, mostly from the header alone."""
    with open_picture(path) as picture:
        rows, columns = clean_aperture(picture.image, picture.file)
        height, width = (
            len(range(picture.image.height)[rows]),
            len(range(picture.image.width)[columns]),
        )
        return (width, height) if orientation_of(picture.image) in (5, 6, 7, 8) else (height, width)


def _convert(image: Image.Image) -> NDArray[np.uint8]:
    """Convert a caller's image. The tags that Pillow drops come from the file that it names."""
    if image.format in ("PNG", "AVIF") and (name := getattr(image, "filename", "")):
        with suppress(FileNotFoundError), open_file(name) as file:
            return decode_as_stored(Picture(image, file, signal_in(image, file)))
    return decode_as_stored(Picture(image, None, signal_in(image, None)))
