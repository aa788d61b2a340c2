"""Writes the kinds of video that the sample folder lacks, with YUV computed here."""

from fractions import Fraction

import av
import numpy as np
import pytest

from huelex.io import DamagedVideoError, read_video
from tests.io.samples import chart, chart_error

MATRICES = {
    "240m": (0.212, 0.087, 7),
    "bt601": (0.299, 0.114, 6),
    "bt709": (0.2126, 0.0722, 1),
    "bt2020": (0.2627, 0.0593, 9),
}
SRGB_TO_BT2020 = np.array(
    [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]]
)


def pq_signal(rgb):
    """BT.2020 PQ, with sRGB's white at 203 cd/m2."""
    linear = np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
    power = (linear @ SRGB_TO_BT2020.T * 203 / 10000) ** (2610 / 16384)
    return ((3424 / 4096 + 2413 / 128 * power) / (1 + 2392 / 128 * power)) ** (2523 / 32)


def yuv_frame(signal, pixel_format, matrix, full_range):
    """Make a planar frame from R'G'B' between 0 and 1."""
    red, blue, _ = MATRICES[matrix]
    luma = signal @ [red, 1 - red - blue, blue]
    chroma = [(signal[..., 2] - luma) / (2 - 2 * blue), (signal[..., 0] - luma) / (2 - 2 * red)]
    frame = av.VideoFrame(luma.shape[1], luma.shape[0], pixel_format)
    bits = frame.format.components[0].bits
    unit, top = 2 ** (bits - 8), 2**bits - 1
    planes = [luma * top if full_range else (16 + 219 * luma) * unit]
    planes += [128 * unit + c * (top if full_range else 224 * unit) for c in chroma]
    planes += [np.where(np.arange(frame.width) < frame.width // 4, 0, top) + 0 * luma]
    for plane, values in zip(frame.planes, planes, strict=False):
        down, across = round(frame.height / plane.height), round(frame.width / plane.width)
        rows = np.frombuffer(plane, "u1" if bits == 8 else "<u2").reshape(plane.height, -1)
        rows[:, : plane.width] = values[::down, ::across].round().clip(0, top)
    return frame


def write_video(
    path,
    count=6,
    *,
    codec="libx264",
    pixel_format="yuv420p",
    matrix="bt709",
    full_range=False,
    tagged=True,
    pq=False,
    draw=lambda index: chart(16, index),
    start=0,
    sound=None,
    sound_seconds=1.0,
    sound_rate=48000,
    turn=None,
    options=None,
    container_options=None,
    format=None,
    tags=None,
    restamp=False,
):
    """Write the moving chart at 25 frames a second. `sound` names the codec of a tone.

    `restamp` stamps the packets in the order of decoding.
    """
    with av.open(f"file:{path}", "w", format, container_options=container_options) as container:
        quality = {"crf": "4", "preset": "veryfast"} if codec == "libx264" else {}
        stream = container.add_stream(codec, 25, quality | (options or {}))
        context = stream.codec_context
        context.height, context.width = draw(0).shape[:2]
        context.pix_fmt = pixel_format
        if tagged:
            context.colorspace, context.color_range = MATRICES[matrix][2], 1 + full_range
        if pq:
            context.color_primaries, context.color_trc = 9, 16
        for name, value in (tags or {}).items():
            setattr(context, name, value)
        if turn:
            stream.set_display_rotation(*turn)
        packets = []
        if sound:
            track = container.add_stream(sound, sound_rate, layout="mono")
            tone = 0.5 * np.sin(np.arange(round(48000 * sound_seconds)) * 2 * np.pi * 440 / 48000)
            frame = av.AudioFrame.from_ndarray(tone[None].astype("f4"), "flt", "mono")
            frame.sample_rate, frame.time_base = 48000, Fraction(1, 48000)
            frame.pts = start * 48000
            for offset in range(0, len(tone), 960):
                part = av.AudioFrame.from_ndarray(
                    frame.to_ndarray()[:, offset : offset + 960].copy(), "flt", "mono"
                )
                part.sample_rate, part.time_base = 48000, frame.time_base
                part.pts = frame.pts + offset
                packets += track.encode(part)
            packets += track.encode(None)
        for index in range(count):
            if context.format.is_rgb:
                frame = av.VideoFrame.from_ndarray(draw(index), "rgb24")
            else:
                signal = pq_signal(draw(index) / 255) if pq else draw(index) / 255
                frame = yuv_frame(signal, pixel_format, matrix, full_range)
            frame.pts, frame.time_base = 25 * start + index, Fraction(1, 25)
            packets += stream.encode(frame)
        packets += stream.encode(None)
        for index, packet in enumerate(packets if restamp else []):
            packet.pts = packet.dts = index
        for packet in sorted(packets, key=lambda packet: packet.dts * packet.time_base):
            container.mux(packet)
    return path


def add_box(path, kind, body):
    """Add a box to the sample description of an MP4 file whose index is at its end."""
    data = bytearray(path.read_bytes())
    index = data.rindex(b"moov")
    for parent in (b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stsd", b"avc1", b"hev1"):
        if (at := data.find(parent, index) - 4) > 0:
            length = int.from_bytes(data[at : at + 4])
            data[at : at + 4] = (length + 8 + len(body)).to_bytes(4)
            end = at + length
    data[end:end] = (8 + len(body)).to_bytes(4) + kind + body
    path.write_bytes(data)
    return path


def remux(source, target):
    """Copy a video stream into another container."""
    with av.open(source) as reading, av.open(target, "w") as writing:
        stream = writing.add_stream_from_template(reading.streams.video[0])
        for packet in reading.demux(video=0):
            if packet.size:
                packet.stream = stream
                writing.mux(packet)
    return target


def write_frames(path, codec, frames, options=None):
    """Encode PyAV frames as they are."""
    with av.open(path, "w") as container:
        stream = container.add_stream(codec, 25, options)
        context, first = stream.codec_context, frames[0]
        context.width, context.height, context.pix_fmt = (
            first.width,
            first.height,
            first.format.name,
        )
        for frame in [*frames, None]:
            container.mux(stream.encode(frame))
    return path


def noise(index):
    """A frame that takes many bytes, so that a cut falls inside the video."""
    pixels = chart(16, index)
    pixels[:4] = np.random.default_rng(index).integers(0, 256, pixels[:4].shape)
    return pixels


def read_sound(path):
    """Return the codec, the start in seconds, and the first channel's samples at 48 kHz."""
    with av.open(f"file:{path}") as container:
        frames = list(container.decode(audio=0))
        codec = container.streams.audio[0].codec_context.name
    return codec, frames[0].time, np.concatenate([frame.to_ndarray()[0] for frame in frames])


def check_clip(path, count=6, tolerance=4, **options):
    frames = list(read_video(path, **options))
    assert [frame.time for frame in frames] == pytest.approx(np.arange(count) / 25, abs=1e-3)
    assert max(chart_error(frame.rgb(), i) for i, frame in enumerate(frames)) <= tolerance


def read_until_damage(path):
    frames = []
    with pytest.raises(DamagedVideoError, match=path.name) as raised:
        frames.extend(read_video(path))
    return frames, str(raised.value)
