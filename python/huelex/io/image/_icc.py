"""Writing a matrix/TRC ICC profile (ICC.1, version 4), which ImageCms cannot build.

The chromaticities give the matrix from RGB to XYZ. Bradford adaptation takes it to D50, and its
columns become the colorant tags. All three channels share one parametric curve.
"""

import struct
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

# x and y of the white point, then of red, green and blue, as in a PNG's cHRM chunk.
Chromaticities = tuple[float, ...]

_D65 = (0.3127, 0.3290)
SRGB = (*_D65, 0.64, 0.33, 0.30, 0.60, 0.15, 0.06)
ADOBE_RGB = (*_D65, 0.64, 0.33, 0.21, 0.71, 0.15, 0.06)
DISPLAY_P3 = (*_D65, 0.680, 0.320, 0.265, 0.690, 0.150, 0.060)

_D50 = np.array([0.9642, 1.0, 0.8249])
_BRADFORD = np.array(
    [[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]]
)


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
