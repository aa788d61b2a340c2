import numpy as np
import pytest

from huelex import _core
from huelex.io import as_pixels
from huelex.nn import layers_of
from huelex.recognition import Detector
from huelex.recognition.detection._training import CANDIDATE
from huelex.reference import detection as reference
from tests.recognition.detection import toys

SMALL = toys.picture(
    [("ball", "yellow", (2, 4, 34, 36)), ("crate", "red", (44, 12, 149, 82))], (149, 85)
)


@pytest.fixture(scope="module")
def models(detector):
    return [(network.input, layers_of(network)) for network in detector.networks]


@pytest.fixture(scope="module")
def expected(models):
    return [c for c in reference.detect(SMALL, *models, 16) if c.logit >= 0]


def searched(network, picture, min_size, threads=1):
    search = _core.detection.Search(network)
    search.look(as_pixels(picture), min_size, threads, True)
    return search


def test_lifting_matches_the_reference(isa):
    values = np.arange(256 * 3 * 7, dtype=np.uint16).astype(np.uint8).reshape(256, 7, 3)
    assert np.array_equal(_core.detection.lifted(as_pixels(values), 1), reference.lift(values))


@pytest.mark.parametrize("min_size", [8, 16, 23.5])
def test_pyramid_matches_the_reference(isa, rng, min_size):
    picture = rng.integers(0, 256, (83, 131, 3), np.uint8)
    levels = searched(Detector.load(toys.SAVED).networks[0], picture, min_size).levels()
    wanted = reference.pyramid(reference.lift(picture), min_size)
    assert [level.shape for level in levels] == [level.shape for level in wanted]
    for level, other in zip(levels, wanted, strict=True):
        assert np.abs(level.astype(int) - other).max() <= 1


@pytest.mark.parametrize("source", ["road", toys.SAVED])
@pytest.mark.parametrize("shape", [(62, 91), (17, 17), (20, 1100)])
def test_each_dense_value_is_the_score_of_its_window(isa, rng, source, shape):
    network = Detector.load(source).networks[0]
    picture = rng.integers(0, 256, (*shape, 3), np.uint8)
    padded = np.pad(picture, ((4, 4), (4, 4), (0, 0)), "edge")
    windows = np.lib.stride_tricks.sliding_window_view(padded, (25, 25, 3))[::4, ::4, 0]
    scores = network.score([as_pixels(windows.reshape(-1, 25, 25, 3))], 1)
    maps = _core.detection.dense_maps(network, picture)
    assert np.array_equal(maps, scores.reshape(*windows.shape[:2], -1))


def test_tiles_cover_a_level_as_one_scan_does(detector, rng, threads):
    network = detector.networks[0]
    picture = rng.integers(0, 256, (310, 1050, 3), np.uint8)
    search = searched(network, picture, 16, threads)
    found = np.frombuffer(search.run(-1e9, 4096, threads), CANDIDATE)
    found = found[found["window"][:, 2] - found["window"][:, 0] == 18]
    padded = np.pad(search.levels()[0], ((4, 4), (4, 4), (0, 0)), "edge")
    maps = network.dense(4).scan(as_pixels(padded))
    x, y = ((found["window"][:, :2] + 0.5) / 4).T.astype(int)
    assert len({*zip(x >= 130, y >= 37, strict=True)}) == 4
    assert np.array_equal(found["logit"], maps[y, x, 5 * found["label"]])


def test_detections_match_the_reference(isa, expected):
    found = Detector.load(toys.SAVED).detect(SMALL, min_size=16)
    order = np.argsort(found.labels)
    wanted = sorted(expected, key=lambda c: c.label)
    assert [c.label for c in wanted] == [0, 1]
    np.testing.assert_allclose(found.boxes[order], [c.box for c in wanted], atol=0.5)
    scores = [1 / (1 + np.exp(-c.logit)) for c in wanted]
    np.testing.assert_allclose(found.scores[order], scores, atol=0.02)
