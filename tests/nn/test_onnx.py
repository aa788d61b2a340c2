"""Exported networks against ONNX Runtime."""

import json

import numpy as np
import onnx
import onnxruntime
import pytest
from numpy.testing import assert_allclose

from huelex import nn
from huelex.color import SPACES
from tests.lexicons import random_lexicon
from tests.nn.graphs import PLANES, every_tensor, filters, noise, random_graph


def run_onnx(model, *feeds, optimize=True):
    onnx.checker.check_model(model, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    if not optimize:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    fed = {port.name: feed for port, feed in zip(session.get_inputs(), feeds, strict=True)}
    names = [port.name for port in session.get_outputs()]
    return dict(zip(names, session.run(names, fed), strict=True))


@pytest.mark.parametrize("seed", range(30))
def test_float_graphs(seed):
    graph, feeds = random_graph(seed)
    network, batch = nn.Network(graph), [np.stack([feed, feed[::-1]]) for feed in feeds]
    theirs = run_onnx(nn.to_onnx(network), *batch)
    for name, ours in network.run(*batch).items():
        assert_allclose(theirs[name], ours, atol=1e-4 * max(1, np.abs(ours).max()), err_msg=name)


@pytest.mark.parametrize("seed", range(30))
def test_int8_graphs(seed):
    """ONNX rounds each bias to an integer, so a few values land on the next level."""
    graph, feeds = random_graph(seed, int8=1, nodes=5)
    network, batch = nn.Network(graph), [feed[None] for feed in feeds]
    theirs = run_onnx(nn.to_onnx(network), *batch)
    for name, ours in network.run(*batch).items():
        levels = np.abs(theirs[name] - ours) / graph[name]["scale"]
        assert levels.mean() < 0.2, f"{name}:\n{graph}"
        assert np.mean(levels > 1.01) < 0.01, f"{name}:\n{graph}"


@pytest.mark.parametrize("options", ["", "exposure", "contrast root"])
@pytest.mark.parametrize("space", SPACES)
def test_the_model_makes_every_plane_from_pixels(space, options, rng):
    graph, pictures = nn.Graph(), noise(rng, 2, 9, 11) // 2
    pictures[:, 0], pictures[:, 1, 0] = pictures[:, 0, :, :1], 0  # greys, and black
    flags = dict.fromkeys(options.split(), True)
    graph.image(planes=PLANES, lexicon=random_lexicon(5, space), **flags)
    network = nn.Network(every_tensor(graph))
    theirs = run_onnx(nn.to_onnx(network), pictures)["image.planes"]
    assert_allclose(theirs, network.run(pictures)["image"], atol=1e-3)


@pytest.mark.parametrize("size", [(16, 12), (50, 37), (7, 5), (9, 40)])
def test_crops_of_any_size_are_scored(size, rng):
    graph, crops = nn.Graph(), noise(rng, 3, *size)
    x = graph.convolution(graph.image((16, 12), contrast=True), filters(rng, 3, 3, 3, 8))
    graph.convolution(x, filters(rng, 13, 9, 8, 2))
    network = nn.Network(graph)
    model = nn.to_onnx(network, crops=True, labels=["grün", "rot"], metadata={"note": 7})
    assert_allclose(run_onnx(model, crops)["scores"], network.score(crops), atol=0.02)
    notes = {entry.key: json.loads(entry.value) for entry in model.metadata_props}
    assert (notes["labels"], notes["note"]) == (["grün", "rot"], 7)
    assert notes["inputs"]["image"].items() >= {"height": 16, "width": 12, "contrast": True}.items()


def test_planar_models_with_finer_levels(rng):
    graph, pictures = nn.Graph(), noise(rng, 4, 20, 24)
    x = graph.convolution(graph.image(), filters(rng, 3, 3, 3, 16), activation="relu", pool=True)
    graph.convolution(x, filters(rng, 3, 3, 16, 4), name="out")
    network = nn.quantize(nn.Network(graph), pictures)
    planes = np.float32(pictures / 255).transpose(0, 3, 1, 2)
    # Without VNNI, ONNX Runtime's fused kernels may saturate on 8-bit levels.
    theirs = run_onnx(nn.to_onnx(network, planar=True, exact=False), planes, optimize=False)["out"]
    ours = network.run(pictures)["out"].transpose(0, 3, 1, 2)
    assert np.std(theirs - ours) < 0.03 * np.std(ours)
