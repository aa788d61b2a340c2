"""Naming in context: real frames at their own size, each seen once by a new lexicon."""

from functools import cache
from itertools import islice

import cv2
import numpy as np
import pytest

import huelex
from bench.name_table import NameTable
from bench.pictures import i420
from huelex.reference import context as reference
from recipes.data import data_path
from tests.lexicons import fresh
from tests.naming.scenes import context_graphs

pytestmark = pytest.mark.usefixtures("data_dir")

TABLE, CONVERTED = "32³ table in numba", "OpenCV to RGB, then the table"
KINDS = ["dash-cam clip", "unrelated dash-cam frames"]


@cache
def frames(kind):
    if kind == "dash-cam clip":
        with huelex.read_video(data_path("traffic", "solidWhiteRight.mp4")) as clip:
            return [frame.rgb() for frame in islice(clip, 100)]
    return [huelex.read_image(p) for p in sorted(data_path("road", "bdd").glob("*.jpg"))[:200]]


def title(job, kind):
    height, width = frames(kind)[0].shape[:2]
    return f"{job}, {len(frames(kind))} frames of {width} x {height}, {kind}"


def in_context(inputs, out, threads):
    """One pass over the inputs, with a lexicon whose tables are empty."""

    def run():
        lexicon = fresh()
        for image in inputs:
            lexicon.label(image, context=True, out=out, threads=threads)
        return out

    return run


def assert_named(labels, image):
    expected = reference.label(image, context_graphs(), huelex.load().parameters)
    assert (labels != expected).mean() < 0.005


@pytest.mark.parametrize("kind", KINDS)
def test_rgb(race, kind, threads):
    images, table = frames(kind), NameTable(huelex.load(), threads)
    out, spare = np.empty((2, *images[0].shape[:2]), np.uint8)
    peers = {TABLE: lambda: [table.label(image, spare) for image in images]}
    job = title("label with context, RGB", kind)
    assert_named(race(job, in_context(images, out, threads), peers, {TABLE: 0.5}), images[-1])


@pytest.mark.parametrize("kind", KINDS)
def test_yuv(race, kind, threads):
    buffers, inputs = zip(*map(i420, frames(kind)), strict=True)
    table, rgb = NameTable(huelex.load(), threads), np.empty_like(frames(kind)[0])
    out, spare = np.empty((2, *rgb.shape[:2]), np.uint8)

    def peer():
        for buffer in buffers:
            table.label(cv2.cvtColor(buffer, cv2.COLOR_YUV2RGB_I420, rgb), spare)

    job = title("label with context, I420", kind)
    labels = race(job, in_context(inputs, out, threads), {CONVERTED: peer}, {CONVERTED: 1})
    assert_named(labels, inputs[-1].rgb())


def test_stream(race, threads):
    inputs = [i420(image)[1] for image in frames(KINDS[0])]
    out, spare = np.empty((2, *inputs[0].shape), np.uint8)

    def ours():
        stream = huelex.Stream(fresh(), context=True)
        for frame in inputs:
            stream.label(frame, out=out, threads=threads)
        return out

    alone = "label with context, frame by frame"
    job = title("Stream with context, I420", KINDS[0])
    labels = race(job, ours, {alone: in_context(inputs, spare, threads)}, {alone: 1})
    assert (labels == spare).mean() > 0.85
