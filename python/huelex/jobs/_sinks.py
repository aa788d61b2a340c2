"""Where each frame's result goes: a picture, a video or lines of text."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from huelex._typing import StrPath
from huelex.color import Frame
from huelex.drawing import Letterbox
from huelex.io import Clip, atomic_output, suffix_of

T = TypeVar("T")
RGBArray = NDArray[np.uint8]
Write = Callable[[Frame, T], None]

_VIDEO_FORMATS = {".mp4": "mp4", ".m4v": "mp4", ".mov": "mov", ".mkv": "matroska"}
_JPEG = {"format": "JPEG", "quality": 92, "subsampling": 0}
_TIFF = {"format": "TIFF", "compression": "tiff_adobe_deflate"}
PICTURE_FORMATS: dict[str, dict[str, Any]] = {
    ".png": {"format": "PNG", "compress_level": 1},
    ".jpg": _JPEG,
    ".jpeg": _JPEG,
    ".webp": {"format": "WEBP", "lossless": True, "method": 0},
    ".tif": _TIFF,
    ".tiff": _TIFF,
    ".bmp": {"format": "BMP"},
}


@dataclass(frozen=True)
class Sink(Generic[T]):
    """A file to write, or standard output if `path` is None.

    `start` is given the path to write to and the clip. Its block gives a function that takes each
    frame with its result, and finishes the file if it ends without an error.
    """

    path: StrPath | None
    start: Callable[[Path, Clip], AbstractContextManager[Write[T]]]

    @contextmanager
    def open(self, clip: Clip, overwrite: bool) -> Iterator[Write[T]]:
        """Start writing. The file takes its name only when the block ends without an error."""
        if self.path is None:
            with self.start(Path(), clip) as write:
                yield write
            return
        with atomic_output(self.path, overwrite) as file:
            try:
                with self.start(file, clip) as write:
                    yield write
            except OSError as error:
                if file.name not in str(error.filename):
                    raise
                raise OSError(error.errno, error.strerror, str(self.path)) from error


def picture_sink(path: StrPath, threads: int | None = None) -> Sink[RGBArray]:
    """Write sRGB arrays as a picture or as H.264 video, according to the extension."""
    suffix = known_suffix(path, [*PICTURE_FORMATS, *_VIDEO_FORMATS])

    @contextmanager
    def start(file: Path, clip: Clip) -> Iterator[Write[RGBArray]]:
        if suffix in PICTURE_FORMATS:
            require_still(path, clip, ".mp4")
            yield lambda _, rgb: Image.fromarray(rgb).save(file, **PICTURE_FORMATS[suffix])
            return
        from huelex.io.video import VideoWriter

        letterbox = Letterbox(Image.Resampling.BILINEAR, 0)
        with VideoWriter(file, _VIDEO_FORMATS[suffix], clip, threads) as writer:
            yield lambda frame, rgb: writer.write(letterbox(rgb), frame.time or 0.0)

    return Sink(path, start)


def text_sink(path: StrPath | None, text: Callable[[Frame, T], str]) -> Sink[T]:
    """Write `text(frame, result)`, line ends included, to a file or to standard output."""

    @contextmanager
    def start(file: Path, _: Clip) -> Iterator[Write[T]]:
        with nullcontext(sys.stdout) if path is None else file.open("w", encoding="utf-8") as out:
            yield lambda frame, result: print(text(frame, result), end="", file=out, flush=not path)

    return Sink(path, start)


def known_suffix(path: StrPath, known: Sequence[str]) -> str:
    """Return the extension of an output, which must be one of `known`."""
    suffix = suffix_of(path)
    if suffix not in known:
        raise ValueError(f"cannot write {path}: its name must end in one of {' '.join(known)}")
    return suffix


def require_still(path: StrPath, clip: Clip, instead: str) -> None:
    """Refuse a picture file for a source that moves."""
    if not clip.still:
        raise ValueError(f"{path} holds one picture, and the source moves: write {instead} instead")
