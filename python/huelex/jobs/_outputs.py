"""The files that a run over a clip can write: pictures, video, labels and lines of text."""

import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from huelex._typing import StrPath
from huelex.color import Frame
from huelex.io import Clip, atomic_output, suffix_of
from huelex.naming import UNLABELED, Lexicon

T = TypeVar("T")
Pixels = NDArray[np.uint8]
Write = Callable[[Frame, T], None]

_VIDEO_FORMATS = {".mp4": "mp4", ".m4v": "mp4", ".mov": "mov", ".mkv": "matroska"}
_JPEG = {"format": "JPEG", "quality": 92, "subsampling": 0}
_TIFF = {"format": "TIFF", "compression": "tiff_adobe_deflate"}
_PICTURE_FORMATS: dict[str, dict[str, Any]] = {
    ".png": {"format": "PNG", "compress_level": 1},
    ".jpg": _JPEG,
    ".jpeg": _JPEG,
    ".webp": {"format": "WEBP", "lossless": True, "method": 0},
    ".tif": _TIFF,
    ".tiff": _TIFF,
    ".bmp": {"format": "BMP"},
}


@dataclass(frozen=True)
class Output(Generic[T]):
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


def refuse_clashes(outputs: Iterable[StrPath | None], inputs: Iterable[StrPath] = ()) -> None:
    """Raise a ValueError if two outputs are one file, or an output is one of `inputs`."""
    paths = [Path(path) for path in outputs if path is not None]
    if len({path.resolve() for path in paths}) < len(paths):
        raise ValueError("two outputs have the same name")
    if existing := set(map(_identity, paths)) - {None}:
        for source in inputs:
            if _identity(source) in existing:
                raise ValueError(f"{source} is an input, and an input is never overwritten")


def _identity(path: StrPath) -> tuple[int, int] | None:
    try:
        status = os.stat(path)  # noqa: PTH116
    except OSError:
        return None
    return status.st_dev, status.st_ino


def picture_output(path: StrPath, threads: int | None = None) -> Output[Pixels]:
    """Write sRGB arrays as a picture or as H.264 video, according to the extension."""
    suffix = _suffix(path, [*_PICTURE_FORMATS, *_VIDEO_FORMATS])

    @contextmanager
    def start(file: Path, clip: Clip) -> Iterator[Write[Pixels]]:
        if suffix in _PICTURE_FORMATS:
            _require_still(path, clip, ".mp4")
            yield lambda _, rgb: Image.fromarray(rgb).save(file, **_PICTURE_FORMATS[suffix])
            return
        from huelex.io.video import VideoWriter

        fit = _Fitter(Image.Resampling.BILINEAR, 0)
        with VideoWriter(file, _VIDEO_FORMATS[suffix], clip, threads) as writer:
            yield lambda frame, rgb: writer.write(fit(rgb), frame.time)

    return Output(path, start)


def label_output(path: StrPath, lexicon: Lexicon, threads: int | None = None) -> Output[Pixels]:
    """Write labels without loss: as a palette PNG, a .npy array, or FFV1 video in a .mkv file."""
    suffix = _suffix(path, [".png", ".npy", ".mkv"])
    terms = json.dumps(lexicon.terms)

    @contextmanager
    def start(file: Path, clip: Clip) -> Iterator[Write[Pixels]]:
        fit = _Fitter(Image.Resampling.NEAREST, UNLABELED)
        if suffix == ".png":
            _require_still(path, clip, ".mkv or .npy")
            yield lambda _, labels: _save_palette_png(file, labels, lexicon, terms)
        elif suffix == ".npy":
            with _growing_array(file, stacked=not clip.still) as append:
                yield lambda _, labels: append(fit(labels))
        else:
            from huelex.io.video import LabelVideoWriter

            with LabelVideoWriter(file, clip, {"terms": terms}, threads) as writer:
                yield lambda frame, labels: writer.write(fit(labels), frame.time)

    return Output(path, start)


def text_output(path: StrPath | None, text: Callable[[Frame, T], str]) -> Output[T]:
    """Write `text(frame, result)`, line ends included, to a file or to standard output."""

    @contextmanager
    def start(file: Path, _: Clip) -> Iterator[Write[T]]:
        with nullcontext(sys.stdout) if path is None else file.open("w", encoding="utf-8") as out:
            yield lambda frame, result: print(text(frame, result), end="", file=out, flush=not path)

    return Output(path, start)


def _suffix(path: StrPath, known: Sequence[str]) -> str:
    suffix = suffix_of(path)
    if suffix not in known:
        raise ValueError(f"cannot write {path}: its name must end in one of {' '.join(known)}")
    return suffix


def _require_still(path: StrPath, clip: Clip, instead: str) -> None:
    if not clip.still:
        raise ValueError(f"{path} holds one picture, and the source moves: write {instead} instead")


class _Fitter:
    """Keeps frames at the first one's size: others are scaled to fit, centred, and padded."""

    def __init__(self, resampling: Image.Resampling, fill: int) -> None:
        self._resampling, self._fill = resampling, fill
        self._shape: tuple[int, ...] | None = None

    def __call__(self, pixels: Pixels) -> Pixels:
        self._shape = self._shape or pixels.shape
        if pixels.shape == self._shape:
            return pixels
        room = np.array(self._shape[:2])
        size = np.maximum(1, np.round((room / pixels.shape[:2]).min() * np.array(pixels.shape[:2])))
        height, width = size.astype(int).tolist()
        top, left = (room - (height, width)) // 2
        fitted = np.full(self._shape, self._fill, np.uint8)
        scaled = Image.fromarray(pixels).resize((width, height), self._resampling)
        fitted[top : top + height, left : left + width] = np.asarray(scaled)
        return fitted


def _save_palette_png(file: Path, labels: Pixels, lexicon: Lexicon, terms: str) -> None:
    from PIL.PngImagePlugin import PngInfo

    picture = Image.fromarray(labels)
    palette = np.full((256, 3), lexicon.unlabeled_color, np.uint8)
    palette[: len(lexicon.terms)] = lexicon.colors
    picture.putpalette(palette.tobytes())
    info = PngInfo()
    info.add_text("terms", terms)
    picture.save(file, pnginfo=info, transparency=UNLABELED, **_PICTURE_FORMATS[".png"])


@contextmanager
def _growing_array(file: Path, stacked: bool) -> Iterator[Callable[[Pixels], None]]:
    """Write frames to a .npy file as they come. Its header has room for the count to grow."""
    count = 0
    shape: tuple[int, ...] = ()

    def write_header() -> None:
        full = (count, *shape) if stacked else shape
        header = {"descr": "|u1", "fortran_order": False, "shape": full}
        np.lib.format.write_array_header_1_0(out, header)

    def append(labels: Pixels) -> None:
        nonlocal count, shape
        if not count:
            shape = labels.shape
            write_header()
        out.write(np.ascontiguousarray(labels).data)
        count += 1

    with file.open("wb") as out:
        yield append
        out.seek(0)
        write_header()
