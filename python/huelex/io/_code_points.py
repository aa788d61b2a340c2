"""What the colour code points of ITU-T H.273 mean, in pictures and in video."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from huelex import _core
from huelex.color import view_pixels

Transfer = Literal["sdr", "hlg", "pq"]
Primaries = Literal["bt709", "bt2020", "p3"]

# By the code points of ITU-T H.273. All others are read as sRGB.
TRANSFERS: dict[int, Transfer] = {16: "pq", 18: "hlg"}
PRIMARIES: dict[int, Primaries] = {9: "bt2020", 11: "p3", 12: "p3"}


def to_sdr(
    pixels: NDArray[np.uint8], transfer: Transfer, primaries: Primaries
) -> NDArray[np.uint8]:
    """Convert RGB or RGBA pixels to sRGB, with the tone mapping that the core gives YUV video."""
    if (transfer, primaries) == ("sdr", "bt709"):
        return pixels
    tags = _core.Transfer[transfer], _core.Primaries[primaries]
    rgb = _core.signal_to_srgb(view_pixels(pixels[..., :3]), *tags, 1)
    return rgb if pixels.shape[2] == 3 else np.dstack([rgb, pixels[..., 3]])
