import numpy as np
import pytest

from huelex import nn
from huelex.recognition.detection import Detector, Scene, fine_tune
from tests.cli.commands import fails, succeeds
from tests.recognition.detection import toys
from tests.recognition.detection.test_commands import labelled

torch = pytest.importorskip("torch")

from huelex.recognition.detection.single_shot import _checkpoints, _learner, _training  # noqa: E402
from huelex.recognition.detection.single_shot._module import GraphModule  # noqa: E402
from huelex.recognition.detection.single_shot._muon import Muon, orthogonalized  # noqa: E402

SCENES = [toys.scene(seed) for seed in range(20)]


@pytest.fixture(scope="module")
def small():
    """An untrained detector of two levels."""
    graph, rng = nn.Graph(), np.random.default_rng(0)

    def layer(x, size, inputs, outputs=16, **options):
        weights = rng.normal(0, 1.4 / size / inputs**0.5, (size, size, inputs, outputs))
        options = {"activation": "relu"} | options
        stride, padding = (1, 1) if size == 3 else (size, 0)
        return graph.convolution(x, weights, stride=stride, padding=padding, **options)

    fine = layer(graph.image(64), 8, 3)
    coarse = layer(layer(layer(fine, 2, 16), 3, 16), 3, 16)
    fine = graph.node("add", fine, graph.node("upsample", coarse, fine))
    for stride, x in ((8, fine), (16, coarse)):
        head = np.zeros((1, 1, 16, 6)), [-4, -4, 0, 0, 1.5, 1.5]
        graph.outputs.append(graph.convolution(x, *head, name=f"stride{stride}"))
    return Detector.from_network(nn.Network(graph), ["Ball", "other"])


def weights(detector):
    nodes = detector.networks[0].graph.nodes
    return [node["weights"].tobytes() for node in nodes if node.op == "convolution"]


def test_road_is_unchanged_by_the_trip_through_pytorch(pair):
    graph = nn.without_scales(Detector.load("road").networks[0].graph)
    wanted = nn.Network(graph).run(pair)
    module = GraphModule(graph)
    planes = torch.tensor(pair[None] / 255).float().permute(0, 3, 1, 2)
    module.unfold(planes)
    back = nn.Network(module.graph()).run(pair)
    for name, level in zip(graph.outputs, module(planes), strict=True):
        np.testing.assert_allclose(level[0].permute(1, 2, 0).detach(), wanted[name], atol=2e-3)
        np.testing.assert_allclose(back[name], wanted[name], atol=2e-3)


def test_filters_that_stop_getting_gradients_come_to_rest():
    filters = torch.randn(3, 3, 8, 16, generator=torch.Generator().manual_seed(0))
    optimizer = Muon([filters])
    for step in range(600):
        before = filters.clone()
        filters.grad = filters.flip(0) * (step == 0)
        optimizer.step(0.02)
    torch.testing.assert_close(filters, before)


def test_orthogonalized_evens_out_the_singular_values():
    matrix = np.random.default_rng(0).normal(size=(90, 20)) * np.geomspace(1, 0.05, 20)
    values = torch.linalg.svdvals(orthogonalized(torch.tensor(matrix).float()))
    assert 0.6 < values.min() <= values.max() < 1.3


def test_labels_are_learned_and_scored_on_other_frames():
    names = {"ball": "ball", "crate": "Light"}
    scenes = [Scene(s.image, s.boxes, [names[x] for x in s.labels]) for s in SCENES]
    tuned = fine_tune("road", scenes, steps=30)
    assert tuned.detector.labels == ("Light", "ball")
    assert list(tuned.detector.classifiers) == list(tuned.before) == ["Light"]
    assert tuned.before["Light"].at(0.5)[1] < 0.3 < tuned.after["Light"].at(0.5)[1]
    assert [score.frames for score in tuned.after.values()] == [4, 4]
    assert min(score.average for score in tuned.after.values()) > 0.6, str(tuned)
    assert tuned.detector.networks[0].graph.nodes[0]["weights"].dtype == np.int8


def test_an_interrupted_training_goes_on_to_the_same_end(small, tmp_path, monkeypatch):
    options = {"steps": 10, "threads": 1, "held_out": 0}
    monkeypatch.setattr(_training, "_MIN_ROUND", 5)
    whole = fine_tune(small, SCENES, **options)
    assert "no score" in str(whole)
    step, rates = _learner.Learner.step, []

    def interrupted(self, batch, rate):
        rates.append(rate)
        if len(rates) == 8:
            raise KeyboardInterrupt
        return step(self, batch, rate)

    monkeypatch.setattr(_learner.Learner, "step", interrupted)
    monkeypatch.setattr(_checkpoints, "_INTERVAL", 0)
    options["checkpoint"] = tmp_path / "half.checkpoint"
    with pytest.raises(KeyboardInterrupt):
        fine_tune(small, SCENES, **options)
    with pytest.raises(ValueError, match="other frames or settings"):
        fine_tune(small, SCENES[1:], **options)
    assert weights(fine_tune(small, SCENES, **options).detector) == weights(whole.detector)
    assert len(rates) == 11


@pytest.mark.parametrize("content", [b"", b"my notes\n", b"PK\x03\x04 and no more"])
def test_another_file_is_not_taken_for_a_checkpoint(small, tmp_path, content):
    (tmp_path / "notes").write_bytes(content)
    with pytest.raises(ValueError, match="no checkpoint"):
        fine_tune(small, SCENES, checkpoint=tmp_path / "notes")
    assert (tmp_path / "notes").read_bytes() == content


def test_what_cannot_be_fine_tuned_is_refused(small, detector):
    with pytest.raises(ValueError, match="only a single-shot"):
        fine_tune(detector, SCENES)
    with pytest.raises(ValueError, match="boxes of 0 labels"):
        fine_tune(small, [Scene(SCENES[0].image)])
    with pytest.raises(ValueError, match="too small"):
        fine_tune(small, [Scene(SCENES[0].image, [(4, 4, 5, 5)], ["dot"])])
    with pytest.raises(ValueError, match="held_out"):
        fine_tune(small, SCENES, held_out=20)
    with pytest.raises(TypeError, match="Scene objects"):
        fine_tune(small, "frames/")


def test_the_command_scores_on_the_validation_part(small, tmp_path):
    (tmp_path / "set").mkdir()
    labelled(tmp_path / "set/train", range(6))
    labelled(tmp_path / "set/val", range(6, 9))
    small.save(tmp_path / "small.huelex")
    command = "train", tmp_path / "set", "--detector", "-o", tmp_path / "mine.huelex"
    printed = succeeds(*command, "--from", tmp_path / "small.huelex", "--steps", 10)
    assert "from 6 frames" in printed
    assert "objects in 3 frames" in printed
    assert Detector.load(tmp_path / "mine.huelex").labels == ("ball", "crate")
    assert not list(tmp_path.glob("*.checkpoint"))
    assert "--held-out needs --from" in fails(*command, "--held-out", 0.1)
