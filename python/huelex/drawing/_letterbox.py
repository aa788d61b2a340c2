"""Letterboxing, for a video whose frames change their size."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image


class Letterbox:
    """Keeps frames at the first one's size: others are scaled to fit, centred, and padded."""

    def __init__(self, resampling: Image.Resampling, fill: int) -> None:
        self._resampling, self._fill = resampling, fill
        self._shape: tuple[int, ...] | None = None

    def __call__(self, pixels: NDArray[np.uint8]) -> NDArray[np.uint8]:
        self._shape = self._shape or pixels.shape
        if pixels.shape == self._shape:
            return pixels
        room = np.array(self._shape[:2])
        size = np.maximum(1, np.round((room / pixels.shape[:2]).min() * np.array(pixels.shape[:2])))
        height, width = size.astype(int).tolist()
        top, left = (room - (height, width)) // 2
        fitted = np.full(self._shape, self._fill, np.uint8)
        scaled = Image.fromarray(pixels).resize((width, height), self._resampling)
        fitted[top : top + height, left : left + width] = np.asarray(scaled)
        return fitted
