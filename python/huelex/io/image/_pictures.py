"""Reading pictures as upright sRGB arrays."""

import struct
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageFile

from huelex._extras import require
from huelex._typing import StrPath
from huelex.color import to_rgb
from huelex.io._files import HEAD_BYTES, RAW_SUFFIXES, open_file, picture_format, suffix_of
from huelex.io._hdr import PRIMARIES, TRANSFERS, to_sdr
from huelex.io.image._profiles import is_srgb, to_srgb
from huelex.io.image._tags import code_points, profile_of

MAX_PICTURE_PIXELS = 2**28

_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_STRIP_PIXELS = 2**16
_THUMBNAIL_PIXELS = 2**14  # Up to here, copying costs less than arranging not to.
# What Pillow's plugins raise for a file that they cannot decode.
_DECODING_ERRORS = (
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
_pillow_limit = threading.RLock()


def read_image(path: StrPath | Image.Image) -> NDArray[np.uint8]:
    """Read a picture as it is meant to be seen: upright, and in sRGB.

    The format is told from the content, not the name. An animation gives its first frame. A PIL
    image is converted in the same way, but is not turned, so that the result has its size.

    Returns
    -------
    uint8 array of shape (H, W, 3), or (H, W, 4) if the file has transparency

    Raises
    ------
    ValueError
        If the file is not a picture, is damaged or cut short, or exceeds 2**28 pixels.
    OSError
        If the file cannot be opened.
    """
    if isinstance(path, Image.Image):
        return decode(path, turn=False)
    with open_picture(path) as picture:
        pixels = decode_view(picture)
    return pixels if pixels.flags.c_contiguous else to_rgb(pixels, threads=1)


def decode_view(picture: ImageFile.ImageFile) -> NDArray[np.uint8]:
    """Do as `decode` does, but save a copy where the result can be a strided view."""
    if not (
        picture.format in ("JPEG", "MPO")
        and picture.mode == "RGB"
        and _orientation(picture) not in _TURNS
        and is_srgb(profile_of(picture, None))
    ):
        return decode(picture)
    if picture.width * picture.height <= _THUMBNAIL_PIXELS:
        shape = picture.height, picture.width, 3
        return np.ndarray(shape, np.uint8, bytearray(picture.tobytes()))
    # Pillow keeps RGB in four bytes a pixel, and decodes into any memory that it is lent.
    memory = np.empty((picture.height, picture.width, 4), np.uint8)
    lent = Image.frombuffer("RGBX", picture.size, memory, "raw", "RGBX", 0, 1).im
    picture.im = lent
    picture.load()
    return memory[..., :3] if picture.im is lent else decode(picture)


def read_mask(path: StrPath) -> NDArray[np.bool_]:
    """Read a picture that selects pixels, as an upright bool array of shape (H, W).

    If the picture has transparent pixels, those at least half opaque are selected. Otherwise the
    bright ones are: white or any colour on black, or any number but 0 in a map of small numbers.
    """
    with open_picture(path) as picture:
        if picture.mode.split(";")[0] in ("I", "L") and not picture.has_transparency_data:
            picture.load()
            levels = np.asarray(_upright(picture, _orientation(picture)))
        else:
            pixels = decode(picture)
            if pixels.shape[2] == 4 and pixels[..., 3].min() < 128:
                return pixels[..., 3] >= 128
            levels = np.maximum(np.maximum(pixels[..., 0], pixels[..., 1]), pixels[..., 2])
        peak = int(levels.max())
        # Soft edges and compression leave faint values around a painted mask.
        painted = peak >= 128 or picture.format in ("JPEG", "MPO")
        return np.asarray(levels > (peak // 2 if painted else 0))


@contextmanager
def open_picture(path: StrPath) -> Iterator[ImageFile.ImageFile]:
    """Open a picture without decoding it. Decoding errors in the block name the file."""
    with open_file(path) as file, ExitStack() as stack:
        kind = picture_format(file.read(HEAD_BYTES))
        if kind is None:
            raise ValueError(
                f"{path} is not a JPEG, PNG, TIFF, WebP, AVIF, HEIC, GIF, BMP or PNM picture"
            )
        if kind == "TIFF" and suffix_of(path) in RAW_SUFFIXES:
            raise ValueError(f"{path} is a camera raw file: develop it to JPEG or TIFF first")
        try:
            try:
                picture = _open(file, kind)
            except (Image.DecompressionBombError, Image.DecompressionBombWarning):
                stack.enter_context(_without_pillow_limit())
                picture = _open(file, kind)
            if picture.width * picture.height > MAX_PICTURE_PIXELS:
                raise ValueError(
                    f"it declares {picture.width} x {picture.height} pixels, "
                    f"and the limit is {MAX_PICTURE_PIXELS:,}"
                )
            yield picture
        except _DECODING_ERRORS as error:
            raise ValueError(f"cannot read {path}: {error}") from error


def _open(file: BinaryIO, kind: str) -> ImageFile.ImageFile:
    if kind == "HEIF":
        file.seek(0)
        picture: ImageFile.ImageFile = require("pi_heif", "heif").HeifImageFile(file)
        return picture
    return Image.open(file, formats=[kind])


@contextmanager
def _without_pillow_limit() -> Iterator[None]:
    """Suspend Pillow's size limit, which refuses a 200-megapixel photograph. Ours still holds."""
    with _pillow_limit:
        limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
        try:
            yield
        finally:
            Image.MAX_IMAGE_PIXELS = limit


def decode(picture: Image.Image, *, turn: bool = True) -> NDArray[np.uint8]:
    """Decode the current frame of an open picture to upright sRGB, with alpha if it has any."""
    points = keyed = None
    if isinstance(picture, ImageFile.ImageFile):
        points, keyed = code_points(picture), _keyed_alpha(picture)
    picture.load()
    orientation = _orientation(picture) if turn else 1
    profile = profile_of(picture, points)
    image = _upright(_to_8_bits(picture), orientation)

    alpha = None
    if keyed is not None:
        alpha = _upright(keyed, orientation)
    elif image.has_transparency_data:
        if image.mode not in ("LA", "RGBA"):
            image = image.convert("LA" if image.mode == "La" else "RGBA")
        alpha = image.getchannel("A")

    # Strips keep each intermediate copy in the cache, and a huge picture's memory low.
    width, height = image.size
    pixels = np.empty((height, width, 3 if alpha is None else 4), np.uint8)
    rows = max(1, _STRIP_PIXELS // max(1, width))
    for top in range(0, height if width else 0, rows):
        box = (0, top, width, min(top + rows, height))
        strip = image.crop(box)
        strip = to_srgb(strip.convert("L") if strip.mode in ("1", "LA") else strip, profile)
        if alpha is not None:
            strip.putalpha(alpha.crop(box))
        pixels[top : top + rows] = np.frombuffer(strip.tobytes(), np.uint8).reshape(
            -1, *pixels.shape[1:]
        )
    if points is not None and points[1] in TRANSFERS:
        return to_sdr(pixels, TRANSFERS[points[1]], PRIMARIES.get(points[0], "bt709"))
    return pixels


def _orientation(picture: Image.Image) -> int:
    if picture.format == "JPEG" and "exif" not in picture.info and "xmp" not in picture.info:
        return 1
    try:
        return int(picture.getexif().get(ExifTags.Base.Orientation, 1))
    except _DECODING_ERRORS:  # Viewers show a picture with unreadable EXIF data as it is stored.
        return 1


def _upright(image: Image.Image, orientation: int) -> Image.Image:
    return image.transpose(_TURNS[orientation]) if orientation in _TURNS else image


def _keyed_alpha(picture: ImageFile.ImageFile) -> Image.Image | None:
    """Return the alpha that a PNG's colour key stands for, where Pillow would misapply the key.

    The key has the file's bit depth, while the samples of a 16-bit file are reduced to 8 bits.
    """
    key = picture.info.get("transparency")
    if key is None or picture.format != "PNG" or not picture.tile:
        return None
    stored = picture.tile[0].args
    if stored == "RGB;16B":
        assert picture.fp is not None
        low = _open(picture.fp, "PNG")  # type: ignore[arg-type]
        low.tile = [low.tile[0]._replace(args="RGB;16L")]  # Picks the other byte of each sample.
        samples = np.asarray(low) | np.asarray(picture).astype(np.uint16) << 8
        opaque = (samples != key).any(axis=2)
    elif stored == "I;16B":
        opaque = np.asarray(picture) != key
    else:
        return None
    return Image.fromarray(opaque * np.uint8(255))


def _to_8_bits(picture: Image.Image) -> Image.Image:
    """Scale deep grey pictures, which Pillow's own conversion would clip."""
    if picture.mode[0] not in "IF":
        return picture
    tags = getattr(picture, "tag_v2", {})
    bits = tags.get(ExifTags.Base.BitsPerSample, (16,))[0]
    white = 1 if picture.mode == "F" else 2 ** min(bits, 16) - 1
    levels = np.array(picture, np.float32)
    if not -0.1 * white <= levels.min() <= levels.max() <= 1.1 * white:
        raise ValueError(
            f"its samples run from {levels.min():g} to {levels.max():g}, not from 0 to {white}: "
            "it holds measurements rather than colours"
        )
    levels *= 255 / white
    if tags.get(ExifTags.Base.PhotometricInterpretation) == 0:  # Zero is white.
        levels = 255 - levels
    return Image.fromarray(levels.round().clip(0, 255).astype(np.uint8))
