"""Commands, and the view that they lead to, without a browser."""

import json
import signal
import time
from itertools import count
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import huelex
from huelex.io import Clip
from huelex.jobs import RunOptions, as_source
from huelex.naming import to_shape
from tests.cli.commands import wait_for
from tests.io.servers import http_server
from tests.io.videos import write_video
from tests.studio.conftest import scene

pytest.importorskip("tornado")

from huelex.studio import Session
from huelex.studio._geometry import sections_of
from huelex.studio._view import MAX_SIDE, Raster, View

INPUTS = Path(__file__).parents[1] / "io" / "inputs"
ON_THE_BALL = [(45, 100), (75, 110)]


def open_session(path, lexicon="photo"):
    return Session(as_source(path), huelex.load(lexicon), "start", options=RunOptions())


@pytest.fixture
def session(clip):
    with open_session(clip) as session:
        yield session


def seek(session, seconds):
    session.seek(seconds)
    wait_for(lambda: session.player.frame.time == pytest.approx(seconds, abs=0.01), 20)
    session.catch_up()


def test_a_later_stroke_paints_over_an_earlier_one_even_after_seeking(session):
    for term in ("orange", "Pink"):
        session.brush(ON_THE_BALL, 8)
        session.teach(term)
        seek(session, 1.0)
        seek(session, 0.0)
    parts = View(session).parts()
    assert [stroke["term"] for stroke in parts["strokes"]] == ["pink"]
    assert [term for term, _ in parts["brushed"]["agreement"]] == ["pink"]


def test_teaching_allows_for_the_light(session):
    session.set_light(huelex.Light((0.3, 1, 3)))
    session.brush(ON_THE_BALL, 8)
    session.teach("ball")
    assert View(session).parts()["brushed"]["agreement"] == [("ball", 1)]


def test_strokes_and_the_chart_follow_renaming_and_dropping(session):
    view = View(session)
    session.brush(ON_THE_BALL, 8)
    session.teach("orange")
    changed = view.parts()["chart"]["changed"]
    session.rename("orange", "rust")
    assert view.parts()["chart"]["changed"] == changed
    assert view.parts()["brushed"]["agreement"] == [("rust", 1)]
    session.drop("rust")
    assert view.parts()["brushed"]["agreement"] == []
    assert view.parts()["chart"]["moves"][0][0] == "rust"
    session.add("teal", "#008080")
    assert session.lexicon.name("#008080") == "teal"
    session.use_lexicon("russian")
    for _ in range(6):
        session.undo()
    assert session.lexicon == huelex.load()
    assert view.parts()["history"] == {"undo": None, "redo": "brush"}


@pytest.mark.parametrize(
    ("command", "arguments", "message"),
    [
        ("teach", {"term": "red"}, "first brush"),
        ("edit", {"term": "red", "steepness": -1}, "steepness"),
        ("rename", {"term": "red", "name": "Blue"}, "duplicate"),
        ("add", {"name": "red", "color": "#f00"}, "already"),
        ("use_lexicon", {"name": __file__}, "no shipped lexicon"),
        ("point", {"x": np.nan, "y": 0}, "finite"),
    ],
)
def test_a_refused_command_changes_nothing(session, command, arguments, message):
    before = session.edits
    with pytest.raises(ValueError, match=message):
        getattr(session, command)(**arguments)
    assert session.edits is before


def test_an_edit_remakes_the_names_but_not_the_picture(session):
    view = View(session)
    before = view.parts()
    session.edit("red", center=(0, 0, 0))
    after = view.parts()
    assert after["picture"] is before["picture"]
    labels = np.repeat(*np.frombuffer(after["labels"].data, np.uint8).reshape(-1, 2).T)
    np.testing.assert_array_equal(labels, session.lexicon.label(session.frame).ravel())
    assert after["labels"].data != before["labels"].data


def test_a_section_lies_on_its_ellipsoid_and_in_its_plane():
    lexicon = huelex.load()
    sections = sections_of(lexicon, 55.0)
    assert sections[lexicon.index("black")] is None
    assert sum(map(bool, sections)) > 6
    for row, section in zip(lexicon.parameters, sections, strict=True):
        if section:
            points = np.array([[1, np.cos(t), np.sin(t)] for t in range(6)]) @ section
            radii = np.linalg.norm((points - row[:3]) @ to_shape(row)[3:12].reshape(3, 3).T, axis=1)
            np.testing.assert_allclose(radii, 1)
            np.testing.assert_allclose(points[:, 0], 55)


@pytest.mark.parametrize("space", huelex.color.SPACES)
def test_a_wide_transparent_picture_in_any_space_at_any_lightness(tmp_path, space):
    rgba = np.full((40, MAX_SIDE + 1, 4), 200, np.uint8)
    rgba[:, :1000, 3] = 0
    Image.fromarray(rgba).save(tmp_path / "wide.png")
    lexicon = huelex.Lexicon(["all"], [[50, 0, 0, 9, 9, 9, 0, 0, 0, 1]], space)
    with open_session(tmp_path / "wide.png", lexicon) as session:
        session.point(5, 5)
        session.describe((0, 0, 20, 20))
        with pytest.raises(ValueError, match="no pixel"):
            session.brush([(5, 5)], 3)
        for lightness in (0, 50, 100):
            session.cut(lightness)
            parts = View(session).parts()
            json.dumps([p for p in parts.values() if not isinstance(p, Raster)], allow_nan=False)
    assert parts["pixel"]["term"] is parts["region"]["term"] is None
    assert parts["picture"].width == parts["labels"].width == MAX_SIDE // 2 + 1
    assert parts["shares"] == [1]


def test_the_detectors_boxes_take_the_lexicons_present_words(data_dir):
    with open_session(data_dir / "traffic" / "solidWhiteRight.mp4") as session:
        session.use_detector(True)
        view = View(session)
        session.rename(view.parts()["found"][0]["caption"].removesuffix(" car"), "renamed")
        assert view.parts()["found"][0]["caption"] == "renamed car"


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".ts"])
def test_seeking_gives_the_frames_that_reading_does(tmp_path, suffix):
    path = tmp_path / f"clip{suffix}"
    write_video(path, 70, draw=scene, start=30, options={"g": "12", "preset": "veryfast"})
    frames = list(huelex.read_video(path))
    with open_session(path) as session:
        assert session.player.duration == pytest.approx(frames[-1].time, abs=0.01)
        for index in (50, 3, 40, 41, 69, 0):
            seek(session, frames[index].time)
            np.testing.assert_array_equal(session.frame.rgb(), frames[index].rgb())
        assert session.player.problem is None


def test_a_clip_plays_no_faster_than_its_rate_and_loops(session):
    seek(session, 1.68)
    shown = []
    session.changed = lambda: shown.append(round(25 * session.player.frame.time))
    start = time.perf_counter()
    session.play(True)
    wait_for(lambda: len(shown) >= 10)
    assert time.perf_counter() - start >= 10 / 25
    assert shown[:10] == [*range(43, 50), 0, 1, 2]


def test_a_damaged_clip_pauses_with_a_message():
    with open_session(INPUTS / "truncated.mkv") as session:
        session.seek(session.player.duration)
        session.play(True)
        wait_for(lambda: session.player.problem)
        assert "cut short" in View(session).parts()["problem"]
        assert not session.player.playing


def test_a_camera_is_live_and_leaves_ctrl_c_alone(monkeypatch):
    def frames():
        for index in count():
            time.sleep(0.01)
            yield huelex.Frame.from_rgb(scene(index % 50), time=index / 100)

    monkeypatch.setattr("huelex.jobs._sources.read_camera", lambda _: Clip(frames()))
    handler = signal.getsignal(signal.SIGINT)
    with open_session("camera:0") as session:
        wait_for(lambda: session.player.frame.time > 0.05)
        assert signal.getsignal(signal.SIGINT) is handler
        session.play(False)
        view = View(session)
        paused = view.parts()
        time.sleep(0.05)
        assert view.parts()["picture"] is paused["picture"]
    assert paused["source"]["live"]
    assert "camera:0" in paused["usage"]["command"]


@pytest.mark.parametrize("live", [True, False])
def test_an_address_plays_and_its_password_is_not_shown(clip, live):
    def answer(handler):
        handler.send_camera() if live else handler.send_file(clip.read_bytes())

    with (
        http_server(answer) as server,
        open_session(server.url.replace("://", "://me:hunter2@")) as session,
    ):
        session.play(True)
        wait_for(lambda: session.player.frame.time > 0.05)
        parts = View(session).parts()
    assert parts["source"]["live"] == live
    assert "open_stream('http://" in parts["usage"]["python"]
    assert "hunter2" not in repr(parts)
