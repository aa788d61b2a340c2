"""The classifiers against inference runtimes on the same weights, and training against PyTorch.

huelex is timed from uint8 crops. The peers are handed planes that are already encoded.
"""

import csv
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image

from bench.conftest import rotating
from bench.networks import (
    RUNTIMES,
    convolution_types,
    fastest,
    multiply_adds,
    onnx_forms,
    onnx_runtime,
    peak_rates,
    planes_of,
    to_torch,
)
from huelex import _core
from huelex.io import as_pixels
from huelex.jobs import RunOptions, write_classes
from huelex.nn import Graph, Network, softmax, to_onnx
from huelex.recognition import SCNN, CompactNet, VisualHierarchy, load
from huelex.recognition.classifiers._compact import BATCH, add_compact_net
from huelex.recognition.classifiers._scnn import add_scnn

TARGETS = {"SCNN": 2.5, "VH": 4, "CompactNet": 1, "CompactNet in 8 bits": 2}


@pytest.fixture(scope="module")
def road(data_dir):
    """1,280 crops of cars, signs and clutter, and their labels."""
    files = [np.load(data_dir / f"traffic/traffic_{name}.npz") for name in ("objects", "clutter")]
    crops, labels = (np.concatenate([file[key] for file in files]) for key in ("images", "label"))
    chosen = np.random.default_rng(0).permutation(len(crops))[:1280]
    return crops[chosen], labels[chosen]


@pytest.fixture(scope="module")
def models(road):
    fitted = {
        "SCNN": SCNN(epochs=30),
        "VH": VisualHierarchy("rgb", iterations=10, epochs=20),
        "CompactNet": CompactNet(epochs=3),
    }
    for model in fitted.values():
        model.fit(*road, progress=False)
    return fitted | {"CompactNet in 8 bits": fitted["CompactNet"].quantize(road[0])}


def best_peer(peer, network, batches, threads, pixels=False):
    """The peer's scores for the batches, and its call on them, in its fastest form."""
    forms = onnx_forms(network, batches, pixels=pixels)
    if network.graph.inputs[0]["scale"]:
        assert "int8" in convolution_types(peer, forms[0].model)
    form, run = fastest(RUNTIMES[peer], forms, threads)
    scores = np.concatenate([run(x)[0].reshape(len(x), -1).copy() for x in form.inputs])
    return scores, rotating(run, form.inputs)


@pytest.mark.parametrize("count", [1, 256])
@pytest.mark.parametrize("name", TARGETS)
def test_inference(race, models, road, name, count, threads):
    model, floats = models[name], models[name.removesuffix(" in 8 bits")]
    size = model.input_size
    crops = _core.nn.resize([as_pixels(road[0][:512])], size, size).reshape(
        -1, count, size, size, 3
    )
    crops = list(crops[:16])

    peers, context = {}, {}
    for peer in RUNTIMES:
        theirs, peers[peer] = best_peer(peer, floats.network_, crops, threads)
        # One thread: beside the peers' spinning threads, huelex would back off before its timing.
        errors = np.abs(theirs - floats.decision_function(np.concatenate(crops), threads=1))
        # In VH, rounding may flip a unit that is at its threshold.
        assert np.median(errors) < 1e-4
        assert errors.max() < (0.05 if name == "VH" else 1e-3)
        if model is not floats and peer != "OpenCV DNN":
            rounded, peers[f"{peer} in 8 bits"] = best_peer(peer, model.network_, crops, threads)
            assert np.median(np.abs(np.exp(rounded) - np.exp(theirs))) < 0.02
    if model is not floats:
        assert (
            np.mean(model.predict(road[0], threads=1) == floats.predict(road[0], threads=1)) > 0.98
        )
    rate = peak_rates()[32 if model is floats else 8] * min(threads, count)
    context["arithmetic peak"] = count * multiply_adds(model.network_) / rate

    ours = rotating(lambda batch: model.decision_function(batch, threads=threads), crops)
    job = f"{name}, {count} crop{'s' * (count > 1)}"
    assert race(job, ours, peers, dict.fromkeys(peers, TARGETS[name]), context).shape == (count, 3)


@pytest.fixture(scope="module")
def things(data_dir):
    """512 real crops for each shipped classifier."""
    lights, objects = (
        np.load(data_dir / f"traffic/traffic_{name}.npz") for name in ("lights", "objects")
    )
    signs = objects["images"][objects["label"] == 2, 8:-8, 8:-8]
    return {"lamps": lights["images"][::2][:512], "signs": signs[:512]}


@pytest.mark.parametrize("count", [1, 64])
@pytest.mark.parametrize("name", ["lamps", "signs"])
def test_shipped(race, things, name, count, threads):
    model = load(name)
    height, width = model.input_shape_
    crops = _core.nn.resize([as_pixels(things[name])], width, height)
    batches = list(crops.reshape(-1, count, height, width, 3)[:64])
    wanted = np.exp(model.class_scores(np.concatenate(batches)))
    # The peers stop at the logits, so that every convolution of theirs runs in int8.
    graph = model.network_.graph
    end = [node.op for node in graph.nodes].index("log_softmax")
    logits = Network(Graph(graph.inputs, graph.nodes[:end]))
    peers = {}
    for peer in ("ONNX Runtime", "OpenVINO"):
        assert convolution_types(peer, onnx_forms(logits, batches[:1])[0].model) == {"int8"}
        theirs, peers[f"{peer} in 8 bits"] = best_peer(peer, logits, batches, threads, pixels=True)
        errors = np.abs(softmax(theirs)[:, : len(model.classes_)] - wanted)
        assert np.median(errors.max(axis=1)) < 0.02  # the peers round their logits too

    ours = rotating(lambda batch: model.class_scores(batch, threads=threads), batches)
    rate = peak_rates()[8] * min(threads, count)
    context = {"arithmetic peak": count * multiply_adds(model.network_) / rate}
    job = f"{name}, {count} crop{'s' * (count > 1)}"
    scores = race(job, ours, peers, dict.fromkeys(peers, 2), context)
    assert scores.shape == (count, len(model.classes_))


def test_classify_command(race, things, tmp_path, threads):
    (tmp_path / "crops").mkdir()
    files = [tmp_path / f"crops/{index:03}.png" for index in range(len(things["signs"]))]
    for file, crop in zip(files, things["signs"], strict=True):
        Image.fromarray(crop).save(file)
    model = load("signs")
    exported = to_onnx(model.network_, exact=False).SerializeToString()

    def read(file):
        with Image.open(file) as picture:
            return np.asarray(picture.convert("RGB").resize((32, 32), Image.Resampling.BOX))

    def script():
        run = onnx_runtime(exported, threads)
        with ThreadPoolExecutor(threads) as pool, (tmp_path / "peer.csv").open("w") as out:
            for start in range(0, len(files), 64):
                part = files[start : start + 64]
                crops = np.array(list((pool.map if threads > 1 else map)(read, part)))
                scores = run(crops)[0].reshape(len(part), -1)
                found = model.classes_[scores.argmax(axis=1)], np.exp(scores.max(axis=1))
                csv.writer(out).writerows(zip(part, *found, strict=True))

    output, options = tmp_path / "classes.csv", RunOptions(overwrite=True, threads=threads)
    race(
        f"huelex classify, {len(files)} files of signs",
        lambda: write_classes("signs", [tmp_path / "crops"], output, options=options),
        {"Pillow and ONNX Runtime in 8 bits, in batches": script},
        note="only huelex checks each file and heeds its orientation and profile",
        rounds=3,
    )
    with output.open() as file:
        said = [row["class"] or None for row in csv.DictReader(file)]
    assert said == [model.classify(crop)[0].label for crop in things["signs"]]


@pytest.mark.parametrize(("side", "size"), [(64, 25), (200, 64), (36, 64)])
def test_resize(race, road, side, size):
    cv2.setNumThreads(1)
    crops = _core.nn.resize([as_pixels(road[0][:64])], side, side)
    method = cv2.INTER_AREA if side > size else cv2.INTER_LINEAR

    def opencv():
        return [cv2.resize(crop, (size, size), interpolation=method) for crop in crops]

    ours = race(
        f"resize 64 crops from {side} to {size} pixels",
        lambda: _core.nn.resize([as_pixels(crops)], size, size, threads=1),
        {"OpenCV": opencv},
    )
    assert_allclose(ours.astype(int), opencv(), atol=1)


def torch_training(model, add_nodes, crops, batch, epochs, make_optimizer, loss, threads):
    import torch

    graph = Graph(model.network_.graph.inputs)
    add_nodes(graph)
    planes = planes_of(model.network_, _core.nn.resize([as_pixels(crops)], *[model.input_size] * 2))
    torch.set_num_threads(threads)
    inputs = torch.from_numpy(planes).contiguous(memory_format=torch.channels_last)
    module = to_torch(graph).to(memory_format=torch.channels_last)
    optimizer = make_optimizer(module.parameters())

    def train():
        for start in list(range(0, len(inputs), batch)) * epochs:
            part = slice(start, start + batch)
            optimizer.zero_grad()
            loss(module(inputs[part]), part).backward()
            optimizer.step()

    train()
    return train


def test_training_compact(race, models, road, threads):
    import torch

    crops, labels = road
    targets = torch.from_numpy(labels.astype(np.int64))
    peer = torch_training(
        models["CompactNet"],
        lambda graph: add_compact_net(graph, 3, np.random.default_rng(0)),
        crops,
        BATCH,
        2,
        lambda parameters: torch.optim.AdamW(parameters, fused=True),
        lambda outputs, part: torch.nn.functional.cross_entropy(outputs, targets[part]),
        threads,
    )
    model = race(
        f"train CompactNet, {2 * len(crops) // BATCH} steps of {BATCH} crops",
        lambda: CompactNet(epochs=2).fit(crops, labels, threads=threads, progress=False),
        {"PyTorch": peer},
        note="huelex's time includes augmentation and the final statistics; PyTorch's does not",
        rounds=3,
    )
    assert model.score(crops, labels) > 0.75


def test_training_scnn(race, models, road, threads):
    import torch

    crops, labels = road
    wanted = torch.from_numpy(np.where(labels[:, None] == np.arange(3), 0.9, -0.9)).float()
    peer = torch_training(
        models["SCNN"],
        lambda graph: add_scnn(graph, "49-16", 3, np.random.default_rng(0)),
        crops,
        len(crops),
        30,
        torch.optim.Rprop,
        lambda outputs, part: torch.nn.functional.mse_loss(outputs, wanted[part]),
        threads,
    )
    scnn = SCNN(epochs=30)
    model = race(
        f"train SCNN, 30 epochs of {len(crops)} crops",
        lambda: scnn.fit(crops, labels, threads=threads, progress=False),
        {"PyTorch": peer},
        note="huelex's time includes augmentation and the unsupervised term; PyTorch's does not",
        rounds=3,
    )
    assert model.score(crops, labels) > 0.75
