"""The calls on pictures and lexicons that no other file times, each small and large."""

import os
from functools import partial
from itertools import islice

import av
import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import huelex
from bench.bench_naming import TABLE
from bench.conftest import rotating
from bench.name_table import NameTable
from bench.pictures import first_frames, i420, pictures
from huelex import Frame, Lexicon, Light
from huelex.reference import color, light, naming
from tests.io.servers import http_server
from tests.lexicons import fresh, random_lexicon

pytestmark = pytest.mark.usefixtures("data_dir")

WARM = Light((0.7, 1.05, 1.9))
both_sizes = pytest.mark.parametrize("size", ["64 x 64", "1080p"])


def curves(gains):
    """OpenCV's table for a light."""
    return light.correct(np.arange(256, dtype=np.uint8).repeat(3).reshape(256, 1, 3), gains)


@pytest.mark.parametrize(
    "call", ["mask", "shares", "memberships", "render", "blobs", "describe", "context", "Stream"]
)
def test_small_pictures(race, call):
    lexicon, image = fresh(), pictures("photographs", "64 x 64")[0]
    table, labels = NameTable(lexicon, 1), lexicon.label(image)
    term, spare = lexicon.terms[labels[32, 32]], np.empty_like(labels)
    own, scores = labels == labels[32, 32], np.empty((64, 64, len(lexicon)), np.float32)
    named, stream = partial(table.label, image, spare), huelex.Stream(lexicon)
    ours, peers, is_right = {
        "mask": (
            lambda: lexicon.mask(image, term),
            {"the table, then ==": lambda: named() == labels[32, 32]},
            lambda found: (found == own).all(),
        ),
        "shares": (
            lambda: lexicon.shares(image),
            {"the table, then np.bincount": lambda: np.bincount(named().ravel())},
            lambda found: found[term] == own.mean(),
        ),
        "memberships": (
            lambda: lexicon.memberships(image, out=scores),
            {TABLE: partial(table.memberships, image, np.empty_like(scores))},
            lambda found: (found.argmax(axis=-1) == labels).all(),
        ),
        "render": (
            lambda: lexicon.render(labels),
            {"NumPy's take": lambda: lexicon.colors.take(labels, axis=0)},
            lambda found: (found == lexicon.colors[labels]).all(),
        ),
        "blobs": (
            lambda: lexicon.blobs(image, term, min_area=1),
            {
                "the table, then OpenCV's components": lambda: cv2.connectedComponentsWithStats(
                    (named() == labels[32, 32]).view(np.uint8)
                )
            },
            lambda found: sum(blob.area for blob in found) == own.sum(),
        ),
        "describe": (
            lambda: lexicon.describe(image, masks=[own]),
            {},
            lambda found: found[0].shares[term] > 0.9,
        ),
        "context": (
            lambda: lexicon.label(image, context=True),
            {},
            lambda found: (found == labels).mean() > 0.5,
        ),
        "Stream": (
            lambda: stream.label(image),
            {"the table alone": named},
            lambda found: (found == labels).all(),
        ),
    }[call]
    assert is_right(race(f"{call.replace('context', 'label with context')}, 64 x 64", ours, peers))


@both_sizes
def test_scores(race, size, threads):
    lexicon, images = fresh(), pictures("photographs", size)
    table = NameTable(lexicon, threads)
    shape = *images[0].shape[:2], len(lexicon)
    scores, image = race(
        f"scores, {size}",
        rotating(lambda a: (lexicon.scores(a, threads=threads), a), images),
        {TABLE: rotating(lambda a: table.memberships(a, np.empty(shape, np.float32)), images)},
    )
    expected = naming.scores(color.convert(image[::50]), lexicon.parameters)
    assert_allclose(scores[::50], expected, atol=0.01)


@both_sizes
def test_without_tables(race, size, threads):
    lexicon, images = fresh(), pictures("photographs", size)
    floats = np.empty(images[0].shape, np.float32)

    def lab(image):
        np.multiply(image, np.float32(1 / 255), floats)
        return cv2.cvtColor(floats, cv2.COLOR_RGB2Lab, floats)

    huelex.use_tables(False)
    try:
        labels, image = race(
            f"label without tables, {size}",
            rotating(lambda a: (lexicon.label(a, threads=threads), a), images),
            {"OpenCV float Lab alone": rotating(lab, images)},
        )
    finally:
        huelex.use_tables(True)
    assert_array_equal(labels, lexicon.label(image))


@both_sizes
def test_label_in_a_light(race, size, threads):
    lexicon, images, lut = fresh(), pictures("photographs", size), curves(WARM.gains)
    table, rgb = NameTable(lexicon, threads), np.empty_like(images[0])
    out, spare = np.empty((2, *rgb.shape[:2]), np.uint8)
    labels, image = race(
        f"label in a light, {size}",
        rotating(lambda a: (lexicon.label(a, light=WARM, out=out, threads=threads), a), images),
        {
            "OpenCV's LUT, then the table": rotating(
                lambda a: table.label(cv2.LUT(a, lut, rgb), spare), images
            )
        },
    )
    assert_array_equal(labels, lexicon.label(WARM.correct(image)))


@both_sizes
def test_correct(race, size, threads):
    images, lut = pictures("photographs", size), curves(WARM.gains)
    corrected, image = race(
        f"Light.correct, {size}",
        rotating(lambda a: (WARM.correct(a, threads=threads), a), images),
        {"OpenCV's LUT": rotating(lambda a: cv2.LUT(a, lut), images)},
    )
    assert_allclose(corrected[::9], light.correct(image[::9], WARM.gains).astype(int), atol=1)


@both_sizes
@pytest.mark.parametrize("call", ["Light.from_grey", "Light.estimate"])
def test_measuring_a_light(race, call, size):
    image = Light((1, 0.7, 0.4)).correct(pictures("footage", size)[0].clip(0, 253))
    height, width = image.shape[:2]
    road, box = (
        image[-height // 8 :, width // 2 :],
        (width // 2, height - height // 8, width, height),
    )
    if call == "Light.estimate":
        found = race(f"{call}, {size}", lambda: Light.estimate(image), {})
    else:
        peers = {"NumPy's mean alone": lambda: road.mean(axis=(0, 1))}
        found = race(f"{call}, {size}", lambda: Light.from_grey(image, box), peers)
    assert found.gains[0] < found.gains[1] < found.gains[2]


@both_sizes
def test_adapt(race, size):
    lexicon, image = huelex.load(), pictures("photographs", size)[0]
    peer = {"OpenCV's Lab and mean alone": lambda: cv2.mean(cv2.cvtColor(image, cv2.COLOR_RGB2Lab))}
    adapted = race(f"adapt, {size}", lambda: lexicon.adapt(image), peer)
    assert (adapted.parameters != lexicon.parameters).any()


@both_sizes
def test_frames(race, size):
    image = pictures("footage", size)[0]
    buffer, expected = i420(image)
    height, width = image.shape[:2]
    planes = buffer[:height], *buffer[height:].reshape(2, height // 2, width // 2)
    _, frame = race(
        f"Frame.from_rgb and Frame.from_yuv, {size}",
        lambda: (Frame.from_rgb(image), Frame.from_yuv(*planes, "bt601")),
        {},
    )
    assert_array_equal(frame.rgb(), expected.rgb())


@both_sizes
@pytest.mark.parametrize("suffix", ["png", "jpg"])
def test_write_image(race, tmp_path, suffix, size):
    image, path = pictures("photographs", size)[0], tmp_path / f"ours.{suffix}"
    options = {"quality": 92, "subsampling": 0} if suffix == "jpg" else {}

    def safely():
        with (draft := tmp_path / f"draft.{suffix}").open("wb") as file:
            Image.fromarray(image).save(file, **options, compress_level=1)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(tmp_path / f"safe.{suffix}")

    race(
        f"write_image, {suffix.upper()}, {size}",
        lambda: huelex.write_image(path, image, overwrite=True),
        {
            "Pillow, then fsync and rename": safely,
            "Pillow alone, over the old file": lambda: Image.fromarray(image).save(
                tmp_path / f"peer.{suffix}", **options
            ),
        },
    )
    assert_array_equal(huelex.read_image(path), huelex.read_image(tmp_path / f"peer.{suffix}"))


@pytest.mark.parametrize("frames", [1, 100])
def test_open_stream(race, tmp_path, frames):
    data = first_frames(tmp_path / "clip.ts", 150).read_bytes()
    with http_server(lambda handler: handler.send_file(data)) as server:

        def ours():
            with huelex.open_stream(server.url, live=False) as clip:
                return sum(1 for _ in islice(clip, frames))

        def peer():
            with av.open(server.url) as container:
                container.streams.video[0].codec_context.thread_type = "AUTO"
                return sum(1 for _ in islice(container.decode(video=0), frames))

        ours(), peer()  # Each loads its modules.
        job = f"open_stream over HTTP, to frame {frames} of a 540p clip"
        assert race(job, ours, {"PyAV": peer}, rounds=3) == frames


@pytest.mark.parametrize("count", [11, 255])
@pytest.mark.parametrize(
    "call", ["to_json and from_json", "save and load", "index, keep, drop, rename and edit"]
)
def test_lexicons(race, tmp_path, call, count):
    lexicon, path = random_lexicon(count), tmp_path / "lexicon.json"

    def through_a_file():
        lexicon.save(path, overwrite=True)
        return huelex.load(path)

    def changed():
        fewer = lexicon.keep(*lexicon.terms[:-1]).drop(lexicon.terms[lexicon.index("term 5")])
        return fewer.rename("term 1", "one").edit("one", steepness=1)

    calls = {
        "to": lambda: Lexicon.from_json(lexicon.to_json()),
        "sa": through_a_file,
        "in": changed,
    }
    found = race(f"{call}, {count} terms", calls[call[:2]], {})
    assert_allclose(found.parameters[0], lexicon.parameters[0], atol=1e-5)


def test_saving_a_light(race, tmp_path):
    def ours():
        WARM.save(tmp_path / "light.json", overwrite=True)
        return Light.load(tmp_path / "light.json")

    assert race("Light.save and Light.load", ours, {}) == WARM


def test_listings(race):
    from huelex.recognition import shipped_classifiers
    from huelex.recognition.detection import shipped_detectors

    calls = huelex.info, huelex.shipped_lexicons, shipped_classifiers, shipped_detectors
    _, *shipped = race("info, and the lists of what is shipped", lambda: [c() for c in calls], {})
    assert {"photo", "signs", "road"} <= set().union(*shipped)
