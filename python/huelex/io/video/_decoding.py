"""Decoding video files, with true times and with any damage reported."""

from collections.abc import Generator, Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any, cast

import av
from av import VideoFrame
from av.container import InputContainer
from av.stream import Disposition
from av.video.codeccontext import VideoCodecContext
from av.video.stream import VideoStream

from huelex import _core
from huelex._typing import StrPath
from huelex.color import Frame
from huelex.io._clip import Clip, DamagedVideoError, Matrix, Origin
from huelex.io.video._containers import MAX_VIDEO_PIXELS, as_fraction, open_container
from huelex.io.video._geometry import Rotation
from huelex.io.video._planes import Unpacker
from huelex.io.video._timing import Clock
from huelex.io.video._truncation import Progress, is_shorter_than_stated

# FFmpeg's own decoders ignore a WebM file's transparency, and would show what it hides.
_WITH_ALPHA = {"vp8": "libvpx", "vp9": "libvpx-vp9"}


def open_video(
    path: StrPath,
    matrix: Matrix | None,
    full_range: bool | None,
    threads: int | None,
    format: str | None,
) -> Clip:
    """Open a file's main video stream. `read_video` describes the arguments."""
    container = open_container(path, format)
    try:
        stream = _main_stream(path, container)
    except ValueError:
        container.close()
        raise
    rate = as_fraction(stream.average_rate or stream.guessed_rate) or Fraction(25)
    if container.format.name in ("avi", "dv"):  # Their averages count ticks, not frames.
        rate = as_fraction(stream.guessed_rate) or rate
    decoder = _Decoder(path, container, stream, _codec(stream, threads), float(1 / rate))
    return Clip(
        decoder.frames(matrix, full_range),
        rate=rate,
        count=stream.frames or None,
        time_base=as_fraction(stream.time_base) or 1 / rate,
        origin=decoder.origin,
    )


def _main_stream(path: StrPath, container: InputContainer) -> VideoStream:
    streams = [s for s in container.streams.video if not s.disposition & Disposition.attached_pic]
    if not streams:
        if is_shorter_than_stated(path):
            raise DamagedVideoError(f"{path} is cut short before its first frame")
        raise ValueError(f"{path} has no video in it")
    best = container.streams.best("video")
    stream = next((s for s in streams if s is best), streams[0])
    codec = stream.codec_context
    if codec is None:
        raise ValueError(f"{path} uses a video codec that FFmpeg cannot decode")
    if codec.width * codec.height > MAX_VIDEO_PIXELS:
        raise ValueError(
            f"{path} declares frames of {codec.width} x {codec.height} pixels, "
            f"and the limit is {MAX_VIDEO_PIXELS:,}"
        )
    if codec.codec_tag in ("dvh1", "dvhe") and codec.colorspace == 2:
        raise ValueError(f"{path} is Dolby Vision with no HLG, PQ or SDR layer; convert it first")
    return stream


def _codec(stream: VideoStream, threads: int | None) -> VideoCodecContext:
    codec = stream.codec_context
    tags = {name.lower(): value for name, value in stream.metadata.items()}
    if tags.get("alpha_mode") == "1" and codec.name in _WITH_ALPHA:
        codec = cast(VideoCodecContext, av.CodecContext.create(_WITH_ALPHA[codec.name], "r"))
        for tag in ("colorspace", "color_range", "color_trc", "color_primaries"):
            setattr(codec, tag, getattr(stream.codec_context, tag))
    codec.options = {"max_pixels": str(MAX_VIDEO_PIXELS)}
    codec.thread_type, codec.thread_count = "AUTO", threads or 0
    return codec


class _Decoder:
    """One pass over a stream. Frames that depend on damaged data are left out."""

    def __init__(
        self,
        path: StrPath,
        container: InputContainer,
        stream: VideoStream,
        codec: VideoCodecContext,
        step: float,
    ) -> None:
        self.origin = Origin(Path(path).absolute() if container.streams.audio else None)
        self._path, self._container, self._stream, self._step = path, container, stream, step
        self._codec = codec
        self._transport = container.format.name == "mpegts"
        self._count = 0
        self._clock, self._progress = Clock(stream, step), Progress(path, container, stream)
        self._damage: float | None = None  # The time of the last frame before the first damage.

    def frames(
        self, matrix: Matrix | None, full_range: bool | None
    ) -> Generator[Frame, None, None]:
        with self._container:
            kind = rotation = None
            for frame in self._decoded():
                time = self._clock.advance(frame)
                self.origin.start = self._clock.start
                _core.note_decoding()
                if rotation is None:
                    rotation = Rotation(frame)
                    aspect = as_fraction(self._stream.sample_aspect_ratio) or Fraction(1)
                    self.origin.pixel_aspect = 1 / aspect if rotation.sideways else aspect
                tags = frame.colorspace, frame.color_range, frame.color_trc, frame.color_primaries
                if kind != (kind := (frame.format.name, frame.width, frame.height, tags)):
                    try:
                        unpack = Unpacker(frame, rotation, matrix, full_range)
                    except ValueError as error:
                        raise ValueError(f"cannot read {self._path}: {error}") from None
                self._count += 1
                yield unpack(frame, time)
            self._check_complete()

    def _decoded(self) -> Iterator[VideoFrame]:
        started = False  # A recording may start between key frames, which is no damage.
        skip_packets = skip_frames = False
        for packet in self._packets():
            if packet is not None:
                started |= packet.is_keyframe
                # A transport stream flags a packet at each join of two whole recordings.
                if packet.is_corrupt and not self._transport:
                    self._note_damage()
                    skip_packets = True
                elif packet.is_keyframe:
                    skip_packets = False
                if skip_packets:
                    continue
            try:
                frames = self._codec.decode(packet)
            except MemoryError:
                raise
            except av.FFmpegError:
                if started:
                    self._note_damage()
                    skip_frames = True
                continue
            for frame in frames:
                if frame.is_corrupt:
                    if started:
                        self._note_damage()
                    skip_frames = True
                elif frame.key_frame or not skip_frames:
                    skip_frames = False
                    yield frame

    def _packets(self) -> Iterator["av.Packet[VideoStream] | None"]:
        """Yield the stream's packets, then None, which drains the decoder."""
        held: av.Packet[Any] | None = None
        try:
            for packet in self._container.demux():
                if packet.size:
                    self._progress.add(packet)
                    if packet.stream is self._stream:
                        if held is not None:
                            yield held
                        held = packet
        except MemoryError:
            raise
        except av.FFmpegError:
            self._note_damage()
        # A transport stream does not say how long a frame is, so a cut one goes unflagged.
        if held is not None and not self._progress.ends_inside_transport_packet():
            yield held
        yield None

    def _note_damage(self) -> None:
        if self._damage is None:
            self._damage = self._clock.time

    def _check_complete(self) -> None:
        promised = self._progress.promised
        if self._progress.is_cut(self._step):
            whole = f" of {promised:.2f} s" if promised > self._clock.time + 2 * self._step else ""
            raise DamagedVideoError(
                f"{self._path} is cut short: it ends at {self._clock.time:.2f} s{whole}, "
                f"after {self._count} frames"
            )
        if not self._count:
            raise ValueError(f"{self._path} has no frame that can be decoded")
        if self._damage is not None:
            raise DamagedVideoError(
                f"{self._path} is damaged after {self._damage:.2f} s: {self._count} frames could "
                f"be read, the last at {self._clock.time:.2f} s"
            )
