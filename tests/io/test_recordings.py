"""Files as recorders, cameras and careless tools leave them."""

import struct
import subprocess
import sys

import av
import numpy as np
import pytest
from PIL import Image

from huelex.io import read_video
from tests.cli.commands import succeeds
from tests.io.samples import chart, chart_error
from tests.io.videos import (
    check_clip,
    noise,
    read_sound,
    read_until_damage,
    write_frames,
    write_video,
)

JPEG = {"codec": "mjpeg", "pixel_format": "yuvj422p", "matrix": "bt601", "full_range": True}


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts", "avi", "flv"])
@pytest.mark.parametrize("restamp", [False, True])
def test_b_frames_are_timed_in_the_order_shown(tmp_path, suffix, restamp):
    options = {"x264-params": "bframes=3:b-adapt=0:scenecut=0"}
    check_clip(write_video(tmp_path / f"a.{suffix}", 30, options=options, restamp=restamp), 30)


@pytest.mark.parametrize("suffix", ["avi", "mp4"])
def test_a_pause_among_b_frames_stays_in_its_place(tmp_path, suffix):
    stamps = [*range(10), *range(30, 40)]
    frames = [
        av.VideoFrame.from_ndarray(chart(), "rgb24").reformat(format="yuv420p") for _ in stamps
    ]
    for frame, stamp in zip(frames, stamps, strict=True):
        frame.pts = stamp
    path = write_frames(tmp_path / f"a.{suffix}", "libx264", frames)
    assert [round(25 * frame.time) for frame in read_video(path)] == stamps


@pytest.mark.parametrize(
    "muxer",
    [
        {"mpegts_start_pid": "512"},
        {"mpegts_start_pid": "512", "mpegts_pmt_start_pid": "4000", "mpegts_service_id": "7"},
    ],
    ids=["stream", "program"],
)
@pytest.mark.parametrize("sound", [None, "aac"])
def test_joined_recordings_may_change_their_pids(tmp_path, muxer, sound):
    options = {"sound": sound, "sound_seconds": 0.4}
    parts = [
        write_video(tmp_path / "1.ts", 12, **options),
        write_video(tmp_path / "2.ts", 12, container_options=muxer, **options),
    ]
    (tmp_path / "a.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    check_clip(tmp_path / "a.ts", 24)
    (tmp_path / "a.ts").write_bytes(b"".join(part.read_bytes() for part in parts * 2))
    check_clip(tmp_path / "a.ts", 48)


@pytest.mark.parametrize("codecs", [("libx264", "mpeg2video"), ("mpeg2video", "libx264")], ids=str)
@pytest.mark.parametrize("count", [25, 200])
def test_a_change_of_codec_under_one_pid_is_reported(tmp_path, codecs, count):
    parts = [write_video(tmp_path / f"{codec}.ts", count, codec=codec) for codec in codecs]
    (tmp_path / "a.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    # The join may take with it the frames that were waiting to be reordered.
    assert len(read_until_damage(tmp_path / "a.ts")[0]) >= count - 4


def test_a_second_camera_in_a_transport_stream_is_not_appended(tmp_path):
    with av.open(tmp_path / "a.ts", "w") as container:
        streams = [container.add_stream("libx264", 25, {"tune": "zerolatency"}) for _ in "ab"]
        for stream in streams:
            stream.codec_context.width, stream.codec_context.height = 64, 48
        for index in range(40):
            for stream in streams[index >= 6 :]:
                container.mux(stream.encode(av.VideoFrame.from_ndarray(chart(), "rgb24")))
    assert sum(1 for _ in read_video(tmp_path / "a.ts")) == 6


@pytest.mark.parametrize("suffix", ["ts", "m2ts"])
@pytest.mark.parametrize("padding", [bytes(100), bytes(2**18), b"\xff" * 5000], ids=len)
def test_padding_after_a_transport_stream_is_no_damage(tmp_path, suffix, padding):
    path = write_video(tmp_path / f"a.{suffix}", 12)
    path.write_bytes(path.read_bytes() + padding)
    check_clip(path, 12)


def test_a_cut_dv_file_gives_only_whole_frames(tmp_path):
    def draw(index):
        return chart(1, index).repeat(192, 0).repeat(180, 1)

    path = write_video(tmp_path / "a.dv", 3, codec="dvvideo", draw=draw, tagged=False)
    assert sum(1 for _ in read_video(path)) == 3
    path.write_bytes(path.read_bytes()[:-70_000])
    assert len(read_until_damage(path)[0]) == 2


def test_a_dahua_recording(tmp_path):
    bare = write_video(tmp_path / "a.h264", options={"bf": "0"})
    with av.open(bare) as source, (tmp_path / "a.dav").open("wb") as file:
        for index, packet in enumerate(packet for packet in source.demux() if packet.size):
            extra = bytes([0x80, 0, 8, 6, 0x81, 0, 2, 25])  # The size over 8; H.264 at 25 a second.
            length, date = 32 + len(extra) + packet.size, 24 << 26 | 1 << 22 | 1 << 17
            kind = 0xFD if packet.is_keyframe else 0xFC
            file.write(struct.pack("<4sIIIIHBx", b"DHAV", kind, index, length, date, 40 * index, 8))
            file.write(extra + bytes(packet) + b"dhav" + struct.pack("<I", length))
    check_clip(tmp_path / "a.dav")


@pytest.mark.parametrize("name", ["a.mjpg", "video.cgi", "a.avi"])
@pytest.mark.parametrize("format", ["mjpeg", "mpjpeg"])
def test_motion_jpeg_from_a_network_camera(tmp_path, name, format):
    path = write_video(tmp_path / name, format=format, draw=noise, **JPEG)
    check_clip(path, tolerance=8)
    path.write_bytes(path.read_bytes()[:-200])
    assert len(read_until_damage(path)[0]) == 5


def test_motion_jpeg_with_its_http_header(tmp_path):
    path = write_video(tmp_path / "a.mjpg", format="mpjpeg", **JPEG)
    header = b"HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace;boundary=ffmpeg\r\n\r\n"
    path.write_bytes(header + path.read_bytes())
    check_clip(path, tolerance=6)


@pytest.mark.parametrize(
    ("codec", "rate", "kept"),
    [("mp3", 8000, "aac"), ("mp3", 11025, "aac"), ("mp3", 16000, "mp3"), ("pcm_alaw", 8000, "aac")],
)
def test_sound_at_a_low_rate_is_kept(tmp_path, codec, rate, kept):
    path = write_video(tmp_path / "a.avi", 25, sound=codec, sound_rate=rate)
    succeeds("label", path, "-o", tmp_path / "out.mp4")
    name, _, samples = read_sound(tmp_path / "out.mp4")
    assert name.startswith(kept)
    assert 0.4 < np.abs(samples).max() < 0.6


def test_an_apngs_default_picture_is_no_frame(tmp_path):
    first, *rest = (Image.fromarray(chart(16, index)) for index in range(-1, 30))
    first.save(tmp_path / "a.png", append_images=rest, duration=1000 / 30, default_image=True)
    frames = list(read_video(tmp_path / "a.png"))
    assert [frame.time for frame in frames] == pytest.approx(np.arange(30) / 30)
    assert chart_error(frames[0].rgb()) == 0


FORKING = """
import os, signal, sys, huelex
times = lambda: [round(25 * frame.time) for frame in clip]
clip = huelex.read_video(sys.argv[1], threads=2)
next(clip)
for reads in (True, False):
    if not (child := os.fork()):
        signal.alarm(30)
        sys.exit(reads and times() != [*range(1, 60)])
    assert os.waitpid(child, 0)[1] == 0
assert times() == [*range(1, 60)]
"""


@pytest.mark.parametrize("suffix", ["mp4", "gif"])
def test_a_forked_child_reads_on_and_leaves_the_parent_whole(tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    if suffix == "gif":
        first, *rest = (Image.fromarray(noise(index)) for index in range(60))
        first.save(path, append_images=rest, duration=40)
    else:
        write_video(path, 60, draw=noise)
    subprocess.run([sys.executable, "-c", FORKING, path], check=True)
