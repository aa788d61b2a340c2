"""What a video says about its colours, and what is assumed where it says nothing."""

from typing import NamedTuple

from av import VideoFrame
from av.sidedata.sidedata import Type
from av.video.stream import VideoStream

from huelex import _core
from huelex.io._clip import Matrix
from huelex.io._code_points import SRGB, UNSPECIFIED, Signal, signal_of

# By the code points of ITU-T H.273.
_MATRICES = {1: "bt709", 5: "bt601", 6: "bt601", 9: "bt2020"}
_RARE_MATRICES = {4: "bt601", 7: "bt709"}  # FCC and SMPTE 240M, with the core's nearest.
_REFUSED_MATRICES = {8: "YCgCo", 10: "BT.2020 constant luminance", 14: "ICtCp", 15: "IPT-C2"}
_LIMITED, _FULL = 1, 2
# Where these Dolby Vision profiles name no compatible layer, their samples are IPT and not YUV.
_IPT_PROFILES = (5, 10, 20)


class Overrides(NamedTuple):
    """The caller's choices, which win over a file's tags."""

    matrix: Matrix | None = None
    full_range: bool | None = None


class Colors(NamedTuple):
    """How a frame's samples become sRGB."""

    matrix: str | None  # None if FFmpeg is to make R'G'B' of them.
    full_range: bool
    signal: Signal
    profile: bytes | None  # An ICC profile that stands in place of `signal`.
    assumption: str | None


def colors_of(frame: VideoFrame, stream: VideoStream, overrides: Overrides) -> Colors:
    """Read a frame's tags. Raise ValueError if its colours cannot be known."""
    form = frame.format
    if _is_ipt(frame, stream):
        raise ValueError("it is Dolby Vision with no HLG, PQ or SDR layer; convert it first")
    signal = signal_of(frame.color_primaries, frame.color_trc)
    if form.name.startswith("xyz"):  # FFmpeg's conversion to RGB covers the curve and primaries.
        signal = SRGB
    profile = None
    if (data := frame.side_data.get(Type.ICC_PROFILE)) and not (signal and signal.is_hdr):
        signal, profile = SRGB, bytes(data)
    if signal is None:
        raise ValueError(
            f"its transfer function or primaries (codes {frame.color_trc} and "
            f"{frame.color_primaries}) are none of ITU-T H.273; convert it to BT.709 first"
        )

    grey = form.name.startswith("gray")
    full_range = overrides.full_range
    if full_range is None:
        full_range = frame.color_range == _FULL or form.name.startswith("yuvj")
        full_range |= grey and frame.color_range != _LIMITED
    rgb = form.is_rgb or form.has_palette or form.is_bayer or form.is_bit_stream
    if rgb or form.name.startswith(("ya", "xyz", "grayf")):
        return Colors(None, True, signal, profile, None)
    if frame.colorspace in _RARE_MATRICES and overrides == Overrides():
        return Colors(None, full_range, signal, profile, None)
    if grey or overrides.matrix:
        return Colors(overrides.matrix or "bt709", full_range, signal, profile, None)
    if matrix := (_MATRICES | _RARE_MATRICES).get(frame.colorspace):
        return Colors(matrix, full_range, signal, profile, None)
    if frame.colorspace not in UNSPECIFIED:
        name = _REFUSED_MATRICES.get(frame.colorspace, f"H.273 code {frame.colorspace}")
        raise ValueError(f"its YUV matrix is {name}; convert it to BT.601, 709 or 2020 first")
    matrix = _usual_matrix(frame, stream, signal)
    assumption = f"untagged, so read as {matrix} (--matrix or matrix= overrides that)"
    return Colors(matrix, full_range, signal, profile, assumption)


def _usual_matrix(frame: VideoFrame, stream: VideoStream, signal: Signal) -> str:
    if signal.primaries == "bt2020":
        return "bt2020"
    if stream.codec_context.name == "mpeg4":  # Its writers, such as OpenCV, use it at any size.
        return "bt601"
    return _core.usual_matrix(frame.width, frame.height).name  # Before any crop or rotation.


def _is_ipt(frame: VideoFrame, stream: VideoStream) -> bool:
    codec = stream.codec_context
    if record := codec.coded_side_data.get("dovi_conf"):  # An AVDOVIDecoderConfigurationRecord.
        profile, compatible_layer = record[2], record[7]
        return profile in _IPT_PROFILES and not compatible_layer
    dolby = codec.codec_tag in ("dvh1", "dvhe") or frame.side_data.get(Type.DOVI_RPU_BUFFER)
    return bool(dolby) and frame.colorspace in UNSPECIFIED
