"""Choosing a file's video stream, and its decoder."""

from typing import cast

import av
from av.container import InputContainer
from av.stream import Disposition
from av.video.codeccontext import VideoCodecContext
from av.video.stream import VideoStream

from huelex._typing import StrPath
from huelex.io._clip import DamagedVideoError
from huelex.io.video._containers import MAX_VIDEO_PIXELS, open_container
from huelex.io.video._truncation import is_shorter_than_stated

# FFmpeg's own decoders ignore a WebM file's transparency, and would show what it hides.
_WITH_ALPHA = {"vp8": "libvpx", "vp9": "libvpx-vp9"}


def holds_video(path: StrPath) -> bool:
    """Tell whether FFmpeg finds video in a file, or a video's structure that is damaged."""
    try:
        with open_container(path) as container:
            return any(_has_frames(stream) for stream in _video_streams(container))
    except DamagedVideoError:
        return True
    except ValueError:
        return False


def _video_streams(container: InputContainer) -> list[VideoStream]:
    """List the video streams, but for cover pictures."""
    return [s for s in container.streams.video if not s.disposition & Disposition.attached_pic]


def main_stream(path: StrPath, container: InputContainer) -> VideoStream:
    """Return the video stream that a player would show."""
    if not (streams := _video_streams(container)):
        if is_shorter_than_stated(path):
            raise DamagedVideoError(f"{path} is cut short before its first frame")
        raise ValueError(f"{path} has no video in it")
    # A transport stream's later streams may be recordings that follow the first.
    if container.format.name == "mpegts":
        return next(filter(_has_frames, streams), streams[0])
    best = container.streams.best("video")
    return next((stream for stream in streams if stream is best), streams[0])


def decoder_for(path: StrPath, stream: VideoStream, threads: int | None) -> VideoCodecContext:
    """Return the decoder of a stream, within the limit on the size of frames."""
    codec = stream.codec_context
    if codec is None:
        raise ValueError(f"{path} uses a video codec that FFmpeg cannot decode")
    if codec.width * codec.height > MAX_VIDEO_PIXELS:
        raise ValueError(
            f"{path} declares frames of {codec.width} x {codec.height} pixels, "
            f"and the limit is {MAX_VIDEO_PIXELS:,}"
        )
    tags = {name.lower(): value for name, value in stream.metadata.items()}
    if tags.get("alpha_mode") == "1" and codec.name in _WITH_ALPHA:
        codec = cast(VideoCodecContext, av.CodecContext.create(_WITH_ALPHA[codec.name], "r"))
        for tag in ("colorspace", "color_range", "color_trc", "color_primaries"):
            setattr(codec, tag, getattr(stream.codec_context, tag))
    codec.options = {"max_pixels": str(MAX_VIDEO_PIXELS)}
    codec.thread_type, codec.thread_count = "AUTO", threads or 0
    return codec


def _has_frames(stream: VideoStream) -> bool:
    return stream.codec_context is None or stream.codec_context.width > 0
