"""`open_stream` against servers on 127.0.0.1."""

import gc
import signal
import threading
import time
from contextlib import suppress
from itertools import islice, pairwise

import numpy as np
import pytest

import huelex
from huelex.io import DamagedVideoError, open_stream, read_video
from tests.cli.commands import wait_for
from tests.io.servers import (
    LOGIN,
    closed_port,
    http_server,
    jpeg,
    level_of,
    rtsp_server,
)
from tests.io.videos import noise, write_video

INDEX_FIRST = {"movflags": "+faststart"}


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    path = tmp_path_factory.mktemp("streams") / "clip.mp4"
    return write_video(path, 20, draw=noise, container_options=INDEX_FIRST, options={"bf": "0"})


@pytest.fixture(scope="module")
def rtsp(recording):
    with rtsp_server(recording) as server:
        yield server


def is_red(frame):
    return huelex.load().shares(frame)["red"] == 1


def assert_same(frames, path):
    expected = list(read_video(path))
    assert [f.time for f in frames] == pytest.approx([f.time for f in expected], abs=1e-3)
    assert all(np.array_equal(a.rgb(), b.rgb()) for a, b in zip(frames, expected, strict=True))


@pytest.mark.parametrize(
    ("name", "options", "sized"),
    [
        ("a.mp4", INDEX_FIRST, True),
        ("index_last.mp4", None, True),
        ("a.mkv", None, False),
        ("a.ts", None, False),
    ],
)
def test_a_file_over_http_gives_every_frame(tmp_path, name, options, sized):
    path = write_video(tmp_path / name, 12, container_options=options, sound="aac")
    with http_server(lambda h: h.send_file(path.read_bytes(), sized=sized)) as server:
        with open_stream(server.url) as clip:
            time.sleep(0.05)
            frames = list(clip)
        assert (clip.live, clip.dropped, clip.rate, len(server.requests)) == (False, 0, 25, 1)
    assert_same(frames, path)


@pytest.mark.parametrize("how", ["dropped", "unsized", "stalled"])
def test_a_cut_file_gives_its_good_frames_and_an_error(recording, how):
    data, frames = recording.read_bytes(), []

    def answer(handler):
        handler.send_file(data, cut=len(data) // 2, sized=how != "unsized")
        if how == "stalled":
            handler.stall()

    with http_server(answer) as server, pytest.raises(DamagedVideoError, match=r"ends at|damaged"):
        frames.extend(open_stream(server.url, timeout=0.4))
    assert 3 < len(frames) < 15
    for frame, expected in zip(frames, read_video(recording), strict=False):
        assert np.array_equal(frame.rgb(), expected.rgb())


@pytest.mark.parametrize("suffix", ["mkv", "flv", "avi"])
def test_a_file_that_was_cut_before_it_was_served(tmp_path, suffix):
    data = write_video(tmp_path / f"clip.{suffix}", 30, draw=noise).read_bytes()
    with http_server(lambda h: h.send_file(data)) as server:
        assert len(list(open_stream(server.url))) == 30
        data = data[: len(data) * 2 // 3]
        with pytest.raises(DamagedVideoError):
            list(open_stream(server.url))


def test_a_snapshot_is_one_picture_and_a_series_is_video():
    with http_server(lambda h: h.send_file(jpeg(90))) as server, open_stream(server.url) as clip:
        assert (clip.still, [level_of(frame) for frame in clip]) == (True, [90])
    series = b"".join(map(jpeg, range(0, 100, 10)))
    with http_server(lambda h: h.send_file(series)) as server, open_stream(server.url) as clip:
        assert [level_of(frame) for frame in clip] == pytest.approx(range(0, 100, 10), abs=1)


@pytest.mark.parametrize("sized", [True, False])
def test_motion_jpeg_gives_the_newest_frame_at_its_time_of_arrival(sized):
    with http_server(lambda h: h.send_camera(sized=sized)) as server:
        clip = open_stream(server.url)
        first = next(clip)
        wait_for(lambda: clip.dropped >= 15)
        later = next(clip)
        clip.close()
    assert clip.live
    assert level_of(later) >= level_of(first) + 15
    assert later.time > first.time


def test_live_can_be_turned_off():
    with http_server(lambda h: h.send_camera(8)) as server:
        levels = [level_of(frame) for frame in open_stream(server.url, live=False)]
    assert levels == pytest.approx(range(8), abs=1)


@pytest.mark.parametrize("fault", ["drop", "stall", "noise"])
def test_a_camera_is_reconnected(fault, caplog):
    def answer(handler):
        first = len(handler.server.requests) == 1
        handler.send_camera(8 if first else None)
        while first and fault != "drop" and not handler.server.closing.wait(0.02):
            handler.wfile.write(b" " * (fault == "noise"))

    with http_server(answer) as server, open_stream(server.url, timeout=0.3) as clip:
        times = [frame.time for frame in islice(clip, 12)]
    assert len(server.requests) >= 2
    assert min(np.diff(times)) > 0
    assert max(np.diff(times)) > 0.2
    assert f"Lost {server.url}" in caplog.text


def test_reconnecting_backs_off_and_gives_up():
    def answer(handler):
        handler.send_camera(5) if len(handler.server.requests) == 1 else handler.begin(503)

    with http_server(answer) as server, pytest.raises(ConnectionError, match=r"in 1.8 s.*503"):
        list(open_stream(server.url, reconnect=1.8))
    gaps = [b[0] - a[0] for a, b in pairwise(server.requests)]
    assert 2 <= len(gaps) <= 4
    assert gaps[0] >= 0.25
    assert gaps[1] >= 0.5


def test_a_changed_password_is_not_tried_again():
    def answer(handler):
        handler.send_camera(5) if len(handler.server.requests) == 1 else handler.begin(403)

    with http_server(answer) as server, pytest.raises(ConnectionError, match="forbids"):
        list(open_stream(server.url))
    assert len(server.requests) == 2


@pytest.mark.parametrize("scheme", ["Basic", "Digest"])
def test_http_login(scheme):
    with http_server(lambda h: h.is_let_in(scheme) and h.send_camera()) as server:
        with open_stream(f"http://{LOGIN}{server.place}/video?size=small") as clip:
            assert next(clip).shape == (64, 96)
        with pytest.raises(PermissionError, match="needs a login"):
            open_stream(server.url)
        server.requests.clear()
        with pytest.raises(PermissionError, match="password is wrong"):
            open_stream(f"http://admin:wrong@{server.place}/video")
    assert sum(login is not None for _, login in server.requests) == 1


@pytest.mark.parametrize("scheme", ["http", "rtsp"])
def test_a_closed_port_and_a_silent_server(scheme):
    with closed_port() as place, pytest.raises(ConnectionError, match=r"cannot open.*refused"):
        open_stream(f"{scheme}://{place}/")
    with http_server(None) as server:
        server.shutdown()  # It still listens, and accepts nobody.
        with pytest.raises(OSError, match=r"nothing for 0.2 s|no frames"):
            open_stream(f"{scheme}://{server.place}/", timeout=0.2)


def test_a_page_is_no_video():
    with (
        http_server(lambda h: h.send_file(b"<html>Log in</html>")) as server,
        pytest.raises(ValueError, match="not a whole picture or video"),
    ):
        open_stream(server.url)


@pytest.mark.parametrize("options", [{"timeout": 0}, {"reconnect": -1}, {"matrix": "x"}])
def test_bad_options(options):
    with closed_port() as place, pytest.raises(ValueError, match=next(iter(options))):
        open_stream(f"http://{place}/", **options)


def test_a_forgotten_stream_hangs_up():
    def answer(handler):
        with suppress(ConnectionError):
            handler.send_camera(5)
            handler.rfile.read()
        hung_up.set()

    hung_up = threading.Event()
    with http_server(answer) as server:
        next(open_stream(server.url))
        gc.collect()
        assert hung_up.wait(5)


def test_rtsp_camera(rtsp):
    with open_stream(f"rtsp://{LOGIN}{rtsp.place}/private") as clip:
        first = next(clip)
        wait_for(lambda: clip.dropped >= 20)
        later = next(clip)
    assert clip.live
    assert is_red(later)
    assert later.time > first.time


def test_rtsp_refusals(rtsp):
    with pytest.raises(PermissionError, match="password is wrong"):
        open_stream(f"rtsp://admin:wrong@{rtsp.place}/private")
    with pytest.raises(FileNotFoundError, match="nothing at that path"):
        open_stream(f"rtsp://{rtsp.place}/absent")


def test_an_rtsp_recording_gives_every_frame(rtsp, recording):
    with open_stream(f"rtsp://{rtsp.place}/recording") as clip:
        assert not clip.live
        assert_same(list(clip), recording)


def test_rtsp_restart_and_stall():
    with rtsp_server() as first:
        clip = open_stream(f"rtsp://{first.place}/live", timeout=1, reconnect=60)
        before = next(clip)
    with rtsp_server(port=first.port) as second, clip:
        restarted = time.monotonic()
        frames = list(islice(clip, 5))
        assert time.monotonic() - restarted < 30
        assert is_red(frames[-1])
        assert frames[-1].time > before.time + 0.25

        stalling = open_stream(f"rtsp://{second.place}/live", timeout=1, reconnect=0)
        second.send_signal(signal.SIGSTOP)
        with pytest.raises(ConnectionError, match=r"lost rtsp.*nothing for 1 s"):
            list(stalling)
