"""Naming real frames at their own size: the first pass with a new lexicon, and later passes."""

from functools import cache
from itertools import islice

import av
import cv2
import numpy as np
import pytest

import huelex
from bench.bench_naming import TABLE, assert_named
from bench.name_table import NameTable
from recipes.data import data_path
from tests.lexicons import fresh

pytestmark = pytest.mark.usefixtures("data_dir")

SETS = {
    "800 unrelated dash-cam frames of 640 x 360": (("road", "bdd"), 11),
    "81 KITTI frames": (("traffic", "frames_kitti"), 1),
    "546 German road frames of 816 x 480": (("road", "gtsdb"), 1),
}
PASSES = ["first pass", "steady"]
ROUNDS = 7


@cache
def frames_of(name):
    folder, step = SETS[name]
    paths = sorted(data_path(*folder).rglob("*.jpg"))[::step][:800]
    if not paths:
        pytest.skip("needs the frames that the data's build.py adds")
    return [huelex.read_image(path) for path in paths]


def one_pass(make, label, inputs, which):
    """A call that labels each input once: from nothing, or with what an earlier pass has left."""

    def run(namer):
        for each in inputs:
            labels = label(namer, each)
        return labels

    kept = make()
    run(kept)
    return lambda: run(make() if which == "first pass" else kept)


@pytest.mark.parametrize("which", PASSES)
@pytest.mark.parametrize("name", SETS)
def test_frames(race, name, which, threads):
    frames, photo = frames_of(name), huelex.load()
    ours, theirs = ({a.shape: np.empty(a.shape[:2], np.uint8) for a in frames} for _ in range(2))
    table = NameTable(photo, threads)
    labels = race(
        f"label, {name}, {which}",
        one_pass(fresh, lambda x, a: x.label(a, out=ours[a.shape], threads=threads), frames, which),
        {TABLE: one_pass(lambda: table, lambda x, a: x.label(a, theirs[a.shape]), frames, which)},
        {TABLE: 1.5 if which == "first pass" else 2},
        rounds=ROUNDS,
    )
    assert_named(photo, labels, frames[-1])


@pytest.mark.parametrize("which", PASSES)
def test_clip(race, which, threads):
    path, photo = data_path("traffic", "solidWhiteRight.mp4"), huelex.load()
    frames = list(islice(huelex.read_video(path), 68))
    with av.open(path) as container:
        buffers = [frame.to_ndarray() for frame in islice(container.decode(video=0), 68)]
    out, spare, rgb = (np.empty((540, 960, *more), np.uint8) for more in ((), (), (3,)))
    table, peer = NameTable(photo, threads), "OpenCV to RGB, then the table"

    def by_rgb(table, buffer):
        return table.label(cv2.cvtColor(buffer, cv2.COLOR_YUV2RGB_I420, rgb), spare)

    labels = race(
        f"label, 68 YUV frames of a 540p clip, {which}",
        one_pass(fresh, lambda x, f: x.label(f, out=out, threads=threads), frames, which),
        {peer: one_pass(lambda: table, by_rgb, buffers, which)},
        {peer: 3 if which == "first pass" else 5},
        rounds=3 * ROUNDS,
    )
    assert_named(photo, labels, frames[-1].rgb())
