"""What a picture file says about its colours, as the ICC profile that it embeds or implies."""

import struct
from typing import BinaryIO

from PIL import ExifTags, Image

from huelex.io._code_points import TRANSFERS
from huelex.io.image import _png
from huelex.io.image._icc import ADOBE_RGB, BT2020, DISPLAY_P3, SRGB, matrix_profile

# By the code points of ITU-T H.273. Other primaries and curves are taken as sRGB's.
_PRIMARIES = {9: BT2020, 11: DISPLAY_P3, 12: DISPLAY_P3}
_GAMMAS = {4: 2.2, 5: 2.8, 8: 1.0}


def code_points(image: Image.Image, file: BinaryIO | None) -> tuple[int, int] | None:
    """Return a picture's H.273 primaries and transfer, where they apply.

    Pillow reports neither a PNG's nor an AVIF's, so those are read from `file`.
    """
    if image.format == "PNG" and file is not None:
        return _png.code_points(file)
    if image.info.get("icc_profile"):
        return None
    if nclx := image.info.get("nclx_profile"):
        return nclx["color_primaries"], nclx["transfer_characteristics"]
    if image.format == "AVIF" and file is not None:
        file.seek(0)
        _, found, rest = file.read(2**16).partition(b"colrnclx")
        if found:
            return struct.unpack(">HH", rest[:4])
    return None


def profile_of(picture: Image.Image, points: tuple[int, int] | None) -> bytes | None:
    """Return the ICC profile that a picture embeds or implies, or None if it is plain sRGB."""
    info = picture.info
    if points is not None:
        primaries, transfer = points
        if transfer in TRANSFERS or (primaries not in _PRIMARIES and transfer not in _GAMMAS):
            return None  # HDR is left to the tone mapping.
        return matrix_profile(_PRIMARIES.get(primaries, SRGB), _GAMMAS.get(transfer))
    if profile := info.get("icc_profile"):
        return bytes(profile)
    if picture.format == "PNG" and "srgb" not in info and info.get("gamma"):
        # Writers put 1/2.2 for sRGB's own curve.
        gamma = None if abs(1 / info["gamma"] - 2.2) < 0.05 else 1 / info["gamma"]
        chromaticities = info.get("chromaticity", ())
        usable = len(chromaticities) == 8 and min(chromaticities[1::2]) > 0
        return matrix_profile(chromaticities if usable else SRGB, gamma)
    # A camera set to Adobe RGB embeds no profile, and says so by the DCF standard's "R03".
    if b"R03\0" in info.get("exif", b""):
        exif = picture.getexif()
        if (
            exif.get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.ColorSpace) == 0xFFFF
            and ExifTags.IFD.Interop in exif.get_ifd(ExifTags.IFD.Exif)
            and exif.get_ifd(ExifTags.IFD.Interop).get(ExifTags.Interop.InteropIndex) == "R03"
        ):
            return matrix_profile(ADOBE_RGB, 563 / 256)
    return None
