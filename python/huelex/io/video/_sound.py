"""Carrying a source's sound into the video made from it."""

import math
from collections.abc import Generator, Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
from av.audio.stream import AudioStream
from av.container import OutputContainer

from huelex.io.video._containers import as_fraction, open_container

# Browsers play these. MP4 has no place for MP3 at lower sample rates.
_MIN_COPIED_RATES = {"aac": 0, "mp3": 16000}
_AAC_RATES = (44100, 48000)
_LEAD_IN = 0.1  # Seconds kept before the first frame: decoders need the packet before.


class Sound:
    """The main sound track of `path`: copied if browsers play it, and otherwise encoded as AAC.

    `start` is the time on the source's clock that becomes time zero.
    """

    def __init__(self, path: Path, start: float, output: OutputContainer) -> None:
        self._input = open_container(path, merge_pids=True)
        self._output, self._start = output, start
        tracks = [track for track in self._input.streams.audio if _is_usable(track)]
        best = self._input.streams.best("audio")
        self._packets = self._convert(None, None)
        if tracks:
            track = next((track for track in tracks if track is best), tracks[0])
            self._packets = self._convert(track, self._add_stream(track))
        self._time = -math.inf

    def _add_stream(self, track: AudioStream) -> AudioStream:
        codec = track.codec_context
        if _is_copied(track):
            return self._output.add_stream_from_template(track)
        rate = codec.sample_rate if codec.sample_rate in _AAC_RATES else _AAC_RATES[-1]
        layout = {1: "mono", 6: "5.1"}.get(codec.channels, "stereo")
        return self._output.add_stream("aac", rate=rate, layout=layout)

    def write_until(self, time: float) -> None:
        """Write the sound up to `time`, in seconds from the first frame."""
        while self._time <= time and (packet := next(self._packets, None)) is not None:
            self._time = float((packet.pts or 0) * packet.time_base)
            self._output.mux_one(packet)

    def close(self) -> None:
        """Release the source."""
        self._packets.close()
        self._input.close()

    def _convert(
        self, track: AudioStream | None, stream: AudioStream | None
    ) -> Generator["av.Packet[Any]", None, None]:
        if track is None or stream is None:
            return
        if not _is_copied(track):
            yield from self._encode(track, stream)
            return
        for packet in self._shifted(track):
            packet.stream = stream
            yield packet

    def _shifted(self, track: AudioStream) -> Iterator["av.Packet[AudioStream]"]:
        """Yield the track's packets on the new clock, which only runs forwards."""
        unit = as_fraction(track.time_base) or Fraction(1, track.codec_context.sample_rate)
        shift = -round(self._start / unit)
        previous, following = None, 0
        try:
            for packet in self._input.demux(track):
                if not packet.size:
                    continue
                stamp = following if packet.pts is None else packet.pts + shift
                if previous is not None and stamp <= previous:
                    if (previous - stamp) * unit > _LEAD_IN:  # The source's clock restarted.
                        shift += following - stamp
                        stamp = following
                    else:
                        stamp = previous + 1
                previous, following = stamp, stamp + (packet.duration or 1)
                if following * unit > -_LEAD_IN:
                    packet.pts = packet.dts = stamp
                    yield packet
        except av.InvalidDataError:  # Whoever reads the picture reports the damage.
            return

    def _encode(self, track: AudioStream, stream: AudioStream) -> Iterator["av.Packet[Any]"]:
        rate = stream.codec_context.sample_rate
        resampler = kind = None
        position = None  # In samples. Counting them avoids the jitter of coarse time stamps.
        for packet in self._shifted(track):
            try:
                frames = packet.decode()
            except av.InvalidDataError:
                continue
            for frame in frames:
                if kind != (kind := (frame.format.name, frame.layout.name, frame.sample_rate)):
                    resampler = av.AudioResampler("fltp", stream.codec_context.layout, rate)
                assert resampler is not None
                due = None if frame.time is None else round(frame.time * rate)
                if position is None or (due is not None and due - position > _LEAD_IN * rate):
                    position = due or 0
                for part in resampler.resample(frame):
                    part.pts, part.time_base = position, Fraction(1, rate)
                    position += part.samples
                    yield from stream.encode(part)
        yield from stream.encode(None)


def _is_usable(track: AudioStream) -> bool:
    return track.codec_context is not None and track.codec_context.sample_rate > 0


def _is_copied(track: AudioStream) -> bool:
    codec = track.codec_context
    return codec.sample_rate >= _MIN_COPIED_RATES.get(codec.codec.canonical_name, math.inf)
