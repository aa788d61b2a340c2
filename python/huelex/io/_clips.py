"""A source of frames, and the one way to open a file as one."""

from collections.abc import Generator
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import Literal, Self

from huelex._typing import StrPath
from huelex.color import Frame
from huelex.io._files import picture_format, read_head, suffix_of

Matrix = Literal["bt601", "bt709", "bt2020"]


class DamagedVideoError(ValueError):
    """A video is cut short or damaged. It is raised after the good frames have been yielded."""


@dataclass
class Origin:
    """What a copy of a clip takes over from its file. It is complete once a frame has been read."""

    sound: Path | None = None  # The file, if it has sound.
    start: float = 0.0  # The first frame's time on the file's own clock.
    pixel_aspect: Fraction = Fraction(1)  # A pixel's width over its height.
    complete: bool = False  # Whether the copy has every frame, and so takes all of the sound.


@dataclass
class Clip:
    """An iterator over frames, with what is known about them. A `with` block closes it early.

    Attributes
    ----------
    rate : Fraction
        Frames a second, on average. Each frame has its own `time`.
    count : int or None
        The number of frames that the file announces.
    still : bool
        Whether this is a single picture.
    time_base : Fraction
        The unit in which the file counts time, in seconds.
    """

    frames: Generator[Frame, None, None]
    rate: Fraction = Fraction(25)
    count: int | None = None
    still: bool = False
    time_base: Fraction = Fraction(1, 1000)
    origin: Origin = field(default_factory=Origin)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Frame:
        return next(self.frames)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Release the file or camera."""
        self.frames.close()


def read_video(
    path: StrPath,
    *,
    matrix: Matrix | None = None,
    full_range: bool | None = None,
    threads: int | None = None,
) -> Clip:
    """Iterate over the frames of a local file: a video, an animation, or a single picture.

    Each `Frame` is upright, holds the decoder's own planes, and has its `time` in seconds from
    the first frame. HLG and PQ video is converted to SDR when its colours are read.

    Parameters
    ----------
    matrix : "bt601", "bt709" or "bt2020", optional
        Overrides the YUV matrix in a video's tags. Without a tag it goes by the frame's size.
    full_range : bool, optional
        Overrides the range in a video's tags. Without a tag it is limited.
    threads : int, optional
        Threads for the decoder. The default suits the machine.

    Raises
    ------
    DamagedVideoError
        After the good frames, if the file is cut short or damaged.
    ValueError
        If the file is not a video, or its frames exceed 2**27 pixels.
    OSError
        If the file cannot be opened.
    """
    if matrix not in (None, "bt601", "bt709", "bt2020"):
        raise ValueError(f"matrix must be 'bt601', 'bt709' or 'bt2020', not {matrix!r}")
    if threads is not None and threads < 1:
        raise ValueError(f"threads must be at least 1, not {threads}")
    kind = picture_format(read_head(path))
    # Motion JPEG is one JPEG file after another: only its name tells it from a picture.
    motion_jpeg = kind == "JPEG" and suffix_of(path) in (".mjpeg", ".mjpg")
    if kind is not None and not motion_jpeg:
        from huelex.io.video import open_animation

        return open_animation(path, kind)

    from huelex.io.video import open_video

    return open_video(path, matrix, full_range, threads, "mjpeg" if motion_jpeg else None)
