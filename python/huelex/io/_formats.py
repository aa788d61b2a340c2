"""Telling pictures and videos by their extensions and their first bytes."""

import re

PICTURE_SUFFIXES = frozenset(
    {".apng", ".avif", ".bmp", ".gif", ".heic", ".heif", ".hif", ".jfif", ".jpe", ".jpeg", ".jpg"}
    | {".pbm", ".pgm", ".png", ".pnm", ".ppm", ".tif", ".tiff", ".webp"}
)
VIDEO_SUFFIXES = frozenset(
    {".3gp", ".avi", ".flv", ".h264", ".h265", ".hevc", ".m2ts", ".m4v", ".mjpeg", ".mkv", ".mov"}
    | {".mp4", ".mpeg", ".mpg", ".mts", ".mxf", ".ogv", ".ts", ".webm", ".wmv", ".y4m"}
)
# Camera raw files are TIFF files whose first picture is only a thumbnail.
RAW_SUFFIXES = frozenset({".arw", ".cr2", ".dng", ".nef", ".nrw", ".pef", ".sr2", ".srw"})

# Each group is named after the Pillow plugin that reads the format.
_PICTURE = re.compile(
    rb"(?P<JPEG>\xff\xd8\xff)|(?P<PNG>\x89PNG\r\n\x1a\n)|(?P<GIF>GIF8[79]a)|(?P<WEBP>RIFF....WEBP)"
    rb"|(?P<TIFF>II[*+]\0|MM\0[*+])|(?P<BMP>BM.{12}[\x0c-\x7c]\0\0\0)|(?P<PPM>P[1-6]\s+[#\d])"
    rb"|(?P<AVIF>....ftyp(?:avi[fs]|m[is]f1(?:....)+?avi[fs]))"
    rb"|(?P<HEIF>....ftyp(?:he[iv][cxms]|m[is]f1))",
    re.DOTALL,
)
_VIDEO = re.compile(rb"....ftyp(?:isom|mp4|qt  )|\x1a\x45\xdf\xa3|RIFF....AVI ", re.DOTALL)


def picture_format(head: bytes) -> str | None:
    """Name the picture format of a file that starts with `head`, if it is one that huelex reads."""
    match = _PICTURE.match(head)
    return match.lastgroup if match else None


def starts_like_video(head: bytes) -> bool:
    """Tell whether `head` is the start of an MP4, QuickTime, Matroska or AVI file."""
    return _VIDEO.match(head) is not None
