"""Pictures and animations as clips."""

from collections.abc import Generator
from fractions import Fraction
from itertools import count

from huelex._files import StrPath
from huelex.color import Frame
from huelex.media.clips import Clip, DamagedVideoError
from huelex.media.pictures import decode, is_animation, open_picture, read_image

# Browsers show a frame for this long when it asks for 10 ms or less.
_DEFAULT_MS = 100


def open_animation(path: StrPath) -> Clip:
    """Open an animated GIF, PNG, WebP or AVIF, or any picture as a clip of one frame."""
    with open_picture(path) as picture:
        if not is_animation(picture):
            return Clip(_still(path), count=1, still=True)
        picture.load()
        return Clip(_frames(path), rate=Fraction(1000, _milliseconds(picture.info.get("duration"))))


def _milliseconds(duration: float | None) -> int:
    return round(duration) if duration and duration > 10 else _DEFAULT_MS


def _still(path: StrPath) -> Generator[Frame, None, None]:
    yield Frame.from_rgb(read_image(path))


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
