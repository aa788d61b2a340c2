"""Building, running and quantising networks through the public calls."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from huelex import nn
from tests.nn.graphs import every_tensor, filters, noise


@pytest.fixture
def graph(rng):
    """A residual block, and a classifier's head."""
    g = nn.Graph()
    g.convolution(g.image(16), filters(rng, 3, 3, 3, 8), name="stem", activation="relu")
    g.convolution("stem", filters(rng, 3, 3, 8), name="branch", padding=1)
    g.node("max_pool", g.node("add", "stem", "branch", name="sum"), name="pool")
    g.convolution("pool", filters(rng, 1, 1, 8, 12), name="features", activation="relu")
    g.node("global_average_pool", "features", name="means")
    g.convolution("means", filters(rng, 1, 1, 12, 3), name="scores")
    return g


def test_a_graph_describes_itself(graph):
    assert (graph["branch"].op, graph["branch"]["stride"]) == ("depthwise_convolution", 1)
    assert "sum = add(stem, branch)" in str(graph)
    assert repr(nn.Network(graph)) == "<Network: image (16, 16, 3) -> scores (1, 1, 3)>"
    copy = graph.copy()
    copy.update("stem", activation=None)
    assert (copy["stem"]["activation"], graph["stem"]["activation"]) == ("none", "relu")
    with pytest.raises(KeyError, match="no attribute 'sigma'"):
        graph["stem"]["sigma"]


def test_pictures_batches_and_crops(graph, rng):
    network, pictures = nn.Network(graph), noise(rng, 3, 16, 16)
    scores = network.run(pictures)["scores"]
    assert scores.shape == (3, 1, 1, 3)
    assert_array_equal(network.run(pictures[1])["scores"], scores[1])
    assert_array_equal(network.run(list(pictures[..., ::-1]), layout="bgr")["scores"], scores)
    assert_allclose(network.score(pictures.repeat(2, axis=1)), scores[:, 0, 0], atol=1e-6)
    assert_array_equal(pickle.loads(pickle.dumps(network)).run(pictures)["scores"], scores)


@pytest.mark.parametrize(
    ("feeds", "message"),
    [
        ([], "reads input, but got 0"),
        ([np.zeros((4, 4, 3))], r"takes the shape \(H, W, 2\)"),
        ([np.zeros((2, 2, 2))], "max_pool1"),
    ],
)
def test_a_wrong_feed_is_named(feeds, message):
    graph = nn.Graph()
    graph.node("max_pool", graph.tensor(2), size=3)
    with pytest.raises(ValueError, match=message):
        nn.Network(graph).run(*feeds)


def int8_tensors(network):
    return {node.name for node in network.graph.in_order() if node["scale"]}


def test_quantize_chooses_what_convolutions_read(graph, rng):
    floats, pictures = nn.Network(graph), noise(rng, 8, 16, 16)
    network = nn.quantize(floats, pictures)
    assert int8_tensors(network) == {"image", "stem", "branch", "sum", "pool"}
    rounded = network.graph
    assert rounded["image"]["scale"] == nn.HALVED_BYTE_SCALE
    assert rounded["stem"]["zero_point"] == 0 < rounded["branch"]["zero_point"]
    assert rounded["pool"]["scale"] == rounded["sum"]["scale"]
    others = noise(rng, 8, 16, 16)
    assert_allclose(network.score(others), floats.score(others), atol=0.01)
    assert int8_tensors(nn.quantize(network, pictures, keep_float=["pool"])) == {"image", "stem"}


def test_samples_may_come_one_by_one(graph, rng):
    floats, pictures = nn.Network(graph), noise(rng, 6, 16, 16)
    forms = pictures, list(pictures), iter([pictures[:4], pictures[4], pictures[5:]])
    assert len({nn.pack_archive({"n": nn.quantize(floats, form)}) for form in forms}) == 1


def test_a_rare_extreme_is_clipped(rng):
    graph, values = nn.Graph(), rng.normal(1, 1, (1, 1000, 500, 1))
    graph.convolution(graph.tensor(1), [[[[1]]]])
    values[0, 0, 0] = 30
    [node] = nn.quantize(nn.Network(graph), values).graph.inputs
    low, high = (np.array([0, 127]) - node["zero_point"]) * node["scale"]
    assert -3.5 < low < -1.5
    assert 4 < high < 20


def test_int8_biases_are_whole_numbers_of_products(graph, rng):
    graph.update("stem", bias=rng.normal(size=8).astype(np.float32))
    graph = nn.quantize(nn.Network(graph), noise(rng, 4, 16, 16)).graph
    stem = nn.round_weights(nn.Network(graph)).graph["stem"]
    products = stem["bias"] / stem["weight_scales"] / graph[stem.inputs[0]]["scale"]
    assert np.abs(products).max() > 1
    assert_allclose(products, np.rint(products), atol=0.01)


def test_rounded_weights_are_smaller_and_give_the_same(graph, rng):
    pictures = noise(rng, 4, 16, 16)
    network = nn.quantize(nn.Network(every_tensor(graph)), pictures)
    small = nn.round_weights(network)
    assert [small.graph[n]["weights"].dtype for n in ("stem", "scores")] == [np.int8, np.float32]
    assert len(nn.pack_archive({"n": small})) < len(nn.pack_archive({"n": network})) - 800
    assert_allclose(small.run(pictures)["scores"], network.run(pictures)["scores"], atol=1e-3)


@pytest.mark.parametrize(
    ("samples", "options", "message"),
    [
        ([], {}, "needs some samples"),
        (np.zeros((0, 4, 4, 1)), {}, "needs some samples"),
        (np.full((1, 4, 4, 1), np.nan), {}, "infinite or NaN"),
        (np.ones((1, 4, 4, 1)), {"keep_float": ["imput"]}, "no such tensor"),
    ],
)
def test_unusable_calibration_is_refused(samples, options, message):
    graph = nn.Graph()
    graph.convolution(graph.tensor(1), [[[[1]]]])
    with pytest.raises(ValueError, match=message):
        nn.quantize(nn.Network(graph), samples, **options)
