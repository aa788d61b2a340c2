"""The samples of a Pillow image of any mode, as 8-bit RGB or RGBA."""

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image

from huelex.io.image._profiles import cmyk_to_srgb
from huelex.io.image._strips import strips


def rgb_samples(image: Image.Image, profile: bytes | None) -> NDArray[np.uint8]:
    """Copy a loaded image, with alpha if it has transparency. Only CMYK takes `profile` here."""
    key = image.info.get("transparency")
    if image.mode[0] in "IF":
        grey = _grey_to_8_bits(image)
        alpha = [] if key is None else [(np.asarray(image) != key) * np.uint8(255)]
        return np.dstack([grey, grey, grey, *alpha])
    mode = "RGBA" if image.has_transparency_data else "RGB"
    pixels = np.empty((image.height, image.width, len(mode)), np.uint8)
    for rows in strips(image.height, image.width):
        whole = rows.stop - rows.start == image.height
        strip = image if whole else image.crop((0, rows.start, image.width, rows.stop))
        if strip.mode == "CMYK":
            strip = cmyk_to_srgb(strip, profile)
        elif strip.mode == "La":
            strip = strip.convert("LA")
        pixels[rows] = np.asarray(strip if strip.mode == mode else strip.convert(mode))
    return pixels


def _grey_to_8_bits(image: Image.Image) -> NDArray[np.uint8]:
    """Scale deep grey pictures, which Pillow's own conversion would clip."""
    tags = getattr(image, "tag_v2", {})
    bits = tags.get(ExifTags.Base.BitsPerSample, (16,))[0]
    white = 1 if image.mode == "F" else 2 ** min(bits, 16) - 1
    levels = np.array(image, np.float32)
    if not -0.1 * white <= levels.min() <= levels.max() <= 1.1 * white:
        raise ValueError(
            f"its samples run from {levels.min():g} to {levels.max():g}, not from 0 to {white}: "
            "it holds measurements rather than colours"
        )
    levels *= 255 / white
    if tags.get(ExifTags.Base.PhotometricInterpretation) == 0:  # Zero is white.
        levels = 255 - levels
    return levels.round().clip(0, 255).astype(np.uint8)
