"""From a frame's stored planes to those that are shown: de-interleaved chroma, crop, rotation."""

import struct
from typing import Any

import numpy as np
from av import VideoFrame
from av.sidedata.sidedata import Type
from av.video.stream import VideoStream
from numpy.typing import NDArray

from huelex import _core


class Geometry:
    """The clean aperture of a stream, and the flips and quarter turn of its display matrix."""

    def __init__(self, stream: VideoStream, first: VideoFrame) -> None:
        # FFmpeg applies the crop that a codec states, but only reports a container's.
        crop = stream.codec_context.coded_side_data.get("frame_cropping", bytes(16))
        self._margins = struct.unpack_from("<4I", crop)  # Top, bottom, left and right.
        data = first.side_data.get(Type.DISPLAYMATRIX)
        a, b, _, c, d = (1, 0, 0, 0, 1) if data is None else np.frombuffer(bytes(data), "i4")[:5]
        # The stored pixel (x, y) is shown at (a x + c y, b x + d y).
        self.sideways = abs(int(b)) > abs(int(a))
        self._flips = (bool(c < 0), bool(b < 0)) if self.sideways else (bool(d < 0), bool(a < 0))
        self._as_stored = not (self.sideways or any(self._flips) or any(self._margins))

    def show(self, plane: NDArray[Any], frame: VideoFrame) -> NDArray[Any]:
        """Return the shown part of one of `frame`'s planes, upright: a view if it can be."""
        if frame.interlaced_frame and 1 < len(plane) < frame.height:
            # Each field has its own chroma rows, which alternate as the fields do.
            y = np.arange(frame.height)
            rows = y // 4 * 2 + y % 2
            plane = plane[np.where(rows < len(plane), rows, rows - 2)]
        if self._as_stored:
            return plane
        for axis, size in enumerate((frame.height, frame.width)):
            before, after = self._margins[2 * axis : 2 * axis + 2]
            if before or after or self._flips[axis]:
                start, stop = (before, size - after) if before + after < size else (0, size)
                plane = _window(plane, axis, size, start, stop, self._flips[axis])
        return plane.swapaxes(0, 1) if self.sideways else plane

    def show_in_rows(self, plane: NDArray[Any], frame: VideoFrame) -> NDArray[Any]:
        """Do as `show` does for a plane of samples, copying it if its rows would be scattered."""
        shown = self.show(plane, frame)
        return shown if shown.strides[1] == shown.itemsize else _core.copy_plane(shown)


def _window(
    plane: NDArray[Any], axis: int, size: int, start: int, stop: int, flip: bool
) -> NDArray[Any]:
    """Take pixels `start` to `stop` of `size` along one axis of a plane that may be subsampled."""
    if plane.shape[axis] < size:
        if (stop if flip else start) % 2:  # The first shown pixel is the second of its pair.
            plane = plane.repeat(2, axis)
        else:
            start, stop = start // 2, (stop + 1) // 2
    return plane.swapaxes(0, axis)[start:stop][:: -1 if flip else 1].swapaxes(0, axis)
