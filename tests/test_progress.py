"""When a progress bar is drawn."""

import io
import sys

import pytest

import huelex
from huelex import _progress
from huelex.jobs import RunOptions
from huelex.jobs._sources import Feed, as_source
from tests.io.videos import write_video


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture(autouse=True)
def _at_once(monkeypatch):
    monkeypatch.setattr(_progress, "_DELAY_SECONDS", 0)
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)


@pytest.mark.parametrize(
    ("wanted", "stream", "notebook", "drawn"),
    [
        (True, Terminal, False, True),
        (True, io.StringIO, True, True),
        (True, io.StringIO, False, False),
        (False, Terminal, True, False),
    ],
)
def test_a_bar_needs_someone_to_watch(monkeypatch, wanted, stream, notebook, drawn):
    monkeypatch.setattr(sys, "stderr", stream())
    if notebook:
        monkeypatch.setitem(sys.modules, "ipykernel", huelex)
    assert list(_progress.progress_bar(wanted, "crop", range(3))) == [0, 1, 2]
    assert ("0/3" in sys.stderr.getvalue()) == drawn


def test_a_video_counts_its_frames(monkeypatch, tmp_path):
    write_video(tmp_path / "a.mp4", 5)
    monkeypatch.setattr(sys, "stderr", Terminal())
    with Feed(as_source(tmp_path / "a.mp4"), RunOptions(progress=True), "inline") as feed:
        assert len(list(feed)) == 5
    assert "0/5" in sys.stderr.getvalue()
