"""Pictures and animations as clips."""

from collections.abc import Generator
from fractions import Fraction
from itertools import count
from typing import BinaryIO

from huelex._typing import StrPath
from huelex.color import Frame
from huelex.io._clip import Clip, DamagedVideoError
from huelex.io.image._decoding import decode
from huelex.io.image._opening import check_size, open_picture

# Browsers show a frame for this long when it asks for 10 ms or less.
_DEFAULT_MS = 100
# In other formats, further pictures are pages, previews or depth maps.
_ANIMATED = ("GIF", "PNG", "WEBP", "AVIF")


def open_as_clip(file: BinaryIO, path: StrPath) -> Clip:
    """Open an animated GIF, PNG, WebP or AVIF, or decode any picture as a clip of one frame.

    `file` is `path`, opened. It is not needed after the call.
    """
    with open_picture(path, file) as picture:
        image = picture.image
        if image.format in _ANIMATED and getattr(image, "is_animated", False):
            image.load()
            rate = Fraction(1000, _milliseconds(image.info.get("duration")))
            return Clip(_frames(path), rate=rate)
        return Clip(_only(Frame.from_rgb(decode(picture), time=0.0)), count=1, still=True)


def _only(frame: Frame) -> Generator[Frame, None, None]:
    yield frame


def _milliseconds(duration: float | None) -> int:
    return round(duration) if duration and duration > 10 else _DEFAULT_MS


def _frames(path: StrPath) -> Generator[Frame, None, None]:
    index = elapsed = 0
    try:
        with open_picture(path) as picture:
            image = picture.image
            for index in count():
                try:
                    image.seek(index)
                except EOFError:
                    if image.format != "GIF" and index < getattr(image, "n_frames", 0):
                        raise
                    return
                check_size(*image.size)  # A GIF's frame may enlarge its canvas.
                yield Frame.from_rgb(decode(picture), time=elapsed / 1000)
                elapsed += _milliseconds(image.info.get("duration"))
    except ValueError as error:
        raise DamagedVideoError(
            f"{path} is damaged at {elapsed / 1000:.2f} s, after {index} frames: {error.__cause__}"
        ) from error
