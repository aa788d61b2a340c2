"""From an open picture to upright sRGB: its samples, then its colour tags, then its orientation."""

import io
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image

from huelex.io._code_points import SRGB, signal_to_srgb
from huelex.io.image import _jpeg, _png
from huelex.io.image._opening import DECODING_ERRORS, Picture
from huelex.io.image._profiles import apply_profile
from huelex.io.image._samples import rgb_samples
from huelex.io.image._settings import strictly
from huelex.io.image._tags import clean_aperture, profile_of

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
_ORIENTING_KEYS = frozenset({"exif", "xmp", "Raw profile type exif", "XML:com.adobe.xmp"})


def decode(picture: Picture) -> NDArray[np.uint8]:
    """Decode the current frame to upright sRGB, with alpha if it has any. It may be a view."""
    pixels = decode_as_stored(picture)[clean_aperture(picture.image, picture.file)]
    return upright(pixels, orientation_of(picture.image))


def decode_as_stored(picture: Picture) -> NDArray[np.uint8]:
    """Decode the current frame to sRGB, without cropping or rotating it."""
    image, _, signal = picture
    profile = None if signal else profile_of(image)
    pixels = strictly(lambda: _samples(picture, profile))
    if signal:
        return signal_to_srgb(pixels, signal)
    if image.mode not in ("CMYK", "LAB"):
        apply_profile(pixels, profile)
    return pixels


def _samples(picture: Picture, profile: bytes | None) -> NDArray[Any]:
    """Return RGB or RGBA. It has 16 bits only where a signal's curve is still to be applied."""
    image, file, signal = picture
    if image.format == "JPEG" and isinstance(file, io.BytesIO):
        if image.mode != "CMYK" and (rgb := _jpeg.decode_rgb(file.getvalue())) is not None:
            return rgb
        return rgb_samples(_jpeg.decode_if_whole(file.getvalue()), profile)
    image.load()
    key, curved = image.info.get("transparency"), signal not in (None, SRGB)
    deep = None
    if image.mode == "I;16" and image.format != "TIFF" and curved:
        deep = np.dstack([np.asarray(image)] * 3)
    elif image.format == "PNG" and file is not None and (curved or key is not None):
        deep = _png.deep_samples(image, file)
    if deep is None:
        pixels = rgb_samples(image, profile)
        return pixels[..., :3] if _has_unused_alpha(image, pixels) else pixels
    if key is not None:  # It has 16 bits too.
        deep = np.dstack([deep, (deep != key).any(axis=2) * np.uint16(65535)])
    return deep if curved else (deep >> 8).astype(np.uint8)


def _has_unused_alpha(image: Image.Image, pixels: NDArray[np.uint8]) -> bool:
    """Screen grabbers leave zeros in the fourth byte of a BMP or TIFF."""
    return image.format in ("BMP", "TIFF") and image.mode == "RGBA" and not pixels[..., 3].any()


def orientation_of(image: Image.Image) -> int:
    """Return the EXIF orientation that is still to be applied to a loaded image."""
    # A PNG's tags may follow its pixels, so they are all known only once it is loaded.
    known = image.format == "JPEG" or (image.format == "PNG" and not getattr(image, "tile", None))
    if known and _ORIENTING_KEYS.isdisjoint(image.info):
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
