"""The page, in a real browser."""

import os
import shlex
import signal

import numpy as np
import pytest

import huelex
from tests.cli.commands import succeeds
from tests.studio.studios import User, chromium, running


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def user(browser, clip, tmp_path):
    pytest.importorskip("tornado")
    with (
        running(clip, env=os.environ | {"TMPDIR": str(tmp_path)}) as studio,
        browser.new_context(viewport={"width": 1280, "height": 720}) as context,
    ):
        requests = []
        context.on("request", lambda request: requests.append(request.url))
        user = User(context.new_page(), studio.address)
        yield user
        studio.send_signal(signal.SIGINT)
        assert "Traceback" not in studio.communicate(timeout=30)[1]
        assert not user.errors
        assert all(url.startswith(studio.address) for url in requests)


def shown_frame(user, clip):
    return next(f for f in huelex.read_video(clip) if f.time == user.state("playback.time"))


def assert_shows(user, lexicon, labels):
    assert len(np.unique(lexicon.colors, axis=0)) == len(lexicon)
    np.testing.assert_array_equal(user.names()[..., :3], lexicon.colors[labels])


def test_teach_drag_undo_and_download(user, clip, tmp_path, monkeypatch):
    page, photo = user.page, huelex.load()
    assert_shows(user, photo, photo.label(shown_frame(user, clip)))
    page.mouse.move(*user.on_picture((60, 105))[0])
    user.settle()
    assert user.text("#pixel strong") == "red"

    # A stroke on each of two frames, then a name that is also markup.
    name = "<img src=x>ball"
    user.drag(*user.on_picture((45, 100), (75, 110)))
    page.locator("#seek").evaluate("(seek) => { seek.value = 1.6; seek.oninput(); }")
    page.wait_for_selector("#time >> text=0:01.60")
    user.drag(*user.on_picture((130, 100), (150, 110)))
    page.fill("#new-term", name)
    user.press("Enter")
    assert user.text("#pixel strong") == name
    assert user.text("#agreement").endswith(f"{name}100%")
    assert page.locator("main img").count() == 0
    taught = huelex.load(user.download("lexicon"))

    # Each handle changes its own parameters, and the whole drag is one step to undo.
    page.select_option("#term", "green")
    for projection in ("slice", "solid"):
        user.click(f"[value={projection}]")
        for kind, field in [("move", "center"), ("stretch", "axes"), ("turn", "angles")]:
            before, start = user.state("shapes[state.chosen]"), user.handle(kind)
            user.drag(start, start + np.array([6, 4]), start + np.array([14, 9]))
            after = user.state("shapes[state.chosen]")
            assert [f for f in ("center", "axes", "angles") if after[f] != before[f]] == [field]
            user.click("#undo")
            assert user.state("shapes[state.chosen]") == before
    assert huelex.load(user.download("lexicon")) == taught

    start, chart = user.handle("move"), user.text("#chart-changes")
    user.drag(start, start + np.array([30, 30]))
    assert user.text("#chart-changes") != chart
    user.press("Control+z", "Control+Shift+z")
    user.click("[value=grey]")
    user.drag(*user.on_picture((215, 140)))
    user.click("#context")

    page.reload()
    user.settle()
    monkeypatch.chdir(tmp_path)
    for kind in ("lexicon", "light"):
        (tmp_path / f"{kind}.json").write_bytes(user.download(kind).read_bytes())
    lexicon, light = huelex.load("lexicon.json"), huelex.Light.load("light.json")
    assert lexicon != taught
    assert light.gains[2] > light.gains[0]
    assert_shows(user, lexicon, lexicon.label(shown_frame(user, clip), light=light, context=True))

    names = {}
    exec(user.text("#python"), names)
    last = lexicon.label(names["frame"], light=light, context=True)
    np.testing.assert_array_equal(names["labels"], last)
    assert "named.mp4" in succeeds(*shlex.split(user.text("#command"))[1:])


def test_by_keyboard_and_with_bad_uploads(user, clip):
    page = user.page
    user.press(" ")
    page.wait_for_selector("#time >> text=/^0:00.[1-9]/")
    user.press(" ")
    page.focus("#seek")
    user.press("Home")
    page.wait_for_selector("#time >> text=0:00.00 /")

    page.focus("#stage")
    user.press(*["ArrowLeft"] * 12, *["ArrowDown"] * 5, "Enter")
    page.focus("#teach-terms button:has-text('orange')")
    user.press("Enter")
    assert user.text("#pixel strong") == "orange"
    page.focus("#stage")
    user.press("d", "Enter", *["ArrowLeft", "ArrowDown"] * 4, "Enter")
    assert user.text("#region strong") == "orange"

    page.focus("#legend button:has-text('orange')")
    user.press("Enter")
    lexicon = huelex.load(user.download("lexicon"))
    mask = lexicon.mask(shown_frame(user, clip), "orange")
    np.testing.assert_array_equal(user.names()[..., 3] > 0, mask)
    assert user.text("#legend [aria-pressed=true] .figure") == f"{mask.mean():.0%}"

    center = user.state("shapes[state.chosen].center")
    page.focus("#space")
    user.press("ArrowRight")
    assert user.state("shapes[state.chosen].center")[1] > center[1]
    page.get_by_label("Steepness", exact=True).fill("0.5")
    user.press("Enter")
    page.focus("#rename")
    user.press("Enter", *"rust", "Enter")
    edited = huelex.load(user.download("lexicon"))
    assert edited.parameters[edited.index("rust"), 9] == 0.5

    with page.expect_file_chooser() as chooser:
        page.click("#open")
    chooser.value.set_files({"name": "notes.mp4", "mimeType": "video/mp4", "buffer": b"words"})
    page.wait_for_selector("#notice.problem >> text=notes.mp4 is not a picture or video")
    assert huelex.load(user.download("lexicon")) == edited
