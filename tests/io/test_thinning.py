"""Leaving out the frames that a search does not need."""

import numpy as np
import pytest

import huelex
from huelex.media import DamagedVideoError
from tests.io.videos import write_video

B_FRAMES = {"x264-params": "bframes=7:b-adapt=0:b-pyramid=none:scenecut=0"}


def read(path, step=None, threads=None):
    with huelex.read_video(path, threads=threads) as clip:
        if step:
            clip.thin(step)
        return {round(frame.time * 25): frame.rgb() for frame in clip}


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_each_step_keeps_a_frame_with_its_own_pixels_and_time(tmp_path, name, threads):
    write_video(tmp_path / name, 33, options=B_FRAMES)
    whole, thinned = read(tmp_path / name), read(tmp_path / name, 0.16, threads)
    assert len(thinned) < 14
    assert {index // 4 for index in thinned} == set(range(9))
    assert all(np.array_equal(pixels, whole[index]) for index, pixels in thinned.items())


def test_stamps_in_the_order_of_decoding_are_not_trusted(tmp_path):
    write_video(tmp_path / "a.mp4", 17, options=B_FRAMES, restamp=True)
    assert list(read(tmp_path / "a.mp4", 0.16)) == list(range(17))


def test_a_cut_file_counts_the_frames_that_were_left_out(tmp_path):
    write_video(path := tmp_path / "a.mkv", 80, options=B_FRAMES)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    messages = []
    for step in (None, 0.16):
        with pytest.raises(DamagedVideoError) as caught:
            read(path, step)
        messages.append(str(caught.value))
    assert messages[0] == messages[1]
