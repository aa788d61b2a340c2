"""From a stream's packets to its frames, leaving out those that depend on damaged data."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

import av
from av import VideoFrame
from av.container import InputContainer
from av.video.stream import VideoStream

from huelex._typing import StrPath
from huelex.io.video._containers import as_fraction, open_container
from huelex.io.video._streams import decoder_for
from huelex.io.video._thinning import Thinner
from huelex.io.video._timing import Clock
from huelex.io.video._truncation import Progress

_MIN_RECORDING_BYTES = 4 * 188
_MAX_PAUSE_SECONDS = 2
_MAX_LEADING_FRAMES = 8  # After a first key frame, these may refer to frames that are not there.


class Recording:
    """One pass over one video stream.

    Attributes
    ----------
    damage : float or None
        The time of the last frame before the first damage.
    following : Recording or None
        The recording that is joined to this one's end in a transport stream, under another PID.
    """

    def __init__(
        self, path: StrPath, container: InputContainer, stream: VideoStream, threads: int | None
    ) -> None:
        self.container, self.stream = container, stream
        self.progress = Progress(path, container, stream)
        self.damage: float | None = None
        self.following: Recording | None = None
        self._path, self._threads = Path(path).absolute(), threads
        self._codec = decoder_for(path, stream, threads)
        self._transport = container.format.name == "mpegts"
        self._joins = 0
        self._thinner: Thinner | None = None

    def thin(self, step: float) -> None:
        """From here on, decode only one frame in each `step` seconds and those that others need."""
        self._thinner = Thinner(self._codec, round(step / as_fraction(self.stream.time_base)))

    @property
    def left_out(self) -> int:
        """How many frames `thin` has spared the decoder."""
        return self._thinner.left_out if self._thinner else 0

    def frames(self, clock: Clock) -> Iterator[tuple[VideoFrame, float]]:
        """Yield each good frame with its time."""
        clock.follow(self.stream)
        started = False  # A recording may start between key frames, which is no damage.
        skip_packets = skip_frames = False
        missing = 0  # Packets that have given no frame. An interlaced frame may take two.
        for packet in self._packets(clock):
            if packet is not None:
                started |= packet.is_keyframe
                # A transport stream flags a packet at each join of two whole recordings.
                if packet.is_corrupt and not self._transport:
                    self._note_damage(clock)
                    skip_packets = True
                elif packet.is_keyframe:
                    skip_packets = False
                if skip_packets:
                    continue
                clock.send(packet)
                missing += started
                if self._thinner:
                    self._thinner.send(packet, clock.reordered)
            try:
                frames = self._codec.decode(packet)
            except MemoryError:
                raise
            except av.FFmpegError:
                if started:
                    self._note_damage(clock)
                    skip_frames = True
                continue
            for frame in frames:
                if self._thinner:
                    self._thinner.receive(frame)
                stamp = clock.stamp(frame)
                missing -= 1 + frame.interlaced_frame
                if frame.is_corrupt:
                    if started:
                        self._note_damage(clock)
                    skip_frames = True
                elif frame.key_frame or not skip_frames:
                    skip_frames = False
                    yield frame, clock.advance(stamp)
        # A decoder may say nothing of a joined recording that is in another codec.
        if self._joins and missing > _MAX_LEADING_FRAMES * (1 + self._joins):
            self._note_damage(clock)

    def seek(self, clock: Clock, time: float) -> None:
        """Make the next call of `frames` start from the key frame at or before `time`."""
        ticks = (clock.start + time) / as_fraction(self.stream.time_base)
        try:
            self.container.seek(int(ticks), stream=self.stream)
        except av.FFmpegError as error:
            raise ValueError(f"cannot seek in {self._path}: {error.strerror}") from None
        self._codec.flush_buffers()
        clock.seek()

    def _packets(self, clock: Clock) -> Iterator["av.Packet[VideoStream] | None"]:
        """Yield the stream's packets, then None, which drains the decoder."""
        held: av.Packet[Any] | None = None
        position = 0  # Of the stream's latest packet.
        starts: dict[int, int] = {}  # The position of each video's first packet, by its id.
        try:
            for packet in self.container.demux():
                if not packet.size or packet.stream is None:
                    continue
                self.progress.add(packet)
                if packet.stream.type == "video":
                    starts.setdefault(packet.stream.id, packet.pos or 0)
                if packet.stream is self.stream:
                    if held is not None:
                        if self._transport and _jumps(held, packet):
                            self._joins += 1
                            self.following = self._joined(starts, position, packet.pos or 0)
                            if self.following:
                                break
                        yield held
                    held, position = packet, packet.pos or position
        except MemoryError:
            raise
        except av.FFmpegError:
            self._note_damage(clock)
        if held is not None:
            if self._transport and not self.following:
                self.following = self._joined(starts, position, None)
            if self.following or not self.progress.ends_inside_a_frame():
                yield held
        yield None

    def _joined(self, starts: dict[int, int], after: int, before: int | None) -> "Recording | None":
        """Open any new video stream between two positions. FFmpeg passes over a new program's."""
        if before is not None and before - after < _MIN_RECORDING_BYTES:
            return None
        known = {id for id, start in starts.items() if start <= after}
        found = None
        with (
            suppress(ValueError, av.FFmpegError),
            open_container(self._path, "mpegts", after + 1) as rest,
        ):
            for packet in rest.demux():
                if before is not None and (packet.pos or 0) >= before:
                    break
                stream = packet.stream
                if packet.size and stream and stream.type == "video" and stream.id not in known:
                    found = stream.index
                    break
        if found is None:
            return None
        rest = open_container(self._path, "mpegts", after + 1)
        return Recording(self._path, rest, cast(VideoStream, rest.streams[found]), self._threads)

    def _note_damage(self, clock: Clock) -> None:
        if self.damage is None:
            self.damage = clock.time


def _jumps(last: "av.Packet[Any]", packet: "av.Packet[Any]") -> bool:
    """Tell whether the clock breaks between two packets, as it does where files are joined."""
    if last.dts is None or packet.dts is None:
        return False
    late = packet.dts - last.dts - (last.duration or 0)
    return packet.dts < last.dts or late * packet.time_base > _MAX_PAUSE_SECONDS
