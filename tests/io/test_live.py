import os
import re
import shutil
import signal
import subprocess
import threading
import time

import cv2
import numpy as np
import pytest
from PIL import ImageGrab

import huelex
from huelex.color import Frame
from huelex.io import Clip, LatestFrame, read_video
from tests.cli.commands import fails, start, succeeds, wait_for
from tests.io.samples import INPUTS, centres, chart
from tests.io.videos import write_video


@pytest.fixture
def camera(monkeypatch):
    """Stands in for OpenCV's capture. `at_tenth_frame` returns whether frames go on."""

    class Camera:
        present, released, count = True, False, 0

        def __init__(self, index):
            assert index == 3

        def isOpened(self):
            return self.present

        def get(self, _):
            return 0.0

        def read(self):
            time.sleep(0.01)
            Camera.count += 1
            return Camera.count != 10 or Camera.at_tenth_frame(), chart()[..., ::-1].copy()

        def release(self):
            Camera.released = True

    monkeypatch.setattr(cv2, "VideoCapture", Camera)
    return Camera


def test_only_the_newest_frame_is_taken():
    taken, sent = threading.Event(), threading.Event()

    def frames():
        yield Frame.from_rgb(chart(), time=0)
        taken.wait()
        for index in range(1, 6):
            yield Frame.from_rgb(chart(), time=index)
        sent.set()

    with LatestFrame(Clip(frames()), paced=False) as newest:
        assert next(newest)[0].time == 0
        taken.set()
        sent.wait()
        assert [frame.time for frame, _ in newest] == [5]
    assert newest.dropped == 4


def test_a_camera_can_be_searched(camera):
    camera.at_tenth_frame = lambda: os.kill(os.getpid(), signal.SIGINT) is None
    header, *rows = succeeds("find", "camera:3", "--threshold", 0).splitlines()
    assert header.startswith("file,id,class")
    assert {row.partition(",")[0] for row in rows} <= {"camera:3"}
    assert camera.count >= 10
    wait_for(lambda: camera.released)


def test_ctrl_c_finishes_a_recording(camera, tmp_path):
    camera.at_tenth_frame = lambda: os.kill(os.getpid(), signal.SIGINT) is None
    report = succeeds("label", "camera:3", "-o", tmp_path / "out.mp4", "--no-legend")
    frames = list(read_video(tmp_path / "out.mp4"))
    assert re.search(rf"{len(frames)} frames? .* dropped, latency .* stopped", report)
    lexicon = huelex.load()
    assert np.abs(centres(frames[0].rgb()) - lexicon.render(lexicon.label(chart(1)))).max() <= 10
    wait_for(lambda: camera.released)


def test_an_unplugged_camera_keeps_the_recording(camera, tmp_path):
    camera.at_tenth_frame = lambda: False
    assert "stopped giving frames" in fails("label", "camera:3", "-o", tmp_path / "out.mp4")
    assert 1 <= len(list(read_video(tmp_path / "out.mp4"))) <= 9


def test_an_absent_camera(camera, tmp_path):
    camera.present = False
    assert "cannot open camera 3" in fails("label", "camera:3", "-o", tmp_path / "out.mp4")


def test_headless_opencv_says_what_to_install(monkeypatch):
    monkeypatch.setattr(cv2, "getBuildInformation", lambda: "  GUI:     NONE")
    assert "opencv-python" in fails("label", INPUTS / "plain.png", "--show")


@pytest.fixture
def live_python():
    if not (python := os.environ.get("HUELEX_LIVE_PYTHON")):
        pytest.skip("set HUELEX_LIVE_PYTHON to the interpreter of an environment with [live]")
    return python


@pytest.fixture
def display(live_python):
    if not shutil.which("Xvfb"):
        pytest.skip("needs Xvfb")
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset"]
    command += ["-screen", "0", "800x600x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield f":{server.stdout.readline().strip()}"
        finally:
            server.terminate()


def test_the_window_shows_a_clip_at_its_own_rate(live_python, display, tmp_path):
    clip = write_video(tmp_path / "a.mp4", 50, draw=lambda _: chart(80))
    lexicon = huelex.load()
    red, blue = (lexicon.colors[lexicon.index(term)] for term in ("red", "blue"))

    def names_are_on_screen():
        assert process.poll() is None, process.communicate()
        screen = np.asarray(ImageGrab.grab(xdisplay=display))
        reds, blues = (np.nonzero((screen == color).all(axis=2))[1] for color in (red, blue))
        return min(len(reds), len(blues)) > 3000 and np.median(reds) < np.median(blues)

    environment = os.environ | {"DISPLAY": display}
    with start("label", clip, "--show", python=live_python, env=environment) as process:
        try:
            wait_for(names_are_on_screen)
            report = process.communicate(timeout=60)[0]
        finally:
            process.kill()
    shown, seconds, dropped = re.match(
        r"(\d+) frames in (\S+) s .*, (\d+) dropped, latency", report
    ).groups()
    assert int(shown) + int(dropped) == 50
    assert float(seconds) >= 49 / 25


@pytest.mark.parametrize(
    "imports", ["import huelex.io.video, av, cv2", "import av, cv2, huelex.io.video"]
)
def test_opencv_opens_a_window_after_pyav_is_loaded(live_python, display, imports):
    code = f"{imports}, numpy; cv2.imshow('a', numpy.zeros((9, 9), 'u1')); cv2.waitKey(50)"
    environment = os.environ | {"DISPLAY": display}
    assert subprocess.run([live_python, "-c", code], env=environment, timeout=60).returncode == 0


@pytest.mark.parametrize("platform", ["wayland", "offscreen", "xcb"])
def test_a_display_that_qt_cannot_use_is_an_error(live_python, platform):
    screens = ("DISPLAY", "WAYLAND_DISPLAY")
    environment = {name: value for name, value in os.environ.items() if name not in screens}
    environment["QT_QPA_PLATFORM"] = platform
    process = start("label", INPUTS / "plain.png", "--show", python=live_python, env=environment)
    [line] = process.communicate()[1].splitlines()
    assert f"cannot open a window with QT_QPA_PLATFORM={platform}" in line
    assert process.returncode == 1


def test_no_display_is_an_error_and_not_a_crash(live_python):
    screens = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    environment = {name: value for name, value in os.environ.items() if name not in screens}
    process = start("label", INPUTS / "plain.png", "--show", python=live_python, env=environment)
    assert "no display" in process.communicate()[1]
    assert process.returncode == 1
