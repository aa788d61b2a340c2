"""Resizing, input planes, and the paths that random graphs do not reach."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import huelex
from huelex import _core, nn
from huelex.io import as_pixels
from huelex.reference import nn as reference
from huelex.reference.nn.operators.activation import winner_margins
from huelex.reference.nn.operators.convolution import weighted_sums
from tests.nn.graphs import PLANES, compact_graph, filters, noise, scnn_graph


def both(graph, image):
    [ours], [exact] = (
        nn.Network(graph).run(image).values(),
        reference.run_graph(graph, image).values(),
    )
    return ours, exact


def clear_of_ties(graph, image):
    """Where the first node's winners do not hang on rounding."""
    node, planes = graph.nodes[0], reference.encode(image, graph.inputs[0])
    sums = weighted_sums(node, planes, node["weights"]) + node["bias"]
    return np.abs(winner_margins(sums, node["gamma"], node["theta"])) > 1e-5


def test_resize(isa, rng):
    for _ in range(60):
        rows, columns, height, width = rng.integers(1, 70, 4).tolist()
        image = noise(rng, rows, columns)
        corner = rng.uniform(-10, 40, 2)
        box = np.float32([*corner, *corner + rng.uniform(0.5, 90, 2)])
        for boxes in (None, box[None]):
            ours = _core.nn.resize([as_pixels(image)], width, height, boxes)[0]
            exact = reference.resize(image, width, height, None if boxes is None else box)
            assert_allclose(ours, exact, atol=0.501, rtol=0)


def test_reference_resize_takes_block_means_and_interpolates():
    ramp = np.array([0.0, 4, 8, 12]).reshape(1, 4, 1)
    assert_allclose(reference.resize(ramp, 2, 1).ravel(), [2, 10])
    assert_allclose(reference.resize(ramp, 8, 1).ravel(), [0, 1, 3, 5, 7, 9, 11, 12])


def test_resize_reads_any_image_as_its_rgb(rng):
    y, u, v = (rng.integers(0, 256, shape, np.uint8) for shape in [(40, 50), (20, 25), (20, 25)])
    frame = huelex.Frame.from_yuv(y, u, v)
    boxes = np.float32([[3.5, 7, 31, 33], [-4, -4, 60, 60]])
    ours, packed = (_core.nn.resize([as_pixels(i)], 9, 8, boxes) for i in (frame, frame.rgb()))
    assert_array_equal(ours, packed)


@pytest.mark.parametrize("box", [(5, 0, 5, 4), (0, 4, 5, 1), (0, 0, np.nan, 4), (0, 0, np.inf, 4)])
def test_resize_refuses_an_empty_box(box, rng):
    with pytest.raises(ValueError, match="finite corners"):
        _core.nn.resize([as_pixels(noise(rng, 8, 8))], 4, 4, np.float32([box]))


@pytest.mark.parametrize("options", ["", "exposure", "contrast", "contrast root"])
@pytest.mark.parametrize("size", [5, 37])
def test_input_planes(isa, options, size, lexicon, rng):
    graph = nn.Graph()
    graph.image(size, PLANES, lexicon=lexicon, **dict.fromkeys(options.split(), True))
    image = noise(rng, size, size + 3)[:, :size] // 2
    image[0] = image[0, :, :1]
    for pixels in (image, image.copy()):
        assert_allclose(*both(graph, pixels), atol=5e-4)


@pytest.mark.parametrize("outputs", [1, 2, 3, 13, 40])
def test_output_layers(isa, outputs, rng):
    graph = nn.Graph()
    graph.convolution(graph.image(6), filters(rng, 3, 3, 3, 21), activation="relu")
    graph.convolution(graph.last, filters(rng, 4, 4, 21, outputs), activation="sigmoid")
    graph.node("log_softmax", graph.node("maxout", graph.last, size=2 - outputs % 2))
    assert_allclose(*both(graph, noise(rng, 6, 6)), atol=1e-5)


@pytest.mark.parametrize(
    ("size", "stride", "maps"), [(12, 4, 4), (6, 2, 50), (5, 2, 70), (40, 3, 1)]
)
def test_gaussian_pooling_and_color_maps(isa, size, stride, maps, rng):
    graph, image = nn.Graph(), noise(rng, 32, 37)
    x = graph.image(32, ["intensity", "red", "green", "blue"])
    y = graph.convolution(x, filters(rng, 1, 1, 1, maps), input_channels=1)
    y = graph.node("gaussian_pool", y, activation="tanh", size=size, stride=stride, sigma=size / 5)
    y = graph.node("append_means", y, x, activation="softsign", first_channel=1)
    assert_allclose(*both(graph, image), atol=1e-5)
    graph.node("global_average_pool", y)
    assert_allclose(*both(graph, image), atol=1e-5)


@pytest.mark.parametrize("outputs", [3, 50])
def test_winner_take_most_differs_only_at_near_ties(isa, outputs, rng):
    graph, image = nn.Graph(), noise(rng, 16, 16)
    weights, bias = filters(rng, 4, 4, 3, outputs), rng.normal(0, 0.2, outputs)
    graph.convolution(
        graph.image(), weights, bias, activation="winner_take_most", gamma=0.7, theta=0.3
    )
    (ours, exact), clear = both(graph, image), clear_of_ties(graph, image)
    assert 0 < exact.mean() < 1
    assert_array_equal(ours[clear], exact[clear])


@pytest.mark.parametrize("width", [9, 16, 64, 77])
def test_four_odd_filters_differ_only_at_near_ties(isa, width, rng):
    """VH's Gabor stage, which has a kernel of its own."""
    graph, image, weights = nn.Graph(), noise(rng, 20, width), filters(rng, 5, 5, 1, 4)
    options = {"activation": "winner_take_most", "gamma": 0.8, "theta": 0.1, "replicate": True}
    x = graph.image(64, ["intensity"])
    graph.convolution(x, weights - weights[::-1, ::-1], padding=2, **options)
    graph.node("gaussian_pool", graph.last)
    (ours, exact), clear = both(graph, image), clear_of_ties(graph, image)
    assert_array_equal(ours[clear], exact[clear])


@pytest.mark.parametrize("widths", [(16, 32, 48, 64), (5, 19, 33, 7)])
def test_a_calibrated_classifier(isa, widths, rng):
    crops = noise(rng, 4, 64, 64)
    graph = nn.quantize(nn.Network(compact_graph(rng, 64, widths, 3)), crops).graph
    assert [node["scale"] > 0 for node in graph.in_order()] == [True] * 4 + [False] * 3
    for node in graph.nodes:
        graph.outputs = [node.name]
        ours, exact = both(graph, crops[0])
        # A value on the edge between two levels may round either way, and that spreads.
        assert np.median(np.abs(ours - exact)) < 1e-3
        assert_allclose(ours, exact, atol=0.03 + node["scale"])


@pytest.mark.parametrize("int8", [False, True])
@pytest.mark.parametrize("step", [1, 2, 4, 6, 8])
def test_dense_map_holds_the_score_of_each_window(isa, int8, step, rng):
    network, image = nn.Network(scnn_graph(rng, 2)), noise(rng, 42, 51)
    network = nn.quantize(network, image) if int8 else network
    [dense] = network.dense(step).run(image).values()
    windows = np.lib.stride_tricks.sliding_window_view(image, (25, 25, 3))[::step, ::step, 0]
    assert_array_equal(dense, network.score(list(windows)).reshape(*windows.shape[:2], 2))


@pytest.mark.parametrize("op", ["convolution", "add"])
def test_levels_far_out_of_range_are_clipped(isa, op):
    graph = nn.Graph()
    x = graph.tensor(16, scale=1.0, zero_point=64)
    options = {"scale": 1e-10, "zero_point": 50}
    if op == "add":
        graph.node("add", x, x, **options)
    else:
        graph.convolution(x, np.eye(16).reshape(1, 1, 16, 16), **options)
    [ours] = nn.Network(graph).run(np.tile(np.float32([60, -60]), (1, 2, 3, 8))).values()
    assert_allclose(ours.reshape(-1, 2), [(77e-10, -50e-10)] * 48, rtol=1e-5)


def test_a_padded_network_has_no_dense_form(rng):
    with pytest.raises(ValueError, match="unpadded"):
        nn.Network(compact_graph(rng, 64, (4, 4), 2)).dense(4)


@pytest.mark.parametrize(
    ("attributes", "message"),
    [
        ({"weights": np.ones((3, 3, 2, 4))}, "channels"),
        ({"stride": 0}, "stride"),
        ({"stride": 2**40}, "stride"),
        ({"strides": 2}, "strides"),
        ({"dilation": 9}, "smaller"),
        ({"padding": [-1, 0, 0, 0]}, "padding"),
        ({"activation": "winner_take_most", "gamma": 1.0}, "gamma"),
        ({"activation": "swish"}, "activation"),
        ({"bias": np.full(4, np.nan, np.float32)}, "finite"),
        ({"scale": 0.1, "zero_point": 128}, "zero_point"),
    ],
)
def test_a_faulty_node_is_refused(attributes, message, rng):
    graph = nn.Graph()
    graph.convolution(graph.image(8), filters(rng, 3, 3, 3, 4), name="first")
    graph.update("first", **attributes)
    with pytest.raises(ValueError, match=f"first.*{message}"):
        nn.Network(graph)
