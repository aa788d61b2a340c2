"""The studio on a 720p clip, timed inside Chromium from an event to the frame that shows it."""

import os
import statistics
from itertools import islice

import av
import cv2
import numpy as np
import pytest

import huelex
from tests.studio.studios import User, chromium, running

RATE, SECONDS = 30, 4

# Resolves once the next labels are in the canvas, and the browser has rendered that frame.
_TIMER = """async () => {
  const { watch } = await import("./state.js");
  let painted = () => {};
  watch("labels", () => painted());
  window.pictures = 0;
  watch("picture", () => window.pictures++);
  window.timed = (act) => new Promise((resolve) => {
    const start = performance.now();
    painted = () => requestAnimationFrame(() => {
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = () => resolve((performance.now() - start) / 1000);
      port2.postMessage(null);
    });
    act();
  });
}"""
_MOVE = """([clientX, clientY]) => timed(() => document.getElementById("space").dispatchEvent(
  new PointerEvent("pointermove", { clientX, clientY })))"""
_TEACH = """(term) => timed(() => {
  document.getElementById("new-term").value = term;
  document.getElementById("teach-new").requestSubmit();
})"""
_PLAY = """async (seconds) => {
  const [start, before] = [performance.now(), pictures];
  await new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
  return (performance.now() - start) / 1000 / (pictures - before);
}"""


@pytest.fixture(scope="module")
def clip(data_dir, tmp_path_factory):
    path = tmp_path_factory.mktemp("studio") / "720p.mp4"
    footage = huelex.read_video(data_dir / "traffic" / "solidWhiteRight.mp4")
    with footage, av.open(path, "w") as container:
        stream = container.add_stream("libx264", RATE, {"preset": "veryfast"})
        stream.codec_context.width, stream.codec_context.height = 1280, 720
        for frame in islice(footage, RATE * (SECONDS + 1)):
            rgb = cv2.resize(frame.rgb(), (1280, 720), interpolation=cv2.INTER_CUBIC)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(rgb, "rgb24")))
        container.mux(stream.encode(None))
    return path


@pytest.fixture(scope="module")
def user(clip):
    with (
        running(clip, env=os.environ | {"TMPDIR": str(clip.parent)}) as studio,
        chromium() as browser,
    ):
        user = User(browser.new_page(viewport={"width": 1366, "height": 768}), studio.address)
        user.page.evaluate(_TIMER)
        yield user


def test_drag(race, user, clip):
    user.page.select_option("#term", "green")
    before, start = user.names(), user.handle("move")
    user.page.mouse.move(*start)
    user.page.mouse.down()
    times = [user.page.evaluate(_MOVE, (start + step / 3).tolist()) for step in range(3, 63)]
    user.page.mouse.up()
    race(
        "From a drag to the renamed 720p picture",
        statistics.median(times),
        {"a limit of 50 ms": 0.05},
        note="each move makes a new lexicon. Chromium draws without a GPU, on the server's cores.",
    )
    lexicon = huelex.load(user.download("lexicon"))
    with huelex.read_video(clip) as frames:
        assert np.array_equal(user.names()[..., :3], lexicon.colors[lexicon.label(next(frames))])
    assert not np.array_equal(user.names(), before)
    user.click("#undo")


@pytest.mark.parametrize(("kind", "term"), [("an old", "grey"), ("a new", "sky")])
def test_teach(race, user, kind, term):
    user.drag(*user.on_picture((450, 330), (700, 350)))
    times = []
    for _ in range(5):
        times.append(user.page.evaluate(_TEACH, term))
        assert dict(user.state("brushed.agreement"))[term] > 0.5
        user.click("#undo")
    user.click("#clear-strokes")
    race(
        f"From teaching {kind} term to the picture",
        statistics.median(times),
        {"a limit of 0.5 s": 0.5},
    )


def test_play(race, user):
    user.click("#play")
    user.page.wait_for_timeout(500)
    each = user.page.evaluate(_PLAY, SECONDS)
    user.click("#play")
    race(
        "A frame of a playing 720p clip",
        each,
        {"the clip's own rate, less one frame": SECONDS / (SECONDS * RATE - 1)},
        note="the player keeps to the clip's rate, so 1 is the most. The count may be a frame off.",
    )
    assert user.state("playback.time") > 1
