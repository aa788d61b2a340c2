"""Decoding video files, with true times and with any damage reported."""

from collections.abc import Generator, Iterator
from contextlib import ExitStack
from fractions import Fraction
from itertools import islice
from pathlib import Path

from av import VideoFrame

from huelex import _core
from huelex._typing import StrPath
from huelex.color import Frame
from huelex.io._clip import Clip, DamagedVideoError, Matrix, Origin
from huelex.io.video._containers import as_fraction, open_container
from huelex.io.video._geometry import Geometry
from huelex.io.video._packets import Recording
from huelex.io.video._planes import Unpacker, has_alpha
from huelex.io.video._streams import main_stream
from huelex.io.video._tags import Overrides, colors_of
from huelex.io.video._timing import Clock

# A title may fade in from nothing. Video that stays wholly transparent for longer has no alpha.
_FRAMES_TO_FADE_IN = 250
# Formats with an index and one clock, where a frame's time needs none of the frames before it.
_SEEKABLE = ("mov,", "matroska,")


def open_video(
    path: StrPath,
    matrix: Matrix | None,
    full_range: bool | None,
    threads: int | None,
    format: str | None,
) -> Clip:
    """Open a file's main video stream. `read_video` describes the arguments."""
    recording = _open(path, format, threads)
    stream, container = recording.stream, recording.container
    rate = as_fraction(stream.average_rate or stream.guessed_rate) or Fraction(25)
    if container.format.name in ("avi", "dv"):  # Their averages count ticks, not frames.
        rate = as_fraction(stream.guessed_rate) or rate
    origin = Origin(Path(path).absolute() if container.streams.audio else None)
    origin.size = container.size or 0
    reader = Reader(path, format, Overrides(matrix, full_range), threads, float(1 / rate), origin)
    indexed = container.format.name.startswith(_SEEKABLE)
    return Clip(
        reader.frames(recording),
        rate=rate,
        count=stream.frames or None,
        time_base=as_fraction(stream.time_base) or 1 / rate,
        origin=origin,
        assumptions=reader.assumptions,
        duration=duration_of(recording),
        seek=reader.seek if indexed else None,
        thin=recording.thin if indexed else None,
    )


def duration_of(recording: Recording) -> float | None:
    """Return the seconds of video that a recording announces."""
    stream, unit = recording.stream, as_fraction(recording.stream.time_base)
    if stream.duration:
        return float(stream.duration * unit)
    # Matroska states only where the whole file's clock ends.
    seconds = recording.progress.promised - float((stream.start_time or 0) * unit)
    return seconds if seconds > 0 else None


def _open(path: StrPath, format: str | None, threads: int | None) -> Recording:
    with ExitStack() as stack:
        container = stack.enter_context(open_container(path, format))
        recording = Recording(path, container, main_stream(path, container), threads)
        stack.pop_all()
    return recording


class Reader:
    """One pass over a file."""

    def __init__(
        self,
        path: StrPath,
        format: str | None,
        overrides: Overrides,
        threads: int | None,
        step: float,
        origin: Origin,
    ) -> None:
        self._name, self._path, self._format = path, Path(path).absolute(), format
        self._overrides, self._threads, self._step, self._origin = overrides, threads, step, origin
        self._clock, self._count = Clock(step), 0
        self.assumptions: list[str] = []
        self._target: float | None = None

    def seek(self, time: float) -> None:
        self._target = time

    def frames(self, recording: Recording) -> Generator[Frame, None, None]:
        damage = None
        while True:
            with recording.container:
                yield from self.unpacked(recording)
                while self._target is not None:
                    recording.seek(self._clock, self._target)
                    self._target = None
                    yield from self.unpacked(recording)
                damage = recording.damage if damage is None else damage
                if recording.following is None:
                    return self._check(recording, damage)
            recording = recording.following

    def unpacked(self, recording: Recording) -> Iterator[Frame]:
        """Yield the frames of one recording."""
        kind = geometry = None
        for frame, time in recording.frames(self._clock):
            _core.note_decoding()
            if geometry is None:
                geometry = Geometry(recording.stream, frame)
            if not self._count:
                aspect = as_fraction(recording.stream.sample_aspect_ratio) or Fraction(1)
                self._origin.pixel_aspect = 1 / aspect if geometry.sideways else aspect
                self._origin.start = self._clock.start
            tags = frame.colorspace, frame.color_range, frame.color_trc, frame.color_primaries
            if kind != (kind := (frame.format.name, frame.width, frame.height, tags)):
                unpack = self._unpacker(frame, recording, geometry)
            self._count += 1
            yield unpack(frame, time)
            if self._target is not None:
                return

    def _unpacker(self, frame: VideoFrame, recording: Recording, geometry: Geometry) -> Unpacker:
        try:
            colors = colors_of(frame, recording.stream, self._overrides)
            doubt_alpha = has_alpha(frame.format) and _is_hidden(frame) and self._stays_hidden()
            unpacker = Unpacker(frame.format, geometry, colors, doubt_alpha)
        except ValueError as error:
            raise ValueError(f"cannot read {self._name}: {error}") from None
        for assumption in (colors.assumption, doubt_alpha and "all transparent, so read as opaque"):
            if assumption and assumption not in self.assumptions:
                self.assumptions.append(assumption)
        return unpacker

    def _stays_hidden(self) -> bool:
        again = _open(self._path, self._format, 1)
        with again.container:
            frames = islice(again.frames(Clock(self._step)), _FRAMES_TO_FADE_IN)
            return all(_is_hidden(frame) for frame, _ in frames)

    def _check(self, recording: Recording, damage: float | None) -> None:
        progress, count = recording.progress, self._count + recording.left_out
        time, promised = self._clock.time, progress.promised
        if progress.is_cut(self._step):
            whole = f" of {promised:.2f} s" if promised > time + 2 * self._step else ""
            raise DamagedVideoError(
                f"{self._name} is cut short: it ends at {time:.2f} s{whole}, after {count} frames"
            )
        if not self._count:
            raise ValueError(f"{self._name} has no frame that can be decoded")
        if damage is not None:
            raise DamagedVideoError(
                f"{self._name} is damaged after {damage:.2f} s: {count} frames could "
                f"be read, the last at {time:.2f} s"
            )


def _is_hidden(frame: VideoFrame) -> bool:
    return not frame.to_ndarray(format="rgba", threads=1)[..., 3].any()
