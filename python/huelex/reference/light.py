"""Undoing a light on 8-bit RGB."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Bytes = NDArray[np.uint8]

_OFFSET = 0.055 * 255


def correct(image: Bytes, gains: ArrayLike) -> Bytes:
    """Multiply linear R, G and B by `gains`, on the toe or the power part of the sRGB curve."""
    factors = np.asarray(gains, np.float64)
    toe, curve = image * factors, (image + _OFFSET) * factors ** (1 / 2.4) - _OFFSET
    gained = np.where(factors > 1, np.minimum(toe, curve), np.maximum(toe, curve))
    # A clipped channel was at least as bright as it reads, so it never comes out the darkest.
    middle = np.median(gained, axis=-1, keepdims=True)
    restored = np.where(image >= 254, np.maximum(gained, middle), gained)
    return np.asarray(np.rint(restored.clip(0, 255)), np.uint8)
