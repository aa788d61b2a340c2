"""Writing video: H.264 for people, and lossless FFV1 for labels."""

import math
from collections import deque
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from typing import BinaryIO, Self

import av
import numpy as np
from av.video.stream import VideoStream
from numpy.typing import NDArray

from huelex.color import to_i420
from huelex.io._clip import Clip
from huelex.io._forks import never_free_in_child
from huelex.io.video._containers import local_url
from huelex.io.video._sound import Sound

# The encoder sets the pace of a run. At the same size, the next preset takes half as long again,
# and keeps the name of under 1% more pixels.
# Without B-frames, every player keeps the last frames of a variable-rate file.
H264_OPTIONS = {"preset": "ultrafast", "crf": "20", "bf": "0"}

_MAX_GROWTH = 1.8  # Of a result over its source. The rest, up to twice, is for the encoder's error.
_MAX_QUANTISER = 42  # Beyond this, colours drift. A source too small for it is outgrown.
# With so few bits, arithmetic coding takes little time, and blocks would show without the filter.
_FEW_BITS_A_PIXEL, _THRIFTY = 0.06, {"x264-params": "cabac=1:deblock=0,0"}
_FRAMING_BITS = 8 * 20  # What a container adds to each frame.
_USUAL_SOUND_RATE = 128_000

_QUEUED_FRAMES = 3
_BT709, _LIMITED, _FULL, _SRGB_CURVE = 1, 1, 2, 13


class _Pipe:
    """Hides a file's `seek`: a shell may have opened it to append, or written to it already."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file

    def write(self, data: bytes, /) -> int:
        count = self._file.write(data)
        self._file.flush()
        return count


class _Writer:
    """Encodes frames of one size on a thread of its own, with the timing of `clip`.

    Use it in a `with` block: the file is finished only if the block ends without an error.
    """

    def __init__(
        self, target: Path | BinaryIO, format: str, clip: Clip, threads: int | None
    ) -> None:
        self._piped = not isinstance(target, Path)
        file = local_url(target) if isinstance(target, Path) else _Pipe(target)
        options = {} if format == "matroska" else {"movflags": "+faststart"}
        if self._piped:  # Each frame leaves at once.
            options |= {"cluster_time_limit": "0", "flush_packets": "1"}
        self._container = av.open(file, "w", format=format, container_options=options)
        self._clip, self._threads = clip, threads
        self._stream: VideoStream | None = None
        self._sound: Sound | None = None
        self._stamp = -1
        # Fine enough to keep frames apart whose source gave them no time of their own.
        self._unit = clip.time_base / math.ceil(1000 * clip.time_base)
        self._worker = ThreadPoolExecutor(1, "huelex-encoder")
        self._queued: deque[Future[None]] = deque()
        never_free_in_child(self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        try:
            if kind is None:
                self._finish()
                self._container.close()
        finally:
            self._worker.shutdown(cancel_futures=True)
            if self._sound is not None:
                self._sound.close()
            with suppress(av.FFmpegError, OSError):  # The error that led here is the one to report.
                self._container.close()

    def _add_stream(self, codec: str, frame: av.VideoFrame, options: dict[str, str]) -> VideoStream:
        rate = self._clip.rate.limit_denominator(100_000)
        stream = self._container.add_stream(codec, rate, options, time_base=self._unit)
        assert isinstance(stream, VideoStream)
        context = stream.codec_context
        context.width, context.height = frame.width, frame.height
        context.pix_fmt = frame.format.name
        context.time_base = self._unit
        context.thread_type, context.thread_count = "AUTO", self._threads or 0
        context.sample_aspect_ratio = self._clip.origin.pixel_aspect
        self._stream = stream
        return stream

    def _queue(self, frame: av.VideoFrame, time: float) -> None:
        self._stamp = max(round(time / self._unit), self._stamp + 1)
        frame.pts, frame.time_base = self._stamp, self._unit
        self._queued.append(self._worker.submit(self._encode, frame))
        if len(self._queued) > _QUEUED_FRAMES:
            self._queued.popleft().result()

    def _encode(self, frame: av.VideoFrame | None) -> None:
        assert self._stream is not None
        for packet in self._stream.encode(frame):
            packet.duration = max(1, round(1 / (self._clip.rate * packet.time_base)))
            if self._sound is not None:
                self._sound.write_until(float((packet.pts or 0) * packet.time_base))
            self._container.mux_one(packet)

    def _finish(self) -> None:
        while self._queued:
            self._queued.popleft().result()
        if self._stream is not None:
            self._encode(None)
        if self._sound is not None:
            end = (self._stamp * self._unit) + 1 / Fraction(self._clip.rate)
            self._sound.write_until(math.inf if self._clip.origin.complete else float(end))


class VideoWriter(_Writer):
    """H.264 that browsers play, tagged with its colours, with the sound of `clip`."""

    def write(self, rgb: NDArray[np.uint8], time: float) -> None:
        """Add an sRGB picture. An odd size gains a row or a column."""
        frame = av.VideoFrame.from_numpy_buffer(to_i420(rgb, threads=1), "yuv420p")
        if self._stream is None:
            if max(frame.width, frame.height) > 16384:
                raise ValueError(f"H.264 cannot hold {frame.width} x {frame.height} pixels")
            options = dict(H264_OPTIONS)
            if self._piped:
                options["tune"] = "zerolatency"
            context = self._add_stream("libx264", frame, options).codec_context
            context.colorspace, context.color_range = _BT709, _LIMITED
            context.color_primaries, context.color_trc = _BT709, _SRGB_CURVE
            if (origin := self._clip.origin).sound is not None:
                self._sound = Sound(origin.sound, origin.start, self._container)
            context.options = {**options, **self._size_limit(frame.width * frame.height)}
        self._queue(frame, time)

    def _size_limit(self, pixels: int) -> dict[str, str]:
        """Return the settings that keep the file within twice its source, if that has a size.

        Under x264's video buffering verifier, a stream takes at most `bufsize` bits and then
        `maxrate` bits a second. Where it needs fewer, the constant rate factor governs.
        """
        bits, seconds = 8 * self._clip.origin.size, self._clip.duration or 0
        if bits <= 0 or seconds <= 0:
            return {}
        tracks = self._container.streams.audio
        sound = sum(track.codec_context.bit_rate or _USUAL_SOUND_RATE for track in tracks) * seconds
        frames = seconds * self._clip.rate
        budget = _MAX_GROWTH * bits - min(sound, bits) - _FRAMING_BITS * frames
        # A quarter is for bursts, up to ten seconds' worth. A short clip's first frame needs more.
        buffer = budget * max(min(0.25, 10 / seconds), 2 / (2 + seconds))
        limits = {"maxrate": (budget - buffer) / seconds, "bufsize": buffer}
        settings = {name: str(round(min(max(v, 1e3), 2e9))) for name, v in limits.items()}
        if budget < _FEW_BITS_A_PIXEL * pixels * frames:
            settings |= _THRIFTY
        return settings | {"qmax": str(_MAX_QUANTISER)}


class LabelVideoWriter(_Writer):
    """Labels as the grey levels of a lossless FFV1 stream in a Matroska file."""

    def __init__(
        self, path: Path, clip: Clip, metadata: Mapping[str, str], threads: int | None
    ) -> None:
        super().__init__(path, "matroska", clip, threads)
        self._container.metadata.update(metadata)

    def write(self, labels: NDArray[np.uint8], time: float) -> None:
        """Add a frame of labels."""
        frame = av.VideoFrame.from_numpy_buffer(labels.copy(), "gray")
        if self._stream is None:
            self._add_stream("ffv1", frame, {}).codec_context.color_range = _FULL
        self._queue(frame, time)
