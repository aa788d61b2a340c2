"""Conversion of a picture's colours to sRGB through its ICC profile."""

import io
import threading
from functools import lru_cache

import numpy as np
from PIL import Image, ImageCms

_MODES = {b"RGB ": "RGB", b"GRAY": "L", b"CMYK": "CMYK"}
_building = threading.Lock()


def to_srgb(picture: Image.Image, profile: bytes | None) -> Image.Image:
    """Convert an opaque picture of any 8-bit mode to sRGB.

    A profile for another kind of picture, such as a CMYK profile left behind in an RGB file,
    describes nothing in it and is ignored, as browsers ignore it.
    """
    if profile and picture.mode != "LAB":
        mode = _MODES.get(profile[16:20])
        if mode is None or mode == picture.mode or (mode == "RGB" and picture.mode != "CMYK"):
            with _building:
                transform = _transform(profile)
            if transform is not None:
                return transform.apply(_in_mode(picture, transform.input_mode))
    return _in_mode(picture, "RGB")


def is_srgb(profile: bytes | None) -> bool:
    """Tell whether an RGB picture with this profile needs no conversion."""
    if not profile:
        return True
    with _building:
        return _transform(profile) is None


def _in_mode(picture: Image.Image, mode: str) -> Image.Image:
    return picture if picture.mode == mode else picture.convert(mode)


@lru_cache(maxsize=16)
def _transform(profile: bytes) -> ImageCms.ImageCmsTransform | None:
    """Build the transform from `profile` to sRGB, or None if the profile is sRGB already."""
    try:
        mode = _MODES[profile[16:20]]
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB"))
        transform = ImageCms.ImageCmsTransform(source, srgb, mode, "RGB")
    except (KeyError, OSError, ValueError) as error:
        raise ValueError("its colour profile is damaged, so its colours are unknown") from error
    return None if mode == "RGB" and _changes_nothing(transform) else transform


def _changes_nothing(transform: ImageCms.ImageCmsTransform) -> bool:
    levels = np.arange(0, 256, 15, dtype=np.uint8)
    probe = np.stack(np.meshgrid(levels, levels, levels), axis=-1).reshape(1, -1, 3)
    converted = np.asarray(transform.apply(Image.fromarray(probe)), dtype=np.int16)
    return bool(np.abs(converted - probe).max() <= 1)
