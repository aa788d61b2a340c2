"""Showing a stored frame as its container asks: rotated and mirrored."""

from typing import Any

import numpy as np
from av import VideoFrame
from av.sidedata.sidedata import Type
from numpy.typing import NDArray


class Rotation:
    """The flips and the quarter turn that a frame's display matrix asks for."""

    def __init__(self, frame: VideoFrame) -> None:
        data = frame.side_data.get(Type.DISPLAYMATRIX)
        a, b, _, c, d = (1, 0, 0, 0, 1) if data is None else np.frombuffer(bytes(data), "i4")[:5]
        # The stored pixel (x, y) is shown at (a x + c y, b x + d y).
        self.sideways = abs(int(b)) > abs(int(a))
        down, across = (b, c) if self.sideways else (d, a)
        self._down, self._across = -1 if down < 0 else 1, -1 if across < 0 else 1

    def __call__(self, plane: NDArray[Any]) -> NDArray[Any]:
        return (plane.swapaxes(0, 1) if self.sideways else plane)[:: self._down, :: self._across]
