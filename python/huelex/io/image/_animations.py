"""Pictures and animations as clips."""

from collections.abc import Generator
from fractions import Fraction
from functools import partial
from itertools import count
from typing import BinaryIO

from PIL import Image

from huelex._typing import StrPath
from huelex.color import Frame
from huelex.io._clip import Clip, DamagedVideoError
from huelex.io.image._decoding import decode
from huelex.io.image._opening import check_size, open_picture
from huelex.io.image._settings import strictly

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
            strictly(partial(_seek, image, _first_frame(image)))
            rate = (1000 / _milliseconds(image)).limit_denominator(1001)
            return Clip(_frames(path), rate=rate)
        return Clip(_only(Frame.from_rgb(decode(picture), time=0.0)), count=1, still=True)


def _only(frame: Frame) -> Generator[Frame, None, None]:
    yield frame


def _first_frame(image: Image.Image) -> int:
    """An APNG may start with a picture for viewers that play no animation, which is no frame."""
    return int(getattr(image, "default_image", False))


def _seek(image: Image.Image, index: int) -> None:
    image.seek(index)
    check_size(*image.size)  # A GIF's frame may enlarge its canvas.
    image.load()


def _milliseconds(image: Image.Image) -> Fraction:
    duration = image.info.get("duration") or 0
    # Only AVIF states true times, as video does.
    if duration <= (0 if image.format == "AVIF" else 10):
        return Fraction(_DEFAULT_MS)
    return Fraction(duration).limit_denominator(1000)


def _frames(path: StrPath) -> Generator[Frame, None, None]:
    done, elapsed = 0, Fraction(0)
    try:
        with open_picture(path) as picture:
            image = picture.image
            for index in count(_first_frame(image)):
                try:
                    strictly(partial(_seek, image, index))
                except EOFError:
                    if image.format != "GIF" and index < getattr(image, "n_frames", 0):
                        raise
                    return
                if image.format == "AVIF":  # Its durations are rounded, and their sum would drift.
                    elapsed = Fraction(image.info["timestamp"])
                yield Frame.from_rgb(decode(picture), time=float(elapsed / 1000))
                done, elapsed = done + 1, elapsed + _milliseconds(image)
    except ValueError as error:
        raise DamagedVideoError(
            f"{path} is damaged at {float(elapsed / 1000):.2f} s, after {done} frames: "
            f"{error.__cause__}"
        ) from error
