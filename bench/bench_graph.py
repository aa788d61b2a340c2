"""A single-shot detection network in int8, against inference runtimes on the same graph.

The weights are random, and the pictures are dash-cam frames. Each peer gets the fastest of its
forms: from pixels, or from planes that are already encoded, as floats or as levels. The benchmark
checks that it runs every convolution in int8 in at least one of them.
"""

import itertools

import cv2
import numpy as np
import pytest

import huelex
from bench.conftest import rotating
from bench.networks import (
    RUNTIMES,
    convolution_types,
    fastest,
    multiply_adds,
    onnx_forms,
    peak_rates,
)
from huelex import nn

HEIGHT, WIDTH = 384, 640
TARGET = 2
MAX_BYTES = 30e6
PEERS = "ONNX Runtime", "OpenVINO"


def detection_graph(rng, outputs=10):
    """A stem, three residual stages, a top-down path by addition and a head on each level."""
    graph = nn.Graph()

    def convolution(x, size, inputs, width, stride=1, activation="relu", name=None):
        weights = rng.normal(0, (1.5 / (size * size * inputs)) ** 0.5, (size, size, inputs, width))
        options = {"stride": stride, "padding": int(size == 3), "activation": activation}
        return graph.convolution(x, weights, rng.normal(0, 0.1, width), name=name, **options)

    x, inputs, stages = convolution(graph.image((HEIGHT, WIDTH)), 4, 3, 16, stride=4), 16, []
    for width in (48, 96, 128):
        x, inputs = convolution(x, 3, inputs, width, stride=2), width
        for _ in range(2):
            x = graph.node("add", x, convolution(x, 3, width, width))
        stages.append((x, width))
    for (skip, width), stride in zip(stages[::-1], (32, 16, 8), strict=True):
        if skip != x:
            above = graph.node("upsample", convolution(x, 1, inputs, width, activation="none"))
            x, inputs = convolution(graph.node("add", skip, above), 3, width, width), width
        graph.outputs.append(convolution(x, 1, width, outputs, 1, "none", f"stride{stride}"))
    return graph


@pytest.fixture(scope="module")
def pictures(data_dir):
    frames = itertools.islice(
        huelex.read_video(data_dir / "traffic/solidWhiteRight.mp4"), 0, 80, 10
    )
    return [
        cv2.resize(frame.rgb(), (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA) for frame in frames
    ]


@pytest.fixture(scope="module")
def networks(pictures):
    floats = nn.Network(detection_graph(np.random.default_rng(0)))
    return {"float": floats, "int8": nn.quantize(floats, pictures[::2])}


def error(ours, wanted):
    return max(np.std(x - y) / np.std(y) for x, y in zip(ours, wanted, strict=True))


def test_detection_network(race, networks, pictures, threads):
    wanted = networks["float"].run(pictures[1][None]).values()
    peers = {}
    for peer, (kind, network) in itertools.product(PEERS, networks.items()):
        forms = onnx_forms(network, [picture[None] for picture in pictures])
        form, run = fastest(RUNTIMES[peer], forms, threads)
        assert error(form.as_ours(run(form.inputs[1])), wanted) < (0.1 if kind == "int8" else 1e-3)
        assert {kind} in [convolution_types(peer, form.model) for form in forms]
        peers[f"{peer} in {kind}"] = rotating(run, form.inputs)

    network = networks["int8"]
    memory = network.memory(threads=threads)
    assert memory < MAX_BYTES
    assert error(network.run(pictures[1][None]).values(), wanted) < 0.1
    race(
        f"detection network in int8, {WIDTH} x {HEIGHT}",
        rotating(lambda picture: network.run(picture, threads=threads), pictures),
        peers,
        dict.fromkeys(peers, TARGET),
        {"arithmetic peak": multiply_adds(network) / (peak_rates()[8] * threads)},
        note=f"{multiply_adds(network) / 1e9:.2f} billion multiply-adds, "
        f"in {memory / 1e6:.1f} MB of packed weights and working memory",
    )
