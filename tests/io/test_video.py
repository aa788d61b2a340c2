import gc

import av
import numpy as np
import pytest
from PIL import Image

import huelex
from huelex.io import read_video
from huelex.io.image import read_image
from tests.io.samples import (
    DAMAGED,
    EXPECTED,
    INPUTS,
    INTACT,
    PICTURES,
    centres,
    chart,
    chart_error,
    check_row,
)
from tests.io.videos import check_clip, noise, read_until_damage, write_video

CONTAINERS = [
    ("mp4", "libx264", "aac"),
    ("mov", "libx264", "pcm_s16le"),
    ("mkv", "libx264", "libopus"),
    ("avi", "libx264", "mp3"),
    ("ts", "libx264", "aac"),
    ("flv", "libx264", "aac"),
]


@pytest.mark.parametrize("name", INTACT)
def test_samples_have_their_expected_values_and_names(name):
    lexicon = huelex.load()
    frames = list(read_video(INPUTS / name))
    for row in EXPECTED[name]:
        assert len(frames) == int(row["frames"])
        frame = frames[int(row["frame"])]
        assert frame.time == pytest.approx(float(row["time_s"] or 0), abs=1e-3)
        if row["result"] != "transparent":
            check_row(frame.rgb(), row)
        still = name in PICTURES and row["frame"] == "0"
        for pixels in [frame, read_image(INPUTS / name)] if still else [frame]:
            label = lexicon.label(pixels)[int(row["y"]), int(row["x"])]
            if row["result"] == "transparent":
                assert label == huelex.UNLABELED
            elif row["term"]:
                assert lexicon.terms[label] == row["term"], row


@pytest.mark.parametrize("name", DAMAGED)
def test_damaged_samples_are_reported(name):
    with pytest.raises(ValueError, match=name):
        list(read_video(INPUTS / name))


@pytest.mark.parametrize(
    "pixel_format",
    [
        *("yuv420p", "yuv422p", "yuv444p", "yuv440p", "yuv411p", "yuv410p"),
        *("yuv420p10le", "yuv422p10le", "yuv444p12le", "yuv420p16le", "bgr0", "gbrp10le"),
    ],
)
@pytest.mark.parametrize(("matrix", "full_range"), [("bt601", True), ("bt709", False)])
def test_pixel_formats(tmp_path, pixel_format, matrix, full_range):
    options = {"pixel_format": pixel_format, "matrix": matrix, "full_range": full_range}
    tagged = pixel_format.startswith("yuv")
    check_clip(write_video(tmp_path / "a.mkv", codec="ffv1", tagged=tagged, **options))


@pytest.mark.parametrize("full_range", [False, True])
def test_grey_video(tmp_path, full_range):
    options = {"pixel_format": "gray", "full_range": full_range}
    grey = np.full((16, 16, 3), 40, np.uint8)
    path = write_video(tmp_path / "a.mkv", codec="ffv1", draw=lambda _: grey, **options)
    assert np.abs(next(read_video(path)).rgb() - grey.astype(int)).max() <= 1


@pytest.mark.parametrize(("name", "codec"), [("a.mkv", "ffv1"), ("a.webm", "libvpx-vp9")])
def test_transparent_video(tmp_path, name, codec):
    frame = next(read_video(write_video(tmp_path / name, codec=codec, pixel_format="yuva420p")))
    assert np.abs(centres(frame.rgb()) - chart(1))[:, 1:].max() <= 6
    unlabeled = huelex.load().label(frame) == huelex.UNLABELED
    assert unlabeled[:, :16].all()
    assert not unlabeled[:, 16:].any()


def test_motion_jpeg(tmp_path):
    options = {"pixel_format": "yuvj422p", "matrix": "bt601", "full_range": True}
    for name in ("a.avi", "a.mjpeg"):
        check_clip(write_video(tmp_path / name, codec="mjpeg", **options), tolerance=6)


def test_pq_is_converted(tmp_path):
    options = {"pixel_format": "yuv420p10le", "matrix": "bt2020", "pq": True}
    check_clip(write_video(tmp_path / "a.mkv", codec="ffv1", **options), tolerance=25)


def test_overrides_beat_the_convention(tmp_path):
    path = write_video(tmp_path / "a.mkv", codec="ffv1", full_range=True, tagged=False)
    assert chart_error(next(read_video(path)).rgb()) > 15
    check_clip(path, matrix="bt709", full_range=True)
    with pytest.raises(ValueError, match="bt601"):
        read_video(path, matrix="rec709")


@pytest.mark.parametrize("pixel_format", ["yuv420p", "yuv422p"])
@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("quarters", range(4))
def test_every_turn_comes_upright(tmp_path, quarters, mirrored, pixel_format):
    def stored(index):
        return np.rot90(chart(16, index)[:, :: -1 if mirrored else 1], -quarters)

    turn = (90 * quarters, mirrored)
    path = write_video(tmp_path / "a.mp4", draw=stored, turn=turn, pixel_format=pixel_format)
    assert next(read_video(path)).shape == (48, 64)
    check_clip(path)


def test_the_untagged_convention_goes_by_the_stored_size(tmp_path):
    def stored(index):
        return np.rot90(chart(1, index).repeat(240, 0).repeat(120, 1), -1)

    options = {"matrix": "bt601", "tagged": False, "turn": (90,)}
    check_clip(write_video(tmp_path / "a.mp4", 2, draw=stored, **options), 2)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.h264"])
def test_time_starts_at_zero(tmp_path, name):
    check_clip(write_video(tmp_path / name, start=7))


def test_joined_recordings_change_size_and_tags_and_time_goes_on(tmp_path):
    first = write_video(tmp_path / "1.ts", 6)
    second = write_video(tmp_path / "2.ts", 6, matrix="bt601", draw=lambda i: chart(32, 6 + i))
    (tmp_path / "a.ts").write_bytes(first.read_bytes() + second.read_bytes())
    check_clip(tmp_path / "a.ts", 12)
    shapes = [frame.shape for frame in read_video(tmp_path / "a.ts")]
    assert shapes == [(48, 64)] * 6 + [(96, 128)] * 6


@pytest.mark.parametrize(("suffix", "codec", "sound"), CONTAINERS)
def test_sound_that_outlasts_the_picture_is_no_damage(tmp_path, suffix, codec, sound):
    check_clip(write_video(tmp_path / f"a.{suffix}", 12, codec=codec, sound=sound), 12)


@pytest.mark.parametrize(("suffix", "codec", "sound"), CONTAINERS)
@pytest.mark.parametrize("part", [0.6, 0.8, 0.93])
def test_a_cut_video_gives_its_good_frames_and_raises(tmp_path, suffix, codec, sound, part):
    options = {"movflags": "+faststart"} if suffix in ("mp4", "mov") else None
    path = tmp_path / f"a.{suffix}"
    write_video(path, 25, codec=codec, sound=sound, draw=noise, container_options=options)
    whole = {round(frame.time, 2): frame.rgb() for frame in read_video(path)}
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * part) | 1])
    frames, message = read_until_damage(path)
    assert len(frames) >= 5
    assert f"{frames[-1].time:.2f} s" in message
    for frame in frames:
        assert any(np.array_equal(frame.rgb(), good) for good in whole.values())


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
def test_an_unfinished_download_is_reported(tmp_path, suffix):
    options = {"movflags": "+faststart"} if suffix == "mp4" else None
    path = write_video(tmp_path / f"a.{suffix}", 25, draw=noise, container_options=options)
    data = path.read_bytes()
    path.write_bytes(data[: len(data) // 2].ljust(len(data), b"\0"))
    assert 5 <= len(read_until_damage(path)[0]) < 25


def test_reading_goes_on_at_the_key_frame_after_damage(tmp_path):
    path = write_video(tmp_path / "a.mp4", 30, draw=noise, options={"g": "5", "bf": "0"})
    data = bytearray(path.read_bytes())
    data[len(data) // 2 : len(data) // 2 + 1500] = bytes(1500)
    path.write_bytes(data)
    frames, message = read_until_damage(path)
    assert "damaged after" in message
    assert 18 <= len(frames) < 30
    assert frames[-1].time == pytest.approx(29 / 25)
    assert max(chart_error(frame.rgb(), round(frame.time * 25)) for frame in frames) <= 6


@pytest.mark.parametrize(("name", "codec"), [("a.y4m", "rawvideo"), ("a.ogv", "libvpx")])
def test_other_cut_containers(tmp_path, name, codec):
    options = {"page_duration": "100000"} if name == "a.ogv" else None
    path = write_video(tmp_path / name, 25, codec=codec, draw=noise, container_options=options)
    assert len(list(read_video(path))) == 25
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 7 // 10])
    assert 5 <= len(read_until_damage(path)[0]) < 25


def test_a_recording_may_start_between_key_frames(tmp_path):
    options = {"g": "10", "sc_threshold": "0"}
    path = write_video(tmp_path / "a.ts", 30, draw=noise, options=options)
    path.write_bytes(path.read_bytes()[188 * 20 :])
    assert [chart_error(f.rgb(), i) <= 6 for i, f in enumerate(read_video(path), 10)] == [True] * 20


def test_data_after_the_last_box_is_no_damage(tmp_path):
    path = write_video(tmp_path / "a.mp4")
    path.write_bytes(path.read_bytes() + b"\0\0\x01\x0aImage_UTC_Data1600000000SEFT")
    check_clip(path)


@pytest.mark.parametrize("suffix", ["gif", "png", "webp"])
def test_animations(tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    first, *rest = (Image.fromarray(chart(16, index)) for index in range(4))
    first.save(path, append_images=rest, save_all=True, duration=[40, 200, 60, 40], lossless=True)
    frames = list(read_video(path))
    assert [frame.time for frame in frames] == pytest.approx([0, 0.04, 0.24, 0.3])
    assert [chart_error(frame.rgb(), i) for i, frame in enumerate(frames)] == [0] * 4
    path.write_bytes(path.read_bytes()[:-60])
    with pytest.raises(ValueError, match=path.name):
        list(read_video(path))


@pytest.mark.parametrize("name", ["concat:a|b.mp4", "pipe:0", "-a b%03d 色.MP4", "wrong.jpg"])
def test_any_name_is_a_file(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    write_video(tmp_path / "a.mp4").rename(name)
    check_clip(name)


def test_a_playlist_opens_no_other_file(tmp_path):
    write_video(tmp_path / "other.ts")
    (tmp_path / "a.mp4").write_text("ffconcat version 1.0\nfile other.ts\n")
    with pytest.raises(ValueError, match="not a picture or video"):
        read_video(tmp_path / "a.mp4")


def test_a_missing_file_fails_at_once(tmp_path):
    with pytest.raises(FileNotFoundError):
        read_video(tmp_path / "missing.mp4")


def test_a_declared_size_past_the_limit_is_refused(tmp_path):
    (tmp_path / "a.y4m").write_bytes(b"YUV4MPEG2 W16000 H16000 F25:1 C420\nFRAME\n" + bytes(99))
    with pytest.raises(ValueError, match=r"16000 x 16000.*limit"):
        read_video(tmp_path / "a.y4m")


def test_frames_are_freed_without_the_garbage_collector(tmp_path):
    def frames_alive():
        return sum(type(item) is av.VideoFrame for item in gc.get_objects())

    gc.collect()
    before = frames_alive()
    gc.disable()
    try:
        count = sum(1 for _ in read_video(write_video(tmp_path / "a.mp4", 40)))
        alive = frames_alive() - before
    finally:
        gc.enable()
    assert count == 40
    assert alive <= 2
