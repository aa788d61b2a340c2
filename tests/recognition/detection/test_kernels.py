import numpy as np
import pytest

from huelex import _core
from huelex.io import as_pixels
from huelex.recognition import Detector
from huelex.reference import detection as reference
from tests.recognition.detection import toys

SMALL = toys.picture(
    [("ball", "yellow", (2, 4, 34, 36)), ("crate", "red", (44, 12, 149, 82))], (149, 85)
)


@pytest.fixture(scope="module")
def models(detector):
    return [network.graph for network in detector.networks]


@pytest.fixture(scope="module")
def expected(models):
    return [c for c in reference.detect(SMALL, *models, 16) if c.logit >= 0]


def search(network, encoded, min_size, min_logit, threads=1):
    """Windows, boxes, logits and labels."""
    stage = _core.detection.Search(network.native)
    stage.set_frame(as_pixels(encoded), min_size, threads)
    return stage.run(min_logit, 4096, threads)


def test_the_gamma_matches_the_reference(isa):
    values = np.arange(256 * 3 * 7, dtype=np.uint16).astype(np.uint8).reshape(256, 7, 3)
    encoded = _core.detection.sqrt_gamma(as_pixels(values), 1)
    assert np.array_equal(encoded, reference.sqrt_gamma(values))


@pytest.fixture(scope="module", params=[8, 16, 23.5])
def proposals(request, models):
    encoded = reference.sqrt_gamma(SMALL[:50, :61] if request.param == 8 else SMALL)
    return encoded, request.param, reference.search(encoded, models[0], request.param, 0)


def test_the_search_of_a_pyramid_matches_the_reference(isa, proposals):
    encoded, min_size, wanted = proposals
    _, boxes, logits, labels = search(Detector.load(toys.SAVED).networks[0], encoded, min_size, 0)
    assert len(wanted) > 0
    assert labels.tolist() == [c.label for c in wanted]
    # A level's pixel may round the other way, which moves a box by under 1% of its size.
    np.testing.assert_allclose(boxes, [c.box for c in wanted], atol=1)
    np.testing.assert_allclose(logits, [c.logit for c in wanted], atol=0.1)


@pytest.mark.parametrize("wide", [True, False])
@pytest.mark.parametrize("shape", [(62, 91), (17, 17), (20, 1100), (310, 1050)])
def test_each_dense_value_is_the_score_of_its_window(isa, rng, wide, shape, threads):
    """At a `min_size` of 16 the first level is the picture itself."""
    network = toys.wide_search() if wide else Detector.load(toys.SAVED).networks[0]
    picture = rng.integers(0, 256, (*shape, 3), np.uint8)
    windows, _, logits, labels = search(network, picture, 16, -1e9, threads)
    first = (windows[:, 2:] - windows[:, :2] == 18).all(axis=1)
    x, y = (windows[first, :2] + 0.5).T.astype(int)
    # The largest picture is searched in four tiles.
    assert len({*zip(x >= 520, y >= 148, strict=True)}) == (1 + (shape[1] > 999)) << (shape[0] > 99)
    padded = np.pad(picture, ((4, 4), (4, 4), (0, 0)), "edge")
    crops = np.lib.stride_tricks.sliding_window_view(padded, (25, 25, 3))[y, x, 0]
    scores = network.score(crops, threads=1)
    assert np.array_equal(logits[first], scores[np.arange(len(x)), 5 * labels[first]])


def test_detections_match_the_reference(isa, expected):
    found = Detector.load(toys.SAVED).detect(SMALL, min_size=16)
    order = np.argsort(found.labels)
    wanted = sorted(expected, key=lambda c: c.label)
    assert [c.label for c in wanted] == [0, 1]
    np.testing.assert_allclose(found.boxes[order], [c.box for c in wanted], atol=0.5)
    scores = [1 / (1 + np.exp(-c.logit)) for c in wanted]
    np.testing.assert_allclose(found.scores[order], scores, atol=0.02)
