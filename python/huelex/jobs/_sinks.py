"""Where each frame's result goes: a picture, a video or lines of text."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from huelex._typing import StrPath
from huelex.color import Frame
from huelex.drawing import Letterbox
from huelex.io import Clip, atomic_output, errors_naming, standard_output, suffix_of
from huelex.io.image import PICTURE_FORMATS, save_picture

T = TypeVar("T")
RGBArray = NDArray[np.uint8]
Write = Callable[[Frame, T], None]

_VIDEO_FORMATS = {".mp4": "mp4", ".m4v": "mp4", ".mov": "mov", ".mkv": "matroska"}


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
        path = self.path
        with atomic_output(path, overwrite) as file, self.start(file, clip) as write:

            def write_or_name(frame: Frame, result: T) -> None:
                with errors_naming(path):  # Several sinks are open at once.
                    write(frame, result)

            yield write_or_name


def picture_sink(path: StrPath, threads: int | None = None) -> Sink[RGBArray]:
    """Write sRGB arrays as a picture or as H.264 video, according to the extension."""
    if str(path) == "-":
        return _pipe_sink(threads)
    suffix = known_suffix(path, [*PICTURE_FORMATS, *_VIDEO_FORMATS])

    @contextmanager
    def start(file: Path, clip: Clip) -> Iterator[Write[RGBArray]]:
        if suffix in PICTURE_FORMATS:
            require_still(path, clip, ".mp4")
            yield lambda _, rgb: save_picture(Image.fromarray(rgb), file, **PICTURE_FORMATS[suffix])
            return
        with _video(file, _VIDEO_FORMATS[suffix], clip, threads) as write:
            yield write

    return Sink(path, start)


def _pipe_sink(threads: int | None) -> Sink[RGBArray]:
    """Write Matroska video to standard output, or PNG for a single picture."""
    if sys.stdout is not None and sys.stdout.isatty():
        raise ValueError("standard output is a terminal: pipe it to a player or into a file")

    @contextmanager
    def start(_: Path, clip: Clip) -> Iterator[Write[RGBArray]]:
        with standard_output() as out:
            if clip.still:
                yield lambda _, rgb: Image.fromarray(rgb).save(out, **PICTURE_FORMATS[".png"])
                return
            with _video(out, "matroska", clip, threads) as write:
                yield write

    return Sink(None, start)


@contextmanager
def _video(
    target: Path | BinaryIO, format: str, clip: Clip, threads: int | None
) -> Iterator[Write[RGBArray]]:
    from huelex.io.video import VideoWriter

    letterbox = Letterbox(Image.Resampling.BILINEAR, 0)
    with VideoWriter(target, format, clip, threads) as writer:
        yield lambda frame, rgb: writer.write(letterbox(rgb), frame.time or 0.0)


def text_sink(path: StrPath | None, text: Callable[[Frame, T], str]) -> Sink[T]:
    """Write `text(frame, result)`, line ends included, to a file or to standard output."""

    @contextmanager
    def start(file: Path, _: Clip) -> Iterator[Write[T]]:
        with standard_output() if path is None else file.open("wb") as out:

            def write(frame: Frame, result: T) -> None:
                out.write(text(frame, result).encode())
                if path is None:
                    out.flush()

            yield write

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
