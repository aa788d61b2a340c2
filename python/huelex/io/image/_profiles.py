"""Conversion of colours to sRGB through an ICC profile, by Little CMS.

Display P3, which most phones write, is left to the core, which takes a ninth of the time.
"""

import io
import threading
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageCms

from huelex._system import at_fork
from huelex.io._code_points import SRGB, Signal, signal_to_srgb
from huelex.io.image._strips import strips

_MODES = {b"RGB ": "RGB", b"GRAY": "L", b"CMYK": "CMYK"}
_SIGNALS = SRGB, Signal(primaries="p3")
_building = threading.Lock()
at_fork(
    before=_building.acquire, after_in_parent=_building.release, after_in_child=_building.release
)


def apply_profile(pixels: NDArray[np.uint8], profile: bytes | None) -> None:
    """Convert RGB or RGBA pixels to sRGB, in place.

    A profile for another kind of picture, such as a CMYK profile left behind in an RGB file,
    describes nothing in it and is ignored, as browsers ignore it.
    """
    mode = _MODES.get(profile[16:20]) if profile else None
    if not profile or mode == "CMYK" or (mode == "L" and not _is_grey(pixels)):
        return
    if (transform := _shared_transform(profile)) == SRGB:
        return
    for rows in strips(*pixels.shape[:2]):
        if isinstance(transform, Signal):
            pixels[rows, :, :3] = signal_to_srgb(pixels[rows, :, :3], transform)
            continue
        strip = Image.fromarray(pixels[rows, :, 0] if mode == "L" else pixels[rows])
        opaque = strip.convert("RGB") if strip.mode == "RGBA" else strip
        pixels[rows, :, :3] = np.asarray(transform.apply(opaque))


def is_srgb(profile: bytes) -> bool:
    """Tell whether RGB pixels with this profile need no conversion."""
    return _MODES.get(profile[16:20]) == "CMYK" or _shared_transform(profile) == SRGB


def cmyk_to_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    """Convert a CMYK image by its profile, or without one as R = (1 - C)(1 - K) and so on."""
    fits = profile and _MODES.get(profile[16:20]) in ("CMYK", None)
    transform = _shared_transform(profile) if profile and fits else SRGB
    return image.convert("RGB") if isinstance(transform, Signal) else transform.apply(image)


def _is_grey(pixels: NDArray[np.uint8]) -> bool:
    return all(np.array_equal(pixels[..., 0], pixels[..., channel]) for channel in (1, 2))


def _shared_transform(profile: bytes) -> ImageCms.ImageCmsTransform | Signal:
    with _building:  # Threads that meet one profile together build its transform once.
        return _transform(profile)


@lru_cache(maxsize=16)
def _transform(profile: bytes) -> ImageCms.ImageCmsTransform | Signal:
    """Build the transform from `profile` to sRGB, or find a signal that means the same."""
    try:
        mode = _MODES[profile[16:20]]
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB"))
        transform = ImageCms.ImageCmsTransform(source, srgb, mode, "RGB")
    except (KeyError, OSError, ValueError) as error:
        raise ValueError("its colour profile is damaged, so its colours are unknown") from error
    return (mode == "RGB" and _same_signal(transform)) or transform


def _same_signal(transform: ImageCms.ImageCmsTransform) -> Signal | None:
    levels = np.arange(0, 256, 15, dtype=np.uint8)
    probe = np.stack(np.meshgrid(levels, levels, levels), axis=-1).reshape(1, -1, 3)
    converted = np.asarray(transform.apply(Image.fromarray(probe)), dtype=np.int16)
    same = (s for s in _SIGNALS if np.abs(converted - signal_to_srgb(probe, s)).max() <= 1)
    return next(same, None)
