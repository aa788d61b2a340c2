"""What a picture file says about its colours, when it embeds no ICC profile.

Each such statement is turned into a small profile, so that one conversion serves them all.
"""

import struct
from functools import lru_cache
from typing import IO

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageFile

from huelex.io._hdr import TRANSFERS

# x and y of the white point, then of red, green and blue, as in a PNG's cHRM chunk.
Chromaticities = tuple[float, ...]

_D65 = (0.3127, 0.3290)
SRGB = (*_D65, 0.64, 0.33, 0.30, 0.60, 0.15, 0.06)
ADOBE_RGB = (*_D65, 0.64, 0.33, 0.21, 0.71, 0.15, 0.06)
DISPLAY_P3 = (*_D65, 0.680, 0.320, 0.265, 0.690, 0.150, 0.060)
BT2020 = (*_D65, 0.708, 0.292, 0.170, 0.797, 0.131, 0.046)

# By the code points of ITU-T H.273. Other primaries and curves are taken as sRGB's.
_PRIMARIES = {9: BT2020, 11: DISPLAY_P3, 12: DISPLAY_P3}
_GAMMAS = {4: 2.2, 5: 2.8, 8: 1.0}

_D50 = np.array([0.9642, 1.0, 0.8249])
_BRADFORD = np.array(
    [[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]]
)


def code_points(picture: ImageFile.ImageFile) -> tuple[int, int] | None:
    """Return the H.273 primaries and transfer of a picture not yet loaded, where they apply."""
    if picture.format == "PNG" and picture.fp is not None:
        return _png_code_points(picture.fp)
    if picture.info.get("icc_profile"):
        return None
    if nclx := picture.info.get("nclx_profile"):
        return nclx["color_primaries"], nclx["transfer_characteristics"]
    if picture.format == "AVIF" and picture.fp is not None:
        picture.fp.seek(0)
        _, found, rest = picture.fp.read(2**16).partition(b"colrnclx")
        if found:
            return struct.unpack(">HH", rest[:4])
    return None


def _png_code_points(file: IO[bytes]) -> tuple[int, int] | None:
    file.seek(8)
    while True:
        length, kind = struct.unpack(">I4s", file.read(8))
        if kind == b"cICP":
            return struct.unpack("BB", file.read(2))
        if kind == b"IDAT":
            return None
        file.seek(length + 4, 1)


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


@lru_cache(maxsize=16)
def matrix_profile(chromaticities: Chromaticities, gamma: float | None) -> bytes:
    """Write the ICC profile of an RGB space with a power curve, or with sRGB's curve for None."""
    x, y = np.reshape(chromaticities, (4, 2)).T
    xyz = np.array([x / y, np.ones(4), (1 - x - y) / y])
    white, primaries = xyz[:, 0], xyz[:, 1:]
    gains = (_BRADFORD @ _D50) / (_BRADFORD @ white)
    to_xyz = primaries * np.linalg.solve(primaries, white)
    to_d50 = np.linalg.solve(_BRADFORD, gains[:, None] * _BRADFORD @ to_xyz)

    if gamma is None:
        curve = b"para\0\0\0\0\0\3\0\0" + _fixed(
            [2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045]
        )
    else:
        curve = b"para\0\0\0\0\0\0\0\0" + _fixed([gamma])
    tags = {b"wtpt": b"XYZ \0\0\0\0" + _fixed(_D50)}
    for channel, column in zip((b"r", b"g", b"b"), to_d50.T, strict=True):
        tags[channel + b"XYZ"] = b"XYZ \0\0\0\0" + _fixed(column)
        tags[channel + b"TRC"] = curve

    directory, offset = struct.pack(">I", len(tags)), 132 + 12 * len(tags)
    for name, data in tags.items():
        directory += struct.pack(">4sII", name, offset, len(data))
        offset += len(data)
    header = struct.pack(
        ">I4xI12s12x4s28x12s48x", offset, 0x04300000, b"mntrRGB XYZ ", b"acsp", _fixed(_D50)
    )
    return header + directory + b"".join(tags.values())


def _fixed(values: NDArray[np.float64] | list[float]) -> bytes:
    return np.round(np.multiply(values, 65536)).astype(">i4").tobytes()
