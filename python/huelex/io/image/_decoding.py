"""From an open picture to upright sRGB: its samples, then its colour tags, then its orientation."""

import io
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image

from huelex.io._code_points import PRIMARIES, TRANSFERS, to_sdr
from huelex.io.image import _jpeg, _png
from huelex.io.image._opening import DECODING_ERRORS, Picture
from huelex.io.image._profiles import apply_profile
from huelex.io.image._samples import rgb_samples
from huelex.io.image._tags import profile_of

# For each EXIF orientation: whether to swap the axes, then the steps down and across.
_ORIENTATIONS = {
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, 1, -1),
    7: (True, -1, -1),
    8: (True, -1, 1),
}


def decode(picture: Picture) -> NDArray[np.uint8]:
    """Decode the current frame to upright sRGB, with alpha if it has any. It may be a view."""
    return upright(decode_as_stored(picture), orientation_of(picture.image))


def decode_as_stored(picture: Picture) -> NDArray[np.uint8]:
    """Decode the current frame to sRGB, without applying its orientation."""
    image, file, points = picture
    pixels = None
    if image.format == "JPEG" and image.mode != "CMYK" and isinstance(file, io.BytesIO):
        pixels = _jpeg.decode_rgb(file.getvalue())
    if pixels is None:
        image.load()
    profile = profile_of(image, points)
    if pixels is None:
        pixels = rgb_samples(image, profile)
    if image.format == "PNG" and file and (alpha := _png.keyed_alpha(image, file)) is not None:
        pixels[..., 3] = alpha
    if image.mode not in ("CMYK", "LAB"):
        apply_profile(pixels, profile)
    if points is not None and points[1] in TRANSFERS:
        return to_sdr(pixels, TRANSFERS[points[1]], PRIMARIES.get(points[0], "bt709"))
    return pixels


def orientation_of(image: Image.Image) -> int:
    """Return the EXIF orientation that is still to be applied to a loaded image."""
    if image.format == "JPEG" and "exif" not in image.info and "xmp" not in image.info:
        return 1
    if image.format == "TIFF":  # Its plugin rotates it.
        return 1
    try:
        return int(image.getexif().get(ExifTags.Base.Orientation, 1))
    except DECODING_ERRORS:  # Viewers show a picture with unreadable EXIF data as it is stored.
        return 1


def upright(pixels: NDArray[Any], orientation: int) -> NDArray[Any]:
    """Return a view of `pixels`, rotated and mirrored as an EXIF orientation asks."""
    if orientation not in _ORIENTATIONS:
        return pixels
    swap, down, across = _ORIENTATIONS[orientation]
    return (pixels.swapaxes(0, 1) if swap else pixels)[::down, ::across]
