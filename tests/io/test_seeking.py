import numpy as np
import pytest

import huelex
from tests.io.videos import noise, write_video


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
def test_after_a_seek_the_frames_go_on_from_a_key_frame_with_their_own_times(tmp_path, suffix):
    path = write_video(tmp_path / f"a{suffix}", 30, draw=noise, start=7, options={"g": "8"})
    frames = list(huelex.read_video(path))
    with huelex.read_video(path) as clip:
        assert clip.duration == pytest.approx(30 / 25)
        next(clip)
        clip.seek(frames[20].time)
        rest = list(clip)
    assert 10 <= len(rest) < 18
    for frame, expected in zip(rest, frames[-len(rest) :], strict=True):
        assert frame.time == pytest.approx(expected.time)
        np.testing.assert_array_equal(frame.rgb(), expected.rgb())
