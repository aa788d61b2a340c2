"""Naming 1080p frames: the cases that have targets."""

import time

import cv2
import numpy as np
import pytest

import huelex
from bench.conftest import rotating
from bench.name_table import NameTable
from bench.pictures import as_floats, i420, pictures
from huelex.reference import color, naming
from tests.lexicons import fresh

pytestmark = pytest.mark.usefixtures("data_dir")

TABLE = "32³ table in numba"
STREAM = "streaming the bytes"
REAL = ["footage", "photographs"]
LABELS = np.empty((1080, 1920), np.uint8)
SPARE = np.empty((1080, 1920), np.uint8)
BYTES = np.empty((1080, 1920, 3), np.uint8)
FLOATS = np.empty((1080, 1920, 3), np.float32)


def streaming(inputs, output):
    """Reads each input once and writes the output once, on one thread, computing nothing."""
    return rotating(lambda a: (a.reshape(-1).view(np.uint8).max(), output.fill(0)), inputs)


def warm(function, inputs):
    for each in inputs:
        function(each)
    return rotating(function, inputs)


def assert_named(lexicon, labels, image):
    assert (labels[::7, ::7] != naming.label(image[::7, ::7], lexicon.parameters)).mean() < 1e-3


@pytest.mark.parametrize("kind", [*REAL, "collages"])
def test_label(race, kind, threads):
    lexicon, images = fresh(), pictures(kind)
    table, hsv = NameTable(lexicon, threads), "OpenCV HSV and one inRange"

    def in_range(image):
        converted = cv2.cvtColor(image, cv2.COLOR_RGB2HSV, BYTES)
        return cv2.inRange(converted, (0, 80, 80), (10, 255, 255), SPARE)

    def ours(image):
        return lexicon.label(image, out=LABELS, threads=threads), image

    result = race(
        f"label, 8-bit {kind}",
        warm(ours, images),
        {TABLE: rotating(lambda a: table.label(a, SPARE), images), hsv: rotating(in_range, images)},
        {TABLE: 2, hsv: 3} if kind in REAL else None,
        {STREAM: streaming(images, SPARE)},
    )
    assert_named(lexicon, *result)


def test_noise(race, threads):
    lexicon, images, peer = fresh(), pictures("noise"), "OpenCV 8-bit Lab alone"
    table = NameTable(lexicon, threads)
    result = race(
        "label, 8-bit noise",
        warm(lambda a: (lexicon.label(a, out=LABELS, threads=threads), a), images),
        {
            TABLE: rotating(lambda a: table.label(a, SPARE), images),
            peer: rotating(lambda a: cv2.cvtColor(a, cv2.COLOR_RGB2Lab, BYTES), images),
        },
        {peer: 2},
        {STREAM: streaming(images, SPARE)},
    )
    assert_named(lexicon, *result)


@pytest.mark.parametrize("kind", REAL)
def test_i420(race, kind, threads):
    lexicon, (buffers, frames) = fresh(), zip(*map(i420, pictures(kind)), strict=True)
    table, peer = NameTable(lexicon, threads), "OpenCV to RGB, then the table"

    def by_rgb(buffer):
        return table.label(cv2.cvtColor(buffer, cv2.COLOR_YUV2RGB_I420, BYTES), SPARE)

    labels, frame = race(
        f"label, I420 {kind}",
        warm(lambda f: (lexicon.label(f, out=LABELS, threads=threads), f), frames),
        {peer: rotating(by_rgb, buffers)},
        {peer: 4},
        {STREAM: streaming(buffers, SPARE)},
    )
    assert_named(lexicon, labels, frame.rgb())


def opencv_lab(images):
    return rotating(lambda a: cv2.cvtColor(a, cv2.COLOR_RGB2Lab, FLOATS), images)


@pytest.mark.parametrize("kind", REAL)
def test_floats(race, kind, threads):
    lexicon, images, peer = fresh(), as_floats(pictures(kind)[:3]), "OpenCV float Lab alone"
    table, targets = NameTable(lexicon, threads), {peer: 1.5}
    peers = {TABLE: rotating(lambda a: table.label(a, SPARE), images), peer: opencv_lab(images)}
    if threads == 1:  # the reference is serial
        naming.label(images[0][:2], lexicon.parameters)
        start = time.perf_counter()
        naming.label(images[0], lexicon.parameters)
        peers["numba reference"], targets["numba reference"] = time.perf_counter() - start, 15
    result = race(
        f"label, float32 {kind}",
        rotating(lambda a: (lexicon.label(a, out=LABELS, threads=threads), a), images),
        peers,
        targets,
        {STREAM: streaming(images, SPARE)},
    )
    assert_named(lexicon, *result)


@pytest.mark.parametrize("kind", REAL)
def test_lab(race, kind, threads):
    images, peer, out = as_floats(pictures(kind)[:3]), "OpenCV float Lab", np.empty_like(FLOATS)
    lab, image = race(
        f"rgb_to_lab, float32 {kind}",
        rotating(lambda a: (huelex.rgb_to_lab(a, out=out, threads=threads), a), images),
        {peer: opencv_lab(images)},
        {peer: 3},
        {STREAM: streaming(images, FLOATS)},
    )
    np.testing.assert_allclose(lab[::9], color.convert(image[::9]), atol=1e-3)


@pytest.mark.parametrize("kind", REAL)
def test_shares(race, kind, threads):
    lexicon, images = fresh(), pictures(kind)
    table, peer = NameTable(lexicon, threads), "the table, then np.bincount"
    shares, image = race(
        f"shares, {kind}",
        warm(lambda a: (lexicon.shares(a, threads=threads), a), images),
        {peer: rotating(lambda a: np.bincount(table.label(a, SPARE).ravel()), images)},
        {peer: 4},
        {STREAM: streaming(images, SPARE[:0])},
    )
    counts = np.bincount(lexicon.label(image).ravel(), minlength=len(lexicon))
    assert list(shares.values()) == pytest.approx(counts / counts.sum())


@pytest.mark.parametrize("color", ["#c81e28", (200, 30, 40)], ids=["text", "tuple"])
def test_name(race, color):
    lexicon, small, peer = huelex.load(), np.zeros(3), "np.add on three numbers"
    name = race(
        f"name({color!r})",
        lambda: lexicon.name(color),
        {peer: lambda: np.add(small, small)},
        {peer: 0.1},
    )
    assert name == "red"
