"""A result video is at most twice its source, and keeps its colours."""

import numpy as np
import pytest
from scipy import ndimage
from skimage import data

import huelex
from huelex.drawing import Painter
from tests.cli.commands import succeeds
from tests.io.samples import chart
from tests.io.servers import http_server
from tests.io.videos import write_video


def same_names(source, result, style):
    """The share of the pixels inside regions that keep their name. Edges blur at any size."""
    lexicon = huelex.load()
    painter = Painter(lexicon, style)
    shares = []
    for before, after in zip(huelex.read_video(source), huelex.read_video(result), strict=True):
        drawn = lexicon.label(painter(before, lexicon.label(before)))
        inside = ndimage.minimum_filter(drawn, 7) == ndimage.maximum_filter(drawn, 7)
        shares.append(np.mean((drawn == lexicon.label(after)[: len(drawn)])[inside]))
    return np.mean(shares)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A photograph that drifts, with sensor noise, and sound."""
    photo, rng = data.astronaut(), np.random.default_rng(0)

    def draw(index):
        view = photo[40:232, 60 + index : 316 + index]
        return np.clip(view + rng.normal(0, 3, view.shape), 0, 255)

    path = tmp_path_factory.mktemp("size") / "source.mp4"
    return write_video(path, 50, draw=draw, sound="aac", options={"crf": "21"})


@pytest.mark.parametrize("style", ["flat", "overlay", "side"])
def test_size_and_colours(source, style, tmp_path, monkeypatch):
    result, free = tmp_path / "named.mp4", tmp_path / "free.mp4"
    options = "--style", style, "--no-context", "--no-steady"  # As same_names draws it.
    succeeds("label", source, "-o", result, *options)
    assert result.stat().st_size <= 2 * source.stat().st_size
    monkeypatch.setattr("huelex.io.video.VideoWriter._size_limit", lambda *_: {})
    succeeds("label", source, "-o", free, *options)
    assert free.stat().st_size > 2 * source.stat().st_size
    assert same_names(source, result, style) > 0.95


def test_a_file_over_http_is_held_to_its_size_too(source, tmp_path):
    with http_server(lambda h: h.send_file(source.read_bytes(), sized=False)) as server:
        succeeds("label", server.url, "-o", tmp_path / "named.mp4")
    assert (tmp_path / "named.mp4").stat().st_size <= 2 * source.stat().st_size


def test_colours_come_before_size(tmp_path):
    source = write_video(tmp_path / "tiny.mp4", draw=lambda i: chart(32, i), options={"crf": "45"})
    succeeds("label", source, "-o", tmp_path / "named.mp4")
    assert same_names(source, tmp_path / "named.mp4", "flat") > 0.95
