"""Opening a video file with FFmpeg."""

from fractions import Fraction
from pathlib import Path

import av
from av.container import InputContainer
from av.rational import AVRational

from huelex._typing import StrPath
from huelex.io._clip import DamagedVideoError
from huelex.io._files import read_head
from huelex.io.video._truncation import is_shorter_than_stated

MAX_VIDEO_PIXELS = 2**27

# Playlists and scripts, which would have FFmpeg open other files or addresses, are left out.
FORMATS = (
    "asf,av1,avi,dhav,dirac,dnxhd,dv,flv,gxf,h261,h263,h264,hevc,hxvs,ifv,ivf,live_flv,luodat,m4v,"
    "matroska,mjpeg,mov,mpeg,mpegts,mpegvideo,mxf,nut,obu,ogg,rm,vc1,vvc,wtv,yuv4mpegpipe"
)
_LOCAL_ONLY = {"protocol_whitelist": "file", "format_whitelist": FORMATS}
# PyAV warns of an option that a demuxer does not take, so these wait until the format is known.
_DEMUXER_OPTIONS = {
    "flv": {"flv_full_metadata": "1"},  # With the file's size.
    "mpegts": {"resync_size": str(2**31 - 1)},  # Pass over any amount of padding.
}


def local_url(path: StrPath) -> str:
    """Spell a path so that FFmpeg cannot take it for an address or a protocol."""
    return f"file:{Path(path).absolute()}"


def as_fraction(rational: AVRational) -> Fraction:
    """Convert PyAV's rational. One that is not set becomes zero."""
    return Fraction(rational.numerator, rational.denominator) if rational else Fraction(0)


def open_container(
    path: StrPath, format: str | None = None, start: int = 0, *, merge_pids: bool = False
) -> InputContainer:
    """Open one local file from byte `start`, and nothing that it may refer to.

    With `merge_pids`, the streams of a transport stream's program go on when their PIDs change.
    """
    try:
        if format is None:
            container = _open(path, None, {})
            if (format := container.format.name) not in _DEMUXER_OPTIONS:
                return container
            container.close()
        options = _DEMUXER_OPTIONS.get(format, {}) | {"skip_initial_bytes": str(start)}
        if merge_pids and format == "mpegts":
            options["merge_pmt_versions"] = "1"
        return _open(path, format, options)
    except av.FFmpegError as error:
        head = read_head(path)
        if head[4:8] == b"ftyp":
            raise DamagedVideoError(
                f"{path} is cut short or damaged: its index is unreadable, so no frame can be read"
            ) from error
        if is_shorter_than_stated(path):
            raise DamagedVideoError(f"{path} is cut short before its first frame") from error
        raise ValueError(f"{path} is not a picture or video that huelex can read") from error


def _open(path: StrPath, format: str | None, options: dict[str, str]) -> InputContainer:
    return av.open(
        local_url(path),
        "r",
        format=format,
        container_options=_LOCAL_ONLY | options,
        options={"max_pixels": str(MAX_VIDEO_PIXELS)},
    )
