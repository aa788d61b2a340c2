"""Telling pictures and videos by their first bytes and their extensions."""

import re
from typing import BinaryIO

PICTURE_SUFFIXES = frozenset(
    {".apng", ".avif", ".bmp", ".gif", ".heic", ".heif", ".hif", ".jfif", ".jpe", ".jpeg", ".jpg"}
    | {".mpo", ".pbm", ".pgm", ".png", ".pnm", ".ppm", ".tif", ".tiff", ".webp"}
)
VIDEO_SUFFIXES = frozenset(
    {".264", ".265", ".3g2", ".3gp", ".asf", ".avi", ".dav", ".dv", ".flv", ".h264", ".h265"}
    | {".hevc", ".ivf", ".m2ts", ".m2v", ".m4v", ".mjpeg", ".mjpg", ".mkv", ".mov", ".mp4"}
    | {".mpeg", ".mpg", ".mts", ".mxf", ".ogv", ".ts", ".vob", ".webm", ".wmv", ".y4m"}
)
# Camera raw files are TIFF files whose first picture is only a thumbnail.
RAW_SUFFIXES = frozenset({".arw", ".cr2", ".dng", ".nef", ".nrw", ".pef", ".sr2", ".srw"})

# Each group is named after the Pillow plugin that reads the format.
_PICTURE = re.compile(
    rb"(?P<JPEG>\xff\xd8\xff)|(?P<PNG>\x89PNG\r\n\x1a\n)|(?P<GIF>GIF8[79]a)|(?P<WEBP>RIFF....WEBP)"
    rb"|(?P<TIFF>II[*+]\0|MM\0[*+])|(?P<BMP>BM.{12}[\x0c-\x7c]\0\0\0)|(?P<PPM>P[1-6]\s+[#\d])"
    rb"|(?P<AVIF>....ftypavi[fs])|(?P<HEIF>....ftyp(?:he[iv][cxms]|m[is]f[12]|miaf))",
    re.DOTALL,
)
# What a network camera sends: lines of text, and then each JPEG after a blank line.
_MULTIPART = re.compile(rb"[\t\r\n -~]*image/jpe?g[\t\r\n -~]*\n\xff\xd8\xff", re.IGNORECASE)
_NEXT_JPEG = re.compile(rb"\xff\xd9[\0\r\n]*\xff\xd8\xff")
_MOTION_JPEG_BYTES = 2**24
_BINARY = re.compile(rb"[\0-\x08\x0e-\x1a]")


def picture_format(head: bytes) -> str | None:
    """Name the picture format of a file that starts with `head`, if it is one that huelex reads."""
    if not (match := _PICTURE.match(head)):
        return None
    if match.lastgroup == "HEIF" and head[8:9] == b"m":  # The other brands tell the codec.
        brands = head[16 : int.from_bytes(head[:4])]
        return "AVIF" if b"avif" in brands or b"avis" in brands else "HEIF"
    return match.lastgroup


def is_motion_jpeg(head: bytes, suffix: str, file: BinaryIO) -> bool:
    """Tell whether `file`, which has been read as far as `head`, is one JPEG after another.

    A photograph may hold a few further JPEGs too, such as a preview and a gain map, so a picture's
    extension is believed.
    """
    if not head.startswith(b"\xff\xd8\xff"):
        return picture_format(head) is None and _MULTIPART.match(head) is not None
    if suffix in (".mjpeg", ".mjpg"):
        return True
    if suffix in PICTURE_SUFFIXES:
        return False
    return len(_NEXT_JPEG.findall(head + file.read(_MOTION_JPEG_BYTES))) >= 3


def may_be_video(head: bytes) -> bool:
    """Tell whether a file is worth showing to FFmpeg. Text is not."""
    return head.startswith(b"YUV4MPEG2") or _BINARY.search(head) is not None
