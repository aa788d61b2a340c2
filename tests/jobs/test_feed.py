import threading
import time

import pytest

from huelex.io import Clip
from huelex.jobs import RunOptions, _sources


def test_ctrl_c_while_the_decoder_starts_is_no_error_of_the_file(monkeypatch):
    start = threading.Thread.start

    def interrupted(thread):
        start(thread)
        if thread.name.startswith("huelex-decoder"):
            time.sleep(0.05)
            raise KeyboardInterrupt

    def slow_frames():
        time.sleep(0.3)
        yield from ()

    monkeypatch.setattr(threading.Thread, "start", interrupted)
    monkeypatch.setattr(_sources, "read_video", lambda *_, **__: Clip(slow_frames()))
    feed = _sources.Feed(_sources.Source("v.mp4", "v.mp4"), RunOptions(), "ahead")
    with pytest.raises(KeyboardInterrupt), feed:
        list(feed)
