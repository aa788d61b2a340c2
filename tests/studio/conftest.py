import numpy as np
import pytest

from tests.io.videos import write_video

BALL = (230, 50, 25)
"""An orange-red that the shipped lexicon calls red."""


def scene(index=0):
    """240 x 160: a ramp of hues above a warm grey, and a ball that moves right."""
    y, x = np.mgrid[:160, :240]
    ramp = 0.5 + 0.45 * np.cos(x[..., None] / 38 + [0, 2.1, 4.2])
    picture = np.where(y[..., None] < 50, ramp, np.array([150, 135, 120]) / 255)
    picture[np.hypot(x - 60 - 2 * index, y - 105) < 35] = np.array(BALL) / 255
    return (255 * picture).round().astype(np.uint8)


@pytest.fixture(scope="session")
def clip(tmp_path_factory):
    """Two seconds of the scene."""
    path = tmp_path_factory.mktemp("studio") / "a ball's clip.mp4"
    write_video(path, 50, draw=scene, options={"g": "10", "preset": "veryfast"})
    return path
