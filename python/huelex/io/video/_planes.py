"""Handing a decoded frame to the core: its planes in place where they can be, with their tags."""

import re
from typing import Any

import numpy as np
from av import VideoFrame
from av.video.format import VideoFormat
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

from huelex.color import Frame
from huelex.io._code_points import SRGB, signal_to_srgb
from huelex.io.video._geometry import Geometry
from huelex.io.video._tags import Colors

_IN_PLACE = re.compile(r"(yuv[ja]?4(20|22|40|44)p|gray)(\d+le)?")


def has_alpha(form: VideoFormat) -> bool:
    """Tell whether a pixel format has room for transparency."""
    return form.has_palette or any(part.is_alpha for part in form.components)


class Unpacker:
    """Wraps frames of one pixel format and one set of tags.

    With `doubt_alpha`, an alpha of all zeros is taken for an unused fourth byte.
    """

    def __init__(
        self, form: VideoFormat, geometry: Geometry, colors: Colors, doubt_alpha: bool
    ) -> None:
        self._geometry, self._colors, self._doubt_alpha = geometry, colors, doubt_alpha
        self._reformatter = VideoReformatter()
        self._alpha, self._grey = has_alpha(form), form.name.startswith("gray")
        self._bits = form.components[0].bits
        self._convert_to = None
        if colors.matrix is None:
            deep = self._bits > 8 and colors.signal != SRGB
            self._convert_to = [["rgb24", "rgba"], ["rgb48le", "rgba64le"]][deep][self._alpha]
        elif not _IN_PLACE.fullmatch(form.name):
            self._bits = 8 if self._bits <= 8 else 16
            family = "gray" if self._grey else "yuva444p" if self._alpha else "yuv444p"
            self._convert_to = family + ("" if self._bits == 8 else "16le")
            if form.name.startswith("yuvj"):
                self._convert_to = "yuvj444p"
        self._profile = None
        if colors.profile:
            from huelex.io.image import is_srgb  # Pillow is loaded only for a video with a profile.

            self._profile = None if is_srgb(colors.profile) else colors.profile

    def __call__(self, frame: VideoFrame, time: float) -> Frame:
        if self._convert_to:
            frame = self._reformatter.reformat(frame, format=self._convert_to)
        if self._colors.matrix is None:
            pixels = self._geometry.show(frame.to_ndarray(), frame)
            return self._from_rgb(signal_to_srgb(pixels, self._colors.signal), time)
        planes = self._planes(frame)
        result = Frame.from_yuv(
            planes[0],
            planes[1],
            planes[2],
            self._colors.matrix,
            self._colors.full_range,
            bit_depth=self._bits,
            transfer=self._colors.signal.transfer,
            primaries=self._colors.signal.primaries,
            time=time,
        )
        if self._alpha:
            alpha = (planes[3] >> self._bits - 8).astype(np.uint8)
            return self._from_rgb(np.dstack([result.rgb(), alpha]), time)
        return self._from_rgb(result.rgb(), time) if self._profile else result

    def _planes(self, frame: VideoFrame) -> list[NDArray[Any]]:
        dtype = np.dtype("u1" if self._bits == 8 else "<u2")
        planes = []
        for plane in frame.planes:
            stride = plane.line_size
            buffer: Any = plane
            shape = plane.height, plane.width
            array = np.ndarray(shape, dtype, buffer, 0, (abs(stride), dtype.itemsize))
            planes.append(self._geometry.show_in_rows(array if stride > 0 else array[::-1], frame))
        if self._grey:
            half = [(length + 1) // 2 for length in planes[0].shape]
            planes += [np.full(half, 1 << self._bits - 1, dtype)] * 2
        return planes

    def _from_rgb(self, pixels: NDArray[np.uint8], time: float) -> Frame:
        if self._alpha and self._doubt_alpha:
            self._doubt_alpha = not pixels[..., 3].any()
            pixels = pixels[..., :3] if self._doubt_alpha else pixels
        if self._profile:
            from huelex.io.image import apply_profile

            # The decoder may still need its own copy, to predict later frames from.
            apply_profile(pixels := pixels.copy(), self._profile)
        return Frame.from_rgb(pixels, time=time)
