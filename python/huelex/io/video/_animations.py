"""Pictures and animations as clips."""

from collections.abc import Generator
from fractions import Fraction
from itertools import count

from huelex._typing import StrPath
from huelex.color import Frame
from huelex.io._clips import Clip, DamagedVideoError
from huelex.io.image import decode, decode_view, open_picture

# Browsers show a frame for this long when it asks for 10 ms or less.
_DEFAULT_MS = 100
# In other formats, further pictures are pages, previews or depth maps.
_ANIMATED = ("GIF", "PNG", "WEBP", "AVIF")


def open_animation(path: StrPath, kind: str) -> Clip:
    """Open an animated GIF, PNG, WebP or AVIF, or any picture as a clip of one frame."""
    if kind in _ANIMATED:
        with open_picture(path) as picture:
            if getattr(picture, "is_animated", False):
                picture.load()
                rate = Fraction(1000, _milliseconds(picture.info.get("duration")))
                return Clip(_frames(path), rate=rate)
    return Clip(_still(path), count=1, still=True)


def _milliseconds(duration: float | None) -> int:
    return round(duration) if duration and duration > 10 else _DEFAULT_MS


def _still(path: StrPath) -> Generator[Frame, None, None]:
    with open_picture(path) as picture:
        pixels = decode_view(picture)
    picture.close()  # Frees the decoder's copy while the frame is in use.
    yield Frame.from_rgb(pixels, time=0.0)


def _frames(path: StrPath) -> Generator[Frame, None, None]:
    index = elapsed = 0
    try:
        with open_picture(path) as picture:
            for index in count():
                try:
                    picture.seek(index)
                except EOFError:
                    if picture.format != "GIF" and index < getattr(picture, "n_frames", 0):
                        raise
                    return
                yield Frame.from_rgb(decode(picture), time=elapsed / 1000)
                elapsed += _milliseconds(picture.info.get("duration"))
    except ValueError as error:
        raise DamagedVideoError(
            f"{path} is damaged at {elapsed / 1000:.2f} s, after {index} frames: {error.__cause__}"
        ) from error
