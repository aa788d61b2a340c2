"""Opening a picture with the Pillow plugin for its format, within the limit on its size."""

import io
import os
import struct
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import BinaryIO, NamedTuple

from PIL import ExifTags, Image, PngImagePlugin
from PIL.AvifImagePlugin import AvifImageFile
from PIL.BmpImagePlugin import BmpImageFile
from PIL.GifImagePlugin import GifImageFile
from PIL.ImageFile import ImageFile
from PIL.JpegImagePlugin import JpegImageFile
from PIL.PngImagePlugin import PngImageFile
from PIL.PpmImagePlugin import PpmImageFile
from PIL.TiffImagePlugin import ImageFileDirectory_v2, TiffImageFile
from PIL.WebPImagePlugin import WebPImageFile

from huelex._extras import require
from huelex.io._code_points import Signal
from huelex.io._files import HEAD_BYTES, PictureSource, open_file, open_held, suffix_of
from huelex.io._formats import RAW_SUFFIXES, picture_format
from huelex.io.image import _jpeg, _png
from huelex.io.image._settings import Override, strictly
from huelex.io.image._tags import signal_in

MAX_PICTURE_PIXELS = 2**28
_MAX_JPEG_BYTES = 2**30

# What Pillow's plugins raise for a file that they cannot decode.
DECODING_ERRORS = (
    OSError,
    ValueError,
    SyntaxError,
    EOFError,
    RuntimeError,
    IndexError,
    KeyError,
    TypeError,
    OverflowError,
    struct.error,
    Image.DecompressionBombError,
)
_PLUGINS: dict[str, type[ImageFile]] = {
    "AVIF": AvifImageFile,
    "BMP": BmpImageFile,
    "GIF": GifImageFile,
    "JPEG": JpegImageFile,
    "PNG": PngImageFile,
    "PPM": PpmImageFile,
    "TIFF": TiffImageFile,
    "WEBP": WebPImageFile,
}
# Pillow's own limit refuses a 200-megapixel photograph, and no call takes another. It is raised
# only while such a picture is open. The AVIF plugin allows half of the setting.
_raised_limit = Override(Image, "MAX_IMAGE_PIXELS", 2 * MAX_PICTURE_PIXELS)
_PIXELS_PER_LIMIT = {"AVIF": 0.5, "GIF": 1, "JPEG": 1, "TIFF": 1, "WEBP": 2}
# Editors write megabytes of XMP into one chunk. Pillow's limit on all text together still holds.
_raised_text_limit = Override(PngImagePlugin, "MAX_TEXT_CHUNK", 2**26)


class Picture(NamedTuple):
    """A Pillow image, the file that it is still to be decoded from, and any H.273 signal."""

    image: Image.Image
    file: BinaryIO | None
    signal: Signal | None


@contextmanager
def open_picture(source: PictureSource, file: BinaryIO | None = None) -> Iterator[Picture]:
    """Open a picture without decoding it. Decoding errors in the block name the file.

    `file` is the same file, if the caller has opened it already.
    """
    with ExitStack() as stack:
        if isinstance(source, str | os.PathLike):
            name, file = source, file or stack.enter_context(open_file(source))
        else:
            label, file = getattr(source, "name", None), open_held(source)
            name = label if isinstance(label, str) else "the data"
        file.seek(0)
        kind = picture_format(file.read(HEAD_BYTES))
        if kind is None:
            raise ValueError(
                f"{name} is not a JPEG, PNG, TIFF, WebP, AVIF, HEIC, GIF, BMP or PNM picture"
            )
        if kind == "TIFF" and suffix_of(name) in RAW_SUFFIXES:
            raise ValueError(f"{name} is a camera raw file: develop it to JPEG or TIFF first")
        try:
            yield strictly(partial(_open, file, kind, stack))
        except DECODING_ERRORS as error:
            raise ValueError(f"cannot read {name}: {error}") from error


def check_size(width: int, height: int) -> None:
    """Refuse a size past the limit."""
    if width * height > MAX_PICTURE_PIXELS:
        raise ValueError(
            f"it declares {width} x {height} pixels, and the limit is {MAX_PICTURE_PIXELS:,}"
        )


def _open(file: BinaryIO, kind: str, stack: ExitStack) -> Picture:
    def allow(width: int, height: int) -> None:
        check_size(width, height)
        limit, share = _raised_limit.usual, _PIXELS_PER_LIMIT.get(kind)
        if limit and share and width * height > limit * share:
            stack.enter_context(_raised_limit.held())

    file.seek(0)
    # These two plugins check the size, and would warn, as soon as they have read it.
    if kind == "JPEG":
        length = min(file.seek(0, io.SEEK_END), _MAX_JPEG_BYTES)
        file.seek(0)
        file = io.BytesIO(data := file.read(length))
        allow(*_jpeg.declared_size(data))
    elif kind == "TIFF":
        allow(*_tiff_size(file))
    elif kind == "PNG" and _png.max_inflated_chunk(file) > _raised_text_limit.usual:
        stack.enter_context(_raised_text_limit.held())
    plugin = require("pi_heif", "heif").HeifImageFile if kind == "HEIF" else _PLUGINS[kind]
    try:
        file.seek(0)
        image = plugin(file)
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        stack.enter_context(_raised_limit.held())
        file.seek(0)
        image = plugin(file)
    allow(*image.size)
    position = file.tell()
    signal = signal_in(image, file)
    file.seek(position)
    return Picture(image, file, signal)


def _tiff_size(file: BinaryIO) -> tuple[int, int]:
    header = file.read(16)
    big_tiff = b"+" in header[2:4]
    tags = ImageFileDirectory_v2(header if big_tiff else header[:8])
    file.seek(tags.next)
    tags.load(file)
    return tags.get(ExifTags.Base.ImageWidth, 0), tags.get(ExifTags.Base.ImageLength, 0)
