"""HDR and wide-gamut signals that are stored as RGB."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from huelex.color import Frame

Transfer = Literal["sdr", "hlg", "pq"]
Primaries = Literal["bt709", "bt2020", "p3"]

# By the code points of ITU-T H.273. All others are read as sRGB.
TRANSFERS: dict[int, Transfer] = {16: "pq", 18: "hlg"}
PRIMARIES: dict[int, Primaries] = {9: "bt2020", 11: "p3", 12: "p3"}

_LUMA = np.array([0.2126, 0.7152, 0.0722])
_TO_YUV = np.array([_LUMA, ([0, 0, 1] - _LUMA) / 1.8556, ([1, 0, 0] - _LUMA) / 1.5748]) * 257
_ROWS = 64


def to_sdr(
    pixels: NDArray[np.uint8], transfer: Transfer, primaries: Primaries
) -> NDArray[np.uint8]:
    """Convert RGB or RGBA pixels to sRGB, with the tone mapping that the core gives YUV video."""
    if (transfer, primaries) == ("sdr", "bt709"):
        return pixels
    result = pixels.copy()
    for top in range(0, len(result), _ROWS):
        strip = result[top : top + _ROWS, :, :3]
        signal = strip @ _TO_YUV.T + [0.5, 32768.5, 32768.5]
        y, u, v = np.moveaxis(signal.clip(0, 65535).astype(np.uint16), 2, 0)
        strip[:] = Frame.from_yuv(
            y, u, v, "bt709", True, bit_depth=16, transfer=transfer, primaries=primaries
        ).rgb()
    return result
