"""Finding pictures and videos, and telling them apart by their content."""

# Making a Path for each file shows beside the decoding of a small picture.
# ruff: noqa: PTH116, PTH122, PTH123

import os
import re
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from huelex._typing import StrPath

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

HEAD_BYTES = 64

# Each group is named after the Pillow plugin that reads the format.
_PICTURE = re.compile(
    rb"(?P<JPEG>\xff\xd8\xff)|(?P<PNG>\x89PNG\r\n\x1a\n)|(?P<GIF>GIF8[79]a)|(?P<WEBP>RIFF....WEBP)"
    rb"|(?P<TIFF>II[*+]\0|MM\0[*+])|(?P<BMP>BM.{12}[\x0c-\x7c]\0\0\0)|(?P<PPM>P[1-6]\s+[#\d])"
    rb"|(?P<AVIF>....ftyp(?:avi[fs]|m[is]f1(?:....)+?avi[fs]))"
    rb"|(?P<HEIF>....ftyp(?:he[iv][cxms]|m[is]f1))",
    re.DOTALL,
)
_VIDEO = re.compile(rb"....ftyp(?:isom|mp4|qt  )|\x1a\x45\xdf\xa3|RIFF....AVI ", re.DOTALL)


def open_file(path: StrPath) -> BinaryIO:
    """Open a regular file for reading. A pipe or a device could block for ever, and is refused."""
    status = os.stat(path)
    if not (stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)):
        raise ValueError(f"{path} is not a regular file")
    if stat.S_ISREG(status.st_mode) and status.st_size == 0:
        raise ValueError(f"{path} is empty")
    return open(path, "rb")


def read_head(path: StrPath) -> bytes:
    """Return enough of a file's start to tell its format."""
    with open_file(path) as file:
        return file.read(HEAD_BYTES)


def picture_format(head: bytes) -> str | None:
    """Name the picture format of a file that starts with `head`, if it is one that huelex reads."""
    match = _PICTURE.match(head)
    return match.lastgroup if match else None


def suffix_of(path: StrPath) -> str:
    """Return a file's extension in lower case, with its dot."""
    return os.path.splitext(path)[1].lower()


def find_pictures(folder: StrPath) -> list[Path]:
    """List the pictures in `folder` and its subfolders, sorted by path.

    A picture is a file with a picture's extension, in any letter case, or with a picture's
    content. Names that start with a dot are skipped.
    """
    return [Path(path) for path in walk(folder, videos=False)]


def walk(folder: StrPath, *, videos: bool) -> Iterator[str]:
    """Yield the pictures under `folder`, and the videos if asked, sorted by path.

    A subfolder that cannot be listed is yielded itself, so that whoever opens it reports it.
    """
    return _walk(_entries(Path(folder)), videos, (Path(folder).resolve(),))


def _entries(folder: StrPath) -> list[os.DirEntry[str]]:
    with os.scandir(folder) as entries:
        return sorted((e for e in entries if not e.name.startswith(".")), key=lambda e: e.name)


def _walk(
    entries: list[os.DirEntry[str]], videos: bool, parents: tuple[Path, ...]
) -> Iterator[str]:
    for entry in entries:
        path = entry.path.removeprefix(f".{os.sep}")
        try:
            inside = _entries(path) if entry.is_dir() else None
        except OSError:
            yield path
            continue
        if inside is None:
            if _is_wanted(path, videos):
                yield path
        elif (target := Path(path).resolve()) not in parents:  # A link may lead back up the tree.
            yield from _walk(inside, videos, (*parents, target))


def _is_wanted(path: str, videos: bool) -> bool:
    suffix = suffix_of(path)
    if suffix in PICTURE_SUFFIXES or (videos and suffix in VIDEO_SUFFIXES):
        return True
    if suffix in VIDEO_SUFFIXES or suffix in RAW_SUFFIXES:
        return False
    try:
        head = read_head(path)
    except (OSError, ValueError):
        return False
    return picture_format(head) is not None or (videos and _VIDEO.match(head) is not None)
