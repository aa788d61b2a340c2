"""What the colour code points of ITU-T H.273 mean, in pictures and in video."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from huelex import _core
from huelex.color import view_pixels

UNSPECIFIED = (0, 2, 3)
# The camera curves of television are all shown as sRGB's.
_TRANSFERS = dict.fromkeys((*UNSPECIFIED, 1, 6, 7, 11, 12, 13, 14, 15), "sdr") | {
    4: "gamma22",
    5: "gamma28",
    8: "linear",
    9: "log100",
    10: "log316",
    16: "pq",
    17: "smpte428",
    18: "hlg",
}
_PRIMARIES = dict.fromkeys((*UNSPECIFIED, 1), "bt709") | {
    4: "bt470m",
    5: "bt470bg",
    6: "smpte170m",
    7: "smpte170m",
    8: "film",
    9: "bt2020",
    10: "xyz",
    11: "dci_p3",
    12: "p3",
    22: "ebu3213",
}


class Signal(NamedTuple):
    """How R'G'B' stands for colours, in the words of `Frame.from_yuv`. The default is sRGB."""

    transfer: str = "sdr"
    primaries: str = "bt709"
    full_range: bool = True

    @property
    def is_hdr(self) -> bool:
        """Whether it needs tone mapping."""
        return self.transfer in ("hlg", "pq")


SRGB = Signal()


def signal_of(primaries: int, transfer: int, full_range: bool = True) -> Signal | None:
    """Return the signal that two code points state, or None if either is unknown."""
    if primaries not in _PRIMARIES or transfer not in _TRANSFERS:
        return None
    signal = Signal(_TRANSFERS[transfer], _PRIMARIES[primaries], full_range)
    if signal.is_hdr and primaries in UNSPECIFIED:
        return signal._replace(primaries="bt2020")
    return signal


def signal_to_srgb(pixels: NDArray[Any], signal: Signal) -> NDArray[np.uint8]:
    """Convert uint8 or uint16 RGB to uint8 sRGB. Alpha, if there is any, is kept."""
    if signal == SRGB and pixels.dtype == np.uint8:
        return pixels
    rgb, unit = pixels[..., :3], 256 ** (pixels.itemsize - 1)
    if not signal.full_range or signal.transfer == "linear":
        levels = np.linspace(0, 1, 256 * unit)
        if not signal.full_range:
            levels = ((np.arange(256 * unit) / unit - 16) / 219).clip(0, 1)
        if signal.transfer == "linear":  # Linear RGB is a computer's, and the core's is television.
            levels = np.where(
                levels > 0.0031308, 1.055 * levels ** (1 / 2.4) - 0.055, 12.92 * levels
            )
            signal = signal._replace(transfer="sdr")
        rgb = np.round(65535 * levels).astype(np.uint16)[rgb]
    tags = _core.Transfer[signal.transfer], _core.Primaries[signal.primaries]
    srgb = _core.signal_to_srgb(view_pixels(rgb), *tags, 1)
    if pixels.shape[2] == 3:
        return srgb
    return np.dstack([srgb, (pixels[..., 3] // unit).astype(np.uint8)])
