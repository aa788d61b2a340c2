import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from huelex import nn
from huelex.reference import nn as reference
from huelex.reference.nn.operators.activation import activate
from huelex.reference.nn.operators.convolution import weighted_sums
from tests.nn.graphs import compact_graph, noise, scnn_graph


def reference_outputs(trainer, graph, vector, planes):
    """The training pass in float64, with each ReLU layer normalised over the batch."""
    maps = planes
    for i, node in enumerate(graph.nodes):
        if node.op == "global_average_pool":
            maps = maps.mean(axis=(1, 2), keepdims=True)
            continue
        weights, bias, gain = trainer.split(vector, i)
        weights = weights.reshape(node["weights"].shape)
        sums = np.array([weighted_sums(node, crop, weights) for crop in maps])
        if node["activation"] == "relu":
            sums = gain * (sums - sums.mean((0, 1, 2))) / np.sqrt(sums.var((0, 1, 2)) + 1e-5)
        maps = activate(sums + bias, node)
    return maps.reshape(len(maps), -1)


def check_gradient(graph, count, rng):
    """Central differences of the reference, along a random direction in each block."""
    trainer, [image] = nn.Trainer(graph), graph.inputs
    for i in trainer.convolutions:
        for values in trainer.split(trainer.parameters, i):
            values += rng.normal(0, 0.1, values.shape)
    crops = noise(rng, count, image["height"], image["width"])
    planes = np.array([reference.encode(crop, image) for crop in crops])
    outputs = trainer.forward(trainer.encode(crops))
    start = trainer.parameters.astype(float)
    assert_allclose(outputs, reference_outputs(trainer, graph, start, planes), atol=1e-4)
    slopes = rng.normal(size=outputs.shape)
    gradient = trainer.backward(slopes)
    for i in trainer.convolutions:
        for part in range(3):
            direction = np.zeros_like(start)
            block = trainer.split(direction, i)[part]
            block[:] = rng.normal(size=block.shape)
            ahead, behind = (
                np.vdot(slopes, reference_outputs(trainer, graph, start + step * direction, planes))
                for step in (1e-7, -1e-7)
            )
            assert gradient @ direction == pytest.approx((ahead - behind) / 2e-7, 1e-3, 1e-4)


@pytest.mark.parametrize("widths", [(16, 16), (49, 16), (49, 49)])
def test_scnn_gradients(isa, widths, rng):
    check_gradient(scnn_graph(rng, 3, widths), 19, rng)


def test_compact_gradients(isa, rng):
    check_gradient(compact_graph(rng, 32, (9, 20, 33, 8), 7), 5, rng)


def test_gradients_of_strided_layers_with_a_map_as_output(isa, rng):
    graph = nn.Graph()
    x = graph.convolution(
        graph.image(9), rng.normal(size=(3, 3, 3, 5)), activation="softsign", padding=1
    )
    x = graph.convolution(x, rng.normal(size=(3, 3, 5, 18)), activation="relu", stride=2, padding=1)
    graph.convolution(x, rng.normal(size=(2, 2, 18, 2)))
    check_gradient(graph, 3, rng)


@pytest.mark.parametrize("padded", [False, True])
def test_the_folded_graph_gives_the_training_outputs(padded, rng):
    trainer = nn.Trainer(
        compact_graph(rng, 64, (16, 32, 48, 64), 4) if padded else scnn_graph(rng, 4)
    )
    crops = noise(rng, 16, 64, 64)
    trainer.whiten(crops, floor=0.1)
    inputs = trainer.encode(crops)
    folded = nn.Network(trainer.graph([inputs]))
    assert_allclose(folded.score(crops), trainer.forward(inputs), atol=1e-4)


def test_a_branched_graph_is_refused(rng):
    graph = scnn_graph(rng, 2)
    graph.node("add", graph.last, graph.last)
    with pytest.raises(ValueError, match="train"):
        nn.Trainer(graph)


def test_irprop_grows_steps_and_undoes_only_a_harmful_one():
    weights = np.zeros(2, np.float32)
    optimizer = nn.IRprop(weights, first_step=0.5)
    optimizer.step(np.float32([1, -3]), 5.0)
    assert_array_equal(weights, [-0.5, 0.5])
    optimizer.step(np.float32([2, 1]), 6.0)
    assert_allclose(weights, [-1.1, 0], atol=1e-6)
    optimizer.step(np.float32([-1, 1]), 4.0)
    assert_allclose(weights, [-1.1, -0.25], atol=1e-6)
