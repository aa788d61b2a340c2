"""Labels written without loss, for programs to read."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from huelex._typing import StrPath
from huelex.drawing import Letterbox
from huelex.io import Clip
from huelex.io.image import PICTURE_FORMATS, save_picture
from huelex.jobs._sinks import (
    Sink,
    Write,
    known_suffix,
    require_still,
)
from huelex.naming import UNLABELED, Lexicon

LabelArray = NDArray[np.uint8]


def label_sink(path: StrPath, lexicon: Lexicon, threads: int | None = None) -> Sink[LabelArray]:
    """Write labels without loss: as a palette PNG, a .npy array, or FFV1 video in a .mkv file."""
    suffix = known_suffix(path, [".png", ".npy", ".mkv"])
    terms = json.dumps(lexicon.terms)

    @contextmanager
    def start(file: Path, clip: Clip) -> Iterator[Write[LabelArray]]:
        letterbox = Letterbox(Image.Resampling.NEAREST, UNLABELED)
        if suffix == ".png":
            require_still(path, clip, ".mkv or .npy")
            yield lambda _, labels: _save_palette_png(file, labels, lexicon, terms)
        elif suffix == ".npy":
            with _growing_array(file, stacked=not clip.still) as append:
                yield lambda _, labels: append(letterbox(labels))
        else:
            from huelex.io.video import LabelVideoWriter

            with LabelVideoWriter(file, clip, {"terms": terms}, threads) as writer:
                yield lambda frame, labels: writer.write(letterbox(labels), frame.time or 0.0)

    return Sink(path, start)


def _save_palette_png(file: Path, labels: LabelArray, lexicon: Lexicon, terms: str) -> None:
    from PIL.PngImagePlugin import PngInfo

    picture = Image.fromarray(labels)
    palette = np.full((256, 3), lexicon.unlabeled_color, np.uint8)
    palette[: len(lexicon.terms)] = lexicon.colors
    picture.putpalette(palette.tobytes())
    info = PngInfo()
    info.add_text("terms", terms)
    save_picture(picture, file, pnginfo=info, transparency=UNLABELED, **PICTURE_FORMATS[".png"])


@contextmanager
def _growing_array(file: Path, stacked: bool) -> Iterator[Callable[[LabelArray], None]]:
    """Write frames to a .npy file as they come. Its header has room for the count to grow."""
    count = 0
    shape: tuple[int, ...] = ()

    def write_header() -> None:
        full = (count, *shape) if stacked else shape
        header = {"descr": "|u1", "fortran_order": False, "shape": full}
        np.lib.format.write_array_header_1_0(out, header)

    def append(labels: LabelArray) -> None:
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
