"""`huelex export`."""

import json
import sys

import numpy as np
import onnx
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from skimage import data

import huelex
from huelex import nn
from huelex.recognition import Detector, load
from huelex.recognition.export import export
from tests.cli.commands import fails, succeeds
from tests.nn.fuzz import SAVED
from tests.nn.test_onnx import run_onnx
from tests.recognition.detection import toys

CROPS = np.array([toys.scene(seed).image[20:100, 10:100] for seed in range(6)])


def metadata(model):
    return {entry.key: json.loads(entry.value) for entry in model.metadata_props}


@pytest.mark.parametrize("name", ["photo", "korean"])
def test_an_exported_lexicon_loads_whole(name, tmp_path):
    succeeds("export", name, "-o", tmp_path / "a.huelex")
    succeeds("export", tmp_path / "a.huelex", "-o", tmp_path / "b.huelex")
    assert huelex.load(tmp_path / "b.huelex") == huelex.load(name)


@pytest.mark.parametrize("name", ["compact", "compact-int8", "compact-names", "scnn", "vh"])
def test_a_classifier_in_onnx(name, tmp_path):
    succeeds("export", SAVED / f"{name}-1.huelex", "--format", "onnx", "-o", tmp_path / "model")
    model, classifier = onnx.load(tmp_path / "model"), load(SAVED / f"{name}-1.huelex")
    assert metadata(model)["labels"] == classifier.classes_.tolist()
    assert metadata(model)["inputs"]["image"]["height"] == classifier.input_size
    assert_allclose(run_onnx(model, CROPS)["scores"], classifier.class_scores(CROPS), atol=0.02)
    quantized = any(node.op_type == "QuantizeLinear" for node in model.graph.node)
    assert quantized == (classifier.get_params().get("bits") == 8)


def test_a_single_shot_detector_in_onnx(tmp_path):
    succeeds("export", "road", "-o", tmp_path / "road.onnx")
    model, road = onnx.load(tmp_path / "road.onnx"), Detector.load("road")
    assert tuple(metadata(model)["labels"]) == road.labels
    assert metadata(model)["detector"]["threshold"] == road.threshold
    picture = data.astronaut()[None, :180, :332]
    theirs = run_onnx(model, picture)
    for name, ours in road.networks[0].run(picture).items():
        assert np.std(theirs[name] - ours) < 0.05 * np.std(ours)


def test_a_cascade_in_onnx(tmp_path):
    succeeds("export", toys.SAVED, "-o", tmp_path / "toys.onnx")
    model, (search, confirm) = onnx.load(tmp_path / "toys.onnx"), Detector.load(toys.SAVED).networks
    assert metadata(model)["labels"] == ["ball", "crate"]
    theirs, brightened = run_onnx(model, CROPS, CROPS), np.rint(np.sqrt(255.0 * CROPS)).astype("u1")
    [windows] = search.dense(metadata(model)["detector"]["step"]).run(brightened).values()
    assert np.std(theirs["search.scores"] - windows) < 0.02 * np.std(windows)
    assert_allclose(theirs["confirm.scores"], confirm.score(brightened), atol=0.4)


def test_a_bare_network_in_both_formats(tmp_path):
    network = nn.Network.load(SAVED / "graph-2.huelex")
    export(network, tmp_path / "net.huelex")
    export(tmp_path / "net.huelex", tmp_path / "net.ONNX")
    assert_array_equal(nn.Network.load(tmp_path / "net.huelex").score(CROPS), network.score(CROPS))
    theirs = run_onnx(onnx.load(tmp_path / "net.ONNX"), CROPS)
    for name, ours in network.run(CROPS).items():
        assert np.std(theirs[name] - ours) < 0.02 * np.std(ours)


def test_refusals_leave_no_file(tmp_path, monkeypatch):
    assert "no ONNX form" in fails("export", "photo", "-o", tmp_path / "photo.onnx")
    assert "russian, screen, lamps, signs, road" in fails(
        "export", "rood", "-o", tmp_path / "road.onnx"
    )
    monkeypatch.setitem(sys.modules, "onnx", None)
    with pytest.raises(ImportError, match=r"\[onnx\]"):
        export("road", tmp_path / "road.onnx")
    assert not list(tmp_path.iterdir())
