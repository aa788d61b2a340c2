"""Opening a video file with FFmpeg, and telling whether all of it is there."""

import io
import struct
from fractions import Fraction
from pathlib import Path
from typing import BinaryIO

import av
from av.container import InputContainer
from av.rational import AVRational

from huelex._typing import StrPath
from huelex.io._clips import DamagedVideoError
from huelex.io._files import open_file, read_head

MAX_VIDEO_PIXELS = 2**27

# Playlists and scripts, which would have FFmpeg open other files or addresses, are left out.
_FORMATS = (
    "asf,avi,dv,flv,h264,hevc,ivf,m4v,matroska,mjpeg,mov,mpeg,mpegts,mpegvideo,mxf,nut,obu,ogg,"
    "yuv4mpegpipe"
)
_EBML = b"\x1a\x45\xdf\xa3"
_SEGMENT = b"\x18\x53\x80\x67"


def local_url(path: StrPath) -> str:
    """Spell a path so that FFmpeg cannot take it for an address or a protocol."""
    return f"file:{Path(path).absolute()}"


def as_fraction(rational: AVRational) -> Fraction:
    """Convert PyAV's rational. One that is not set becomes zero."""
    return Fraction(rational.numerator, rational.denominator) if rational else Fraction(0)


def open_container(path: StrPath, format: str | None = None) -> InputContainer:
    """Open one local file, and nothing that it may refer to."""
    try:
        return av.open(
            local_url(path),
            "r",
            format=format,
            container_options={"protocol_whitelist": "file", "format_whitelist": _FORMATS},
            options={"max_pixels": str(MAX_VIDEO_PIXELS)},
        )
    except av.FFmpegError as error:
        head = read_head(path)
        if head[4:8] == b"ftyp":
            raise DamagedVideoError(
                f"{path} is cut short or damaged: its index is unreadable, so no frame can be read"
            ) from error
        if is_cut(path):
            raise DamagedVideoError(f"{path} is cut short before its first frame") from error
        raise ValueError(f"{path} is not a picture or video that huelex can read") from error


def is_cut(path: StrPath) -> bool:
    """Tell whether a file is shorter than its own structure says.

    FFmpeg ends most cut files without an error, and durations cannot settle it: sound may outlast
    the picture, and an edit list may hide frames.
    """
    with open_file(path) as file:
        size = file.seek(0, io.SEEK_END)
        file.seek(0)
        head = file.read(1024)
        if head.startswith(_EBML):
            return _matroska_end(head) > size
        if head[4:8] in (b"ftyp", b"moov", b"mdat", b"wide", b"free"):
            return _boxes_end(file) > size
        if head.startswith(b"RIFF"):
            return _riff_end(file) > size
        if head.startswith(b"FLV"):  # Each tag starts with its length, and is followed by it.
            file.seek(-4, io.SEEK_END)
            length = int.from_bytes(file.read(4))
            file.seek(max(0, size - 3 - length))
            return int.from_bytes(file.read(3)) != length - 11
        if head.startswith(b"OggS"):  # The last page is flagged as the end of its stream.
            file.seek(max(0, size - 2**16))
            page = file.read().rpartition(b"OggS\0")[2]
            return len(page) < 22 or not page[0] & 4
        for packet, offset in ((188, 0), (192, 4)):  # Transport streams have packets of one size.
            if head[offset::packet][:4] == b"GGGG":
                return size % packet != 0
    return False


def ends_in_zeros(path: StrPath) -> bool:
    """Tell whether a file ends as an unfinished download does, in space that was never filled."""
    with open_file(path) as file:
        file.seek(max(0, file.seek(0, io.SEEK_END) - 256))
        return not any(file.read())


def _matroska_end(head: bytes) -> int:
    start = head.find(_SEGMENT) + len(_SEGMENT)
    if not len(_SEGMENT) <= start < len(head):
        return 0
    # The first byte's leading zeros give the size's width. All ones is a live stream's "unknown".
    width = 9 - head[start].bit_length()
    ones = (1 << 7 * width) - 1
    length = int.from_bytes(head[start : start + width]) & ones
    return 0 if length == ones else start + width + length


def _boxes_end(file: BinaryIO) -> int:
    position = end = 0
    while file.seek(position) == position and len(header := file.read(16)) >= 8:
        length, kind = struct.unpack(">I4s", header[:8])
        if length == 1:
            length = int.from_bytes(header[8:])
        if not 8 <= length < 2**48:
            break
        position += length
        if kind in (b"mdat", b"moov", b"moof"):  # Phones append data that is no box at all.
            end = position
    return end


def _riff_end(file: BinaryIO) -> int:
    end = 0
    while file.seek(end + end % 2) >= 0 and (header := file.read(8))[:4] == b"RIFF":
        length = int.from_bytes(header[4:], "little")
        if length in (0, 0xFFFFFFFF):  # Written to a pipe, with no way back to fill it in.
            break
        end += end % 2 + 8 + length
    return end
