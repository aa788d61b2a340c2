"""A source of frames: a file or a camera."""

from collections.abc import Callable, Generator
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import Literal, Self

from huelex.color import Frame

Matrix = Literal["bt601", "bt709", "bt2020"]


def check_video_options(matrix: Matrix | None, threads: int | None) -> None:
    """Refuse options that no decoder could follow."""
    if matrix not in (None, "bt601", "bt709", "bt2020"):
        raise ValueError(f"matrix must be 'bt601', 'bt709' or 'bt2020', not {matrix!r}")
    if threads is not None and threads < 1:
        raise ValueError(f"threads must be at least 1, not {threads}")


class DamagedVideoError(ValueError):
    """A video is cut short or damaged. It is raised after the good frames have been yielded."""


@dataclass
class Origin:
    """What a copy of a clip takes over from its file. It is complete once a frame has been read."""

    sound: Path | None = None  # The file, if it has sound.
    start: float = 0.0  # The first frame's time on the file's own clock.
    pixel_aspect: Fraction = Fraction(1)  # A pixel's width over its height.
    size: int = 0  # In bytes, where that is known.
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
    assumptions : list of str
        What has been assumed so far where the file is ambiguous, and how to override it.
    duration : float or None
        The seconds that the file announces.
    seek : callable or None
        For the studio's player, in formats with an index. Given a time, once a frame has been
        read, it makes the frames go on from the key frame at or before that. A forked child does
        not know of it.
    thin : callable or None
        For a search. Given a step in seconds, it lets the decoder leave out frames that no other
        depends on, as long as each such step keeps one. The rest keep their pixels and times.
    """

    frames: Generator[Frame, None, None]
    rate: Fraction = Fraction(25)
    count: int | None = None
    still: bool = False
    time_base: Fraction = Fraction(1, 1000)
    origin: Origin = field(default_factory=Origin)
    assumptions: list[str] = field(default_factory=list)
    duration: float | None = None
    seek: Callable[[float], None] | None = None
    thin: Callable[[float], None] | None = None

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
