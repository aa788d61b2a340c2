"""Random graphs against the reference, on every instruction set."""

from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from huelex import _core, nn
from huelex.reference import nn as reference
from huelex.reference.nn import executor
from tests.nn.graphs import every_tensor, filters, noise, random_graph

SEEDS = range(40)


@cache
def solved(seed, int8, exact=False):
    graph, feeds = random_graph(seed, int8, exact=exact)
    return graph, feeds, reference.run_graph(graph, *feeds)


def assert_near(ours, wanted, message):
    assert_allclose(ours, wanted, atol=2e-5 * max(1, np.abs(wanted).max()), err_msg=message)


def test_the_graphs_and_the_reference_cover_every_operator():
    used = {node.op for seed in SEEDS for node in solved(seed, 0)[0].in_order()}
    assert used == set(_core.nn.operators()) == {*executor.INPUTS, *executor.OPERATORS}


def test_float_graphs(isa, threads):
    for seed in SEEDS:
        graph, feeds, wanted = solved(seed, 0)
        ours = nn.Network(graph).run(*feeds, threads=threads)
        assert list(ours) == graph.outputs
        for name in ours:
            assert_near(ours[name], wanted[name], f"{name} of seed {seed}:\n{graph}")


def test_int8_graphs_give_the_same_levels(isa, threads):
    for seed in SEEDS:
        graph, feeds, wanted = solved(seed, 1, exact=True)
        for name, ours in nn.Network(graph).run(*feeds, threads=threads).items():
            assert_array_equal(ours, wanted[name], f"{name} of seed {seed}:\n{graph}")


@pytest.mark.parametrize("int8", [0.5, 1])
def test_mixed_graphs_node_by_node(isa, int8):
    """A float on the edge between two levels may round either way, and that would spread."""
    for seed in SEEDS:
        graph, feeds, _ = solved(seed, int8)
        ours = nn.Network(every_tensor(graph)).run(*feeds)
        tensors = {
            n.name: reference.Tensor(ours[n.name], float(np.float32(n["scale"])), n["zero_point"])
            for n in graph.in_order()
        }
        for node in graph.nodes:
            wanted = reference.run_node(node, [tensors[name] for name in node.inputs]).values
            message = f"{node.name} of seed {seed}:\n{graph}"
            if not node["scale"]:
                assert_near(ours[node.name], wanted, message)
                continue
            assert_allclose(ours[node.name], wanted, atol=1.01 * node["scale"], err_msg=message)
            assert np.sum(ours[node.name] != wanted) <= 2 + 0.01 * wanted.size, message
        # With fewer outputs, tensors share memory.
        for name, values in nn.Network(graph).run(*feeds, threads=2).items():
            assert_allclose(values, ours[name], 1e-5, 1e-5, err_msg=f"{name}, {seed}:\n{graph}")


@pytest.mark.parametrize("int8", [False, True])
def test_a_picture_large_enough_to_share_between_threads(isa, int8, rng):
    graph, picture = nn.Graph(), noise(rng, 190, 251)
    x = graph.convolution(graph.image(), filters(rng, 4, 4, 3, 16), stride=4, activation="relu")
    y = graph.convolution(x, filters(rng, 3, 3, 16, 48), padding=1, stride=2, activation="relu")
    z = graph.convolution(y, filters(rng, 3, 3, 48, 48), padding=1)
    z = graph.convolution(graph.node("add", y, z, activation="relu"), filters(rng, 1, 1, 48, 16))
    z = graph.node("add", graph.node("upsample", z, x), x)
    graph.convolution(z, filters(rng, 1, 1, 16, 10), name="head")
    network = nn.quantize(nn.Network(graph), picture) if int8 else nn.Network(graph)
    one, two = (network.run(picture, threads=n)["head"] for n in (1, 2))
    assert_array_equal(one, two)
    assert_near(one, reference.run_graph(network.graph, picture)["head"], "head")


def test_a_batch_gives_what_its_items_give(threads):
    for seed in range(8):
        graph, feeds, _ = solved(seed, 0.5)
        network, items = nn.Network(graph), [feeds, [feed[::-1] for feed in feeds], feeds]
        batch = network.run(*map(np.stack, zip(*items, strict=True)), threads=threads)
        for i, item in enumerate(items):
            for name, values in network.run(*item).items():
                assert_array_equal(batch[name][i], values)


def test_the_reference_on_numbers_worked_by_hand():
    graph = nn.Graph()
    x = graph.tensor(1, scale=0.5, zero_point=4)
    # The filter rounds to 127 and -64 units of 1/127. Padding has the level 4.
    graph.convolution(x, [[[[1]], [[-0.5]]]], [1], padding=(0, 1, 0, 0), scale=0.25, zero_point=8)
    [y] = reference.run_graph(graph, np.float32([[[1.1], [-9], [100]]])).values()
    # x reads back as 1, -2 and 61.5, and the last result clips at level 0.
    assert y.ravel().tolist() == [0.5, 3.0, -2.0]
