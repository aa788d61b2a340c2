import pickle

import numpy as np
import pytest

import huelex
from huelex import nn
from huelex.color import to_i420
from huelex.recognition.detection import Detector, SingleShotSettings
from huelex.reference import single_shot as reference
from tests.recognition.detection import tiles
from tests.recognition.detection.tiles import GREEN, RED, YELLOW

SQUARES = [(RED, 8, 20, 12), (GREEN, 96, 36, 36)]
BOXES = np.array([(8, 20, 20, 32), (96, 36, 132, 72)])
LABELS = ["a", "b", "c"]


@pytest.fixture(scope="module")
def detector():
    return tiles.detector()


@pytest.fixture(scope="module")
def image():
    return tiles.picture(SQUARES)


def from_left(found):
    return found[np.argsort(found.boxes[:, 0])]


def table(found):
    return [(d.box.tolist(), *d[1:]) for d in found]


def random_network(rng, last="stride16"):
    graph = nn.Graph()
    x, inputs = graph.image(), 3
    for size, name in ((8, "stride8"), (2, last)):
        weights = rng.normal(0, 2 / size / inputs**0.5, (size, size, inputs, 8))
        x, inputs = graph.convolution(x, weights - weights.mean((0, 1)), stride=size), 8
        head = rng.normal(0, 1, (1, 1, 8, 7)) * [1, 1, 1, 0.2, 0.2, 0.2, 0.2]
        graph.outputs.append(graph.convolution(x, head, [-2, -2, -2, 0, 0, 1, 1], name=name))
    return nn.Network(graph)


@pytest.mark.parametrize("size", [(128, 96), (131, 94), (301, 170), (1203, 610), (40, 90)])
def test_detections_match_the_reference(isa, size):
    rng = np.random.default_rng(0)
    network = random_network(rng)
    side = size[1] // 20 + 1
    blocks = rng.integers(0, 256, (size[1] // side + 1, size[0] // side + 1, 3), np.uint8)
    image = blocks.repeat(side, 0).repeat(side, 1)[: size[1], : size[0]]
    settings = SingleShotSettings(
        area=128 * 96,
        shrink=2,
        coarse_min_size=20,
        fine_max_size=40,
        threshold=0.6,
        overlap_penalty=0.2,
        voting_iou=0.4,
        exclusive=[("c", "a")],
    )
    found = Detector.from_network(network, LABELS, settings).detect(image)
    wanted = reference.detect(image, network.graph, LABELS, settings)
    assert len(found) == len(wanted) > 5
    # Two that score alike may come in either order.
    rows = np.column_stack([found.boxes, found.scores, found.class_ids])
    order = [np.abs(wanted - row).sum(axis=1).argmin() for row in rows]
    assert len(set(order)) == len(order)
    assert found.class_ids.tolist() == wanted[order, 5].tolist()
    np.testing.assert_allclose(found.boxes, wanted[order, :4], atol=0.01)
    np.testing.assert_allclose(found.scores, wanted[order, 4], atol=1e-4)


@pytest.mark.parametrize("zoom", [1, 2, 5])
def test_small_and_large_objects_are_found_at_any_size_of_frame(detector, image, zoom):
    found = from_left(detector.detect(image.repeat(zoom, 0).repeat(zoom, 1)))
    np.testing.assert_allclose(found.boxes, BOXES * zoom, atol=2 * zoom)
    assert (found.labels, found.colors) == (["tile", "tile"], ["red", "green"])


@pytest.mark.parametrize("zoom", [1, 2, 3])
def test_every_form_of_a_frame_gives_the_same_objects(detector, image, zoom):
    image = image.repeat(zoom, 0).repeat(zoom, 1)
    wanted = table(detector.detect(image, threads=1))
    assert table(detector.detect(image, threads=2)) == wanted
    assert table(detector.detect(image[..., ::-1], layout="bgr")) == wanted
    assert table(detector.detect(image / 255)) == wanted
    height, width = image.shape[:2]
    y, u, v = np.split(to_i420(image).ravel(), [width * height, width * height * 5 // 4])
    planes = y.reshape(height, -1), u.reshape(height // 2, -1), v.reshape(height // 2, -1)
    found = from_left(detector.detect(huelex.Frame.from_yuv(*planes, "bt709")))
    np.testing.assert_allclose(found.boxes, BOXES * zoom, atol=2 * zoom)


def test_a_region_is_searched_as_a_frame_of_its_own(detector, image):
    large = np.pad(image, ((30, 200), (51, 300), (0, 0)))
    found = detector.detect(large, region=(51, 30, 207, 126))
    np.testing.assert_allclose(found.boxes - (51, 30, 51, 30), detector.detect(image).boxes, 1e-5)


def test_sizes_filter_and_a_small_one_enlarges(detector, image):
    assert detector.detect(image, max_size=20).colors == ["red"]
    assert detector.detect(image, min_size=30).colors == ["green"]
    large = np.pad(image, ((0, 96), (0, 156), (0, 0)))
    assert "red" not in detector.detect(large).colors
    assert "red" in detector.detect(large, min_size=8).colors


def test_exclusive_labels_suppress_each_other(detector, image):
    both = tiles.detector(exclusive=())
    assert sorted(both.detect(image).labels) == ["slab", "slab", "tile", "tile"]
    assert both.detect(image, labels="slab").labels == ["slab", "slab"]
    assert len(detector.detect(image, labels=["slab"])) == 0
    with pytest.raises(ValueError, match="no label 'car'; it finds tile, slab"):
        detector.detect(image, labels=["car"])


def test_the_threshold_only_filters(detector, image):
    everything = detector.detect(image, threshold=0, candidates=50)
    assert len(everything) == 50
    assert table(everything[everything.scores >= detector.threshold]) == table(
        detector.detect(image)
    )


def test_a_box_that_is_too_small_or_unclear_has_no_state(detector):
    image = tiles.picture([*SQUARES, (YELLOW, 36, 48, 36)])
    found = from_left(detector.detect(image))
    assert found.states == [None, None, "green"]
    assert found.state_confidences.tolist() == [0, 0, pytest.approx(1, abs=0.01)]
    assert [found[0].caption, found[2].caption] == ["red tile", "tile: green"]
    # It reads the frame, not what the network saw.
    assert from_left(detector.detect(image.repeat(2, 0).repeat(2, 1))).states[0] == "red"
    assert detector.with_classifiers({}).detect(image).states == [None] * 3


def test_uncoloured_labels(image):
    found = tiles.detector(exclusive=(), uncolored=["tile"]).detect(image)
    assert {(d.label, d.color) for d in found} == {
        ("tile", None),
        ("slab", "red"),
        ("slab", "green"),
    }


@pytest.mark.parametrize("shape", [(0, 0), (1, 1), (7, 9), (1, 5000), (5000, 9), (17, 15)])
def test_tiny_and_thin_frames(detector, shape):
    assert len(detector.detect(np.zeros((*shape, 3), np.uint8))) == 0


def test_saving_and_pickling_keep_everything(detector, image, tmp_path):
    detector.save(tmp_path / "copy.huelex")
    for copy in (Detector.load(tmp_path / "copy.huelex"), pickle.loads(pickle.dumps(detector))):
        assert (copy.settings, copy.states) == (tiles.SETTINGS, ("red", "green", "blue"))
        rebuilt = Detector.from_network(
            *copy.networks, copy.labels, copy.settings, copy.classifiers
        )
        assert table(rebuilt.detect(image)) == table(detector.detect(image))


def test_parts_that_do_not_fit_are_explained(rng):
    network, classifier = random_network(rng), tiles.channel_classifier()
    for arguments, message in [
        ((network, ["a", "b"]), "a channel for each label"),
        ((network, ["a", "b", "a"]), "distinct"),
        ((random_network(rng, "stride32"), LABELS), "'stride32' must be named"),
        ((random_network(rng, "boxes"), LABELS), "'boxes' must be named"),
        ((network, LABELS, SingleShotSettings(shrink=1)), "shrink must be from 1.5 to 16"),
        ((network, LABELS, SingleShotSettings(area=np.nan)), "area"),
        ((network, LABELS, tiles.SETTINGS), "'tile', which is not among"),
        ((network, LABELS, None, {"d": classifier}), "no label 'd'"),
        ((network, LABELS, None, {"a": classifier._replace(states=["on"])}), "for each state"),
        ((network, LABELS, None, {"a": classifier._replace(context=0)}), "context"),
    ]:
        with pytest.raises(ValueError, match=message):
            Detector.from_network(*arguments)
