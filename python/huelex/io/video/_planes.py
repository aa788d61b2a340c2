"""Handing a decoded frame to the core: its planes in place, upright, with the right tags."""

import re
from typing import Any

import numpy as np
from av import VideoFrame

from huelex import _core
from huelex.color import Frame
from huelex.io._clip import Matrix
from huelex.io._code_points import PRIMARIES, TRANSFERS, to_sdr
from huelex.io.video._geometry import Rotation

# By the code points of ITU-T H.273. FCC (4) and SMPTE 240M (7) are within two levels of these.
_MATRICES: dict[int, Matrix] = {
    1: "bt709",
    4: "bt601",
    5: "bt601",
    6: "bt601",
    7: "bt709",
    9: "bt2020",
    10: "bt2020",
}
_UNTAGGED = (0, 2, 3)
_LIMITED, _FULL = 1, 2
_IN_PLACE = re.compile(r"(yuv[ja]?4(20|22|40|44)p|gray)(\d+le)?")


class Unpacker:
    """Wraps frames that share the size, pixel format and tags of `sample`."""

    def __init__(
        self, sample: VideoFrame, rotate: Rotation, matrix: Matrix | None, full_range: bool | None
    ) -> None:
        form = sample.format
        self._rotate = rotate
        self._alpha = form.has_palette or any(part.is_alpha for part in form.components)
        self._rgb = form.is_rgb or form.has_palette or form.is_bayer or form.is_bit_stream
        self._rgb |= form.name.startswith(("ya", "xyz", "grayf"))
        self._grey = form.name.startswith("gray")
        self._bits = form.components[0].bits
        self._convert_to = None
        if not _IN_PLACE.fullmatch(form.name):
            self._bits = 8 if self._bits <= 8 else 16
            family = "gray" if self._grey else "yuva444p" if self._alpha else "yuv444p"
            self._convert_to = family + ("" if self._bits == 8 else "16le")
            if form.name.startswith("yuvj"):
                self._convert_to = "yuvj444p"
        self._dtype = np.dtype("u1" if self._bits == 8 else "<u2")

        self._transfer = TRANSFERS.get(sample.color_trc, "sdr")
        self._primaries = PRIMARIES.get(sample.color_primaries, "bt709")
        if self._transfer != "sdr" and sample.color_primaries in _UNTAGGED:
            self._primaries = "bt2020"
        self._matrix = matrix or self._tagged_matrix(sample)
        if full_range is None:
            full_range = sample.color_range == _FULL or form.name.startswith("yuvj")
            full_range |= self._grey and sample.color_range != _LIMITED
        self._full_range = full_range

    def _tagged_matrix(self, sample: VideoFrame) -> str:
        if sample.colorspace in _MATRICES:
            return _MATRICES[sample.colorspace]
        if sample.colorspace not in _UNTAGGED and not self._rgb:
            raise ValueError(
                f"its YUV matrix (H.273 code {sample.colorspace}) is none of BT.601, 709 and 2020"
            )
        if self._primaries == "bt2020":
            return "bt2020"
        return _core.usual_matrix(sample.width, sample.height).name  # Before any rotation.

    def __call__(self, frame: VideoFrame, time: float) -> Frame:
        if self._rgb:
            pixels = self._rotate(frame.to_ndarray(format="rgba" if self._alpha else "rgb24"))
            return Frame.from_rgb(to_sdr(pixels, self._transfer, self._primaries), time=time)
        if self._convert_to:
            frame = frame.reformat(format=self._convert_to)
        size = self._dtype.itemsize
        planes = []
        for plane in frame.planes:
            stride = plane.line_size
            buffer: Any = plane
            shape = plane.height, plane.width
            array = np.ndarray(shape, self._dtype, buffer, 0, (abs(stride), size))
            array = self._rotate(array if stride > 0 else array[::-1])
            # The core reads rows, and those of a rotated view are scattered through memory.
            planes.append(array if array.strides[1] == size else _core.copy_plane(array))
        if self._grey:
            half = [(length + 1) // 2 for length in planes[0].shape]
            planes += [np.full(half, 1 << self._bits - 1, self._dtype)] * 2
        result = Frame.from_yuv(
            planes[0],
            planes[1],
            planes[2],
            self._matrix,
            self._full_range,
            bit_depth=self._bits,
            transfer=self._transfer,
            primaries=self._primaries,
            time=time,
        )
        if self._alpha:
            alpha = (planes[3] >> self._bits - 8).astype(np.uint8)
            return Frame.from_rgb(np.dstack([result.rgb(), alpha]), time=time)
        return result
