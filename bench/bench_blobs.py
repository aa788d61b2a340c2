"""Blobs of one colour in road scenes of 720p, beside OpenCV's three calls for that."""

from functools import cache
from itertools import islice

import cv2
import numpy as np
import pytest

import huelex
from bench.conftest import rotating
from huelex.reference import blobs
from recipes.data import data_path

pytestmark = pytest.mark.usefixtures("data_dir")

PEER = "OpenCV HSV, inRange and connected components"
# The sky is one large blob. Foliage is many blobs with ragged edges.
RANGES = {"blue": ((95, 60, 50), (130, 255, 255)), "green": ((30, 50, 30), (85, 255, 255))}
NOTES = {
    "blue": "The 960 x 540 dash-cam clip, enlarged.",
    "green": "Two KITTI frames at their own size, one above the other: 1242 x 750.",
}


@cache
def frames(term):
    if term == "blue":
        clip = islice(huelex.read_video(data_path("traffic", "solidWhiteRight.mp4")), 0, 180, 30)
        return [cv2.resize(f.rgb(), (1280, 720), interpolation=cv2.INTER_CUBIC) for f in clip]
    paths = sorted(data_path("traffic", "frames_kitti").glob("*.jpg"))
    whole = [p for p in map(huelex.read_image, paths[::3]) if p.shape == (375, 1242, 3)]
    return [np.vstack(whole[k : k + 2]) for k in range(0, 12, 2)]


@pytest.mark.parametrize("term", RANGES)
def test_blobs(race, threads, term):
    lexicon, images = huelex.load(), frames(term)
    hsv = np.empty_like(images[0])
    mask, numbers = np.empty(hsv.shape[:2], np.uint8), np.empty(hsv.shape[:2], np.uint16)

    def opencv(image):
        cv2.inRange(cv2.cvtColor(image, cv2.COLOR_RGB2HSV, hsv), *RANGES[term], mask)
        return cv2.connectedComponentsWithStats(mask, numbers, ltype=cv2.CV_16U)

    found, image = race(
        f"blobs, {term} at 720p",
        rotating(lambda a: (lexicon.blobs(a, term, threads=threads), a), images),
        {PEER: rotating(opencv, images)},
        {PEER: 2},
        note=NOTES[term],
    )
    wanted = blobs.blobs(lexicon.label(image), [lexicon.index(term)], 20)
    assert found
    assert [[*b.box, *b.centroid, b.area] for b in found] == wanted[:, :7].tolist()
