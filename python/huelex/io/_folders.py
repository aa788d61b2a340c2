"""Finding the pictures and videos under a folder."""

import os
from collections.abc import Iterator
from pathlib import Path

from huelex._typing import StrPath
from huelex.io._files import HEAD_BYTES, open_file, suffix_of
from huelex.io._formats import (
    PICTURE_SUFFIXES,
    RAW_SUFFIXES,
    VIDEO_SUFFIXES,
    is_motion_jpeg,
    may_be_video,
    picture_format,
)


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
    """A file that is named as media is taken, to be read or reported. Any other is looked into."""
    suffix = suffix_of(path)
    if suffix in PICTURE_SUFFIXES or (videos and suffix in VIDEO_SUFFIXES):
        return True
    try:
        with open_file(path) as file:
            head = file.read(HEAD_BYTES)
            if is_motion_jpeg(head, suffix, file):
                return videos
        if (kind := picture_format(head)) is not None:
            return not (kind == "TIFF" and suffix in RAW_SUFFIXES)
        if not (videos and may_be_video(head)):
            return False
        from huelex.io.video import holds_video

        return holds_video(path)
    except (OSError, ValueError):
        return False
