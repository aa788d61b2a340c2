"""What a picture file says about its colours: H.273 code points, or an ICC profile.

PNG's order is cICP, iCCP, sRGB, then gAMA and cHRM. In HEIF and AVIF a profile comes first.
"""

import struct
from typing import BinaryIO

from PIL import ExifTags, Image

from huelex.io._code_points import SRGB, UNSPECIFIED, Signal, signal_of
from huelex.io.image import _icc, _png

_AVIF_HEADER_BYTES = 2**16


def signal_in(image: Image.Image, file: BinaryIO | None) -> Signal | None:
    """Return the signal that a picture states, if that is to be used in place of a profile.

    Pillow reports neither a PNG's code points nor an AVIF's, so those are read from `file`.
    """
    info, points = image.info, None
    if image.format == "PNG" and file is not None:
        points = _png.code_points(file)
    elif info.get("icc_profile"):
        return None
    elif nclx := info.get("nclx_profile"):
        points = nclx["color_primaries"], nclx["transfer_characteristics"], True
    elif image.format == "AVIF" and file is not None:
        file.seek(0)
        _, found, rest = file.read(_AVIF_HEADER_BYTES).partition(b"colrnclx")
        if found:
            points = int.from_bytes(rest[:2]), int.from_bytes(rest[2:4]), True
    if points is not None:
        signal = signal_of(*points)
        vague = points[0] in UNSPECIFIED or points[1] in UNSPECIFIED
        if signal and not (vague and (signal == SRGB or info.get("icc_profile"))):
            return signal
    # Linear light has a signal of its own, which keeps the shadows of a 16-bit picture.
    if info.get("gamma") == 1 and not info.keys() & {"icc_profile", "srgb", "chromaticity"}:
        return Signal("linear")
    return None


def profile_of(image: Image.Image) -> bytes | None:
    """Return the ICC profile that a picture embeds or implies, or None if it is plain sRGB."""
    info = image.info
    if profile := info.get("icc_profile"):
        return bytes(profile)
    # A PNG's text chunks land in `info` too, under any name.
    gamma, chromaticities = info.get("gamma"), info.get("chromaticity")
    gamma = gamma if isinstance(gamma, float) and gamma > 0 else None
    if not (isinstance(chromaticities, tuple) and min(chromaticities[1::2]) > 0):
        chromaticities = None
    if "srgb" not in info and (gamma or chromaticities):
        # Writers put 1/2.2 for sRGB's own curve.
        power = None if gamma is None or abs(1 / gamma - 2.2) < 0.05 else 1 / gamma
        return _icc.matrix_profile(chromaticities or _icc.SRGB, power)
    return _icc.matrix_profile(_icc.ADOBE_RGB, 563 / 256) if _is_adobe_rgb(image) else None


def _is_adobe_rgb(image: Image.Image) -> bool:
    """A camera set to Adobe RGB embeds no profile, and says so by the DCF standard's "R03"."""
    exif = image.info.get("exif")
    if not (isinstance(exif, bytes) and b"R03\0" in exif):
        return False
    tags = image.getexif()
    return (
        tags.get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.ColorSpace) == 0xFFFF
        and ExifTags.IFD.Interop in tags.get_ifd(ExifTags.IFD.Exif)
        and tags.get_ifd(ExifTags.IFD.Interop).get(ExifTags.Interop.InteropIndex) == "R03"
    )


def clean_aperture(image: Image.Image, file: BinaryIO | None) -> tuple[slice, slice]:
    """Return the rows and columns that an AVIF shows. Pillow leaves its `clap` property out."""
    whole = slice(None), slice(None)
    if image.format != "AVIF" or file is None:
        return whole
    file.seek(0)
    header = file.read(_AVIF_HEADER_BYTES).partition(b"mdat")[0]
    _, found, rest = header.partition(b"\0\0\0\x28clap")
    if not found or len(rest) < 32 or 0 in (fields := struct.unpack_from(">8i", rest))[1::2]:
        return whole
    width, height, across, down = (a / b for a, b in zip(fields[::2], fields[1::2], strict=True))
    left, top = round(across + (image.width - width) / 2), round(down + (image.height - height) / 2)
    right, bottom = left + round(width), top + round(height)
    if not (0 <= left < right <= image.width and 0 <= top < bottom <= image.height):
        return whole
    return slice(top, bottom), slice(left, right)
