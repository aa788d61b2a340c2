"""The dense search, whole detection, the `detect` command, and the C++ entry points."""

import functools
import itertools
import json
import subprocess
import sys

import numpy as np
import pytest

import huelex
from bench import networks
from bench.conftest import rotating
from huelex import _core
from huelex.io import as_pixels
from huelex.recognition import Detector
from huelex.recognition.detection import Tracker
from huelex.recognition.export import export
from huelex.reference.detection import pyramid

RUNTIMES = {"ONNX Runtime": networks.onnx_runtime, "OpenVINO": networks.open_vino}


@pytest.fixture(scope="module")
def clip(data_dir):
    return data_dir / "traffic" / "solidWhiteRight.mp4"


@pytest.fixture(scope="module")
def frames(clip):
    return list(itertools.islice(huelex.read_video(clip, threads=1), 60, 140, 10))


def searching(network, picture, threads):
    """The search with its pyramid built, and the same levels for the peers."""
    search = _core.detection.Search(network.native)
    encoded = _core.detection.sqrt_gamma(as_pixels(picture), threads)
    search.set_frame(as_pixels(encoded), 16, threads)
    return search, pyramid(encoded, 16)


def on_each_level(runtime, network, levels, threads):
    """A function that sets the runtime up, and returns a call that gives the pyramid's best score.

    Levels are padded and converted beforehand, to the form that the runtime is fastest with.
    """
    dense = network.dense(_core.detection.STEP)
    padded = [np.pad(level, ((4, 4), (4, 4), (0, 0)), "edge")[None] for level in levels]
    forms = networks.onnx_forms(dense, padded, fixed=False)
    form, _ = networks.fastest(runtime, forms, threads)
    logits = np.s_[0, ::5] if form.planar else np.s_[..., ::5]

    def prepare():
        # ONNX Runtime gives each model its own spinning threads, so one model serves all levels.
        if runtime is networks.onnx_runtime:
            calls = [runtime(form.model, threads)] * len(padded)
        else:
            calls = [
                runtime(networks.with_shape(form.model, x.shape), threads) for x in form.inputs
            ]
        return lambda: max(
            run(x)[0][logits].max() for run, x in zip(calls, form.inputs, strict=True)
        )

    return prepare


def test_dense_search(race, frames, threads):
    """Each scores every window of the same pyramid, and finds the best."""
    network = Detector.load("road").networks[0]
    search, levels = searching(network, frames[0], threads)
    peers = {
        f"{name} in {kind}": on_each_level(runtime, form, levels, threads)()
        for name, runtime in RUNTIMES.items()
        for kind, form in (("8 bits", network), ("float", networks.in_float(network)))
    }
    found = race(
        "dense search of a 960 x 540 pyramid",
        lambda: search.run(-3, 1, threads),
        peers,
        targets=dict.fromkeys(peers, 2.5),
    )
    _, _, [best], _ = found
    assert [peer() for peer in peers.values()] == pytest.approx([best] * len(peers), abs=0.5)


def both_networks(detector, picture, threads):
    """A function that sets ONNX Runtime up, and returns a call of the two networks alone.

    That call has no pyramid to build, no windows to cut, and looks at each candidate only once.
    """
    searcher, confirmer = detector.networks
    search, levels = searching(searcher, picture, threads)
    count = len(search.run(-3, 128, threads)[0])
    crops = np.zeros((count, *confirmer.input_ports[0][1:3], 3), np.uint8)
    forms = networks.onnx_forms(confirmer, [crops], pixels=False)
    form, _ = networks.fastest(networks.onnx_runtime, forms, threads)
    prepare_scan = on_each_level(networks.onnx_runtime, searcher, levels, threads)

    def prepare():
        scan, confirm = prepare_scan(), networks.onnx_runtime(form.model, threads)
        return lambda: (scan(), confirm(form.inputs[0]))

    return prepare


@pytest.mark.parametrize("size", [(320, 180), (1920, 1080), (3840, 2160)], ids=str)
def test_detect(race, frames, threads, size):
    detector = Detector.load("road")
    pictures = _core.nn.resize([as_pixels(frame) for frame in frames[:3]], *size)
    found = race(
        f"Detector.detect, {size[0]} x {size[1]}",
        rotating(lambda picture: detector.detect(picture, threads=threads), pictures),
        {"ONNX Runtime, the networks alone": both_networks(detector, pictures[0], threads)()},
    )
    assert "car" in found.labels


def test_first_call(race, frames):
    prepare = both_networks(Detector.load("road"), frames[0], 1)
    found = race(
        "Detector.load and the first detect, 960 x 540",
        lambda: Detector.load("road").detect(frames[0], threads=1),
        {"ONNX Runtime, the networks alone": lambda: prepare()()},
    )
    assert "car" in found.labels


def test_tracker(race, frames, threads):
    detector = Detector.load("road")
    tracker = Tracker(detector)
    found = race(
        "Tracker.update, 960 x 540 YUV",
        lambda: tracker.update(frames[0], threads=threads),
        {},
        context={"Detector.detect": lambda: detector.detect(frames[0], threads=threads)},
    )
    assert "car" in found.labels


def test_command(race, clip):
    command = [sys.executable, "-m", "huelex", "detect", clip, "--threads", "2"]
    run = functools.partial(subprocess.run, command, capture_output=True, text=True, check=True)
    result = race(
        "huelex detect to JSON Lines, the dash-cam clip, from start-up",
        run,
        {"the clip's own duration": 221 / 25},
        targets={"the clip's own duration": 2},
        note=run().stderr.strip(),
        rounds=2,
    )
    assert len({json.loads(line)["frame"] for line in result.stdout.splitlines()}) == 221


@pytest.fixture(scope="module")
def native(frames, tmp_path_factory):
    """Builds bench/native against the core, and returns a function that runs one of its jobs."""
    folder, build = tmp_path_factory.mktemp("native"), networks.ROOT / "build" / "bench"
    for command in (
        ["cmake", "-S", networks.ROOT / "bench/native", "-B", build, "-G", "Ninja"],
        ["cmake", "--build", build],
    ):
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    export("photo", folder / "lexicon")
    export("road", folder / "detector")
    planes = [huelex.color.to_i420(frame).ravel() for frame in frames]
    np.concatenate(planes).tofile(folder / "frames")
    same = []
    for plane in planes:
        y, u, v = np.split(plane, [960 * 540, 1200 * 540])
        same.append(
            huelex.Frame.from_yuv(
                y.reshape(540, -1), u.reshape(270, -1), v.reshape(270, -1), "bt709"
            )
        )

    def run(job, threads):
        output = subprocess.check_output([build / "timer", folder, job, str(threads)], text=True)
        return map(float, output.split())

    return run, same


@pytest.mark.parametrize("job", ["label", "describe", "detect"])
def test_cpp(race, native, threads, job):
    """Each entry point from C++, beside the same call from Python. Both give one number."""
    run, frames = native
    lexicon, detector, boxes = huelex.load(), Detector.load("road"), [(100, 280, 220, 370)]
    call, number = {
        "label": (functools.partial(lexicon.label, threads=threads), np.sum),
        "describe": (
            functools.partial(lexicon.describe, boxes=boxes, threads=threads),
            lambda regions: lexicon.index(regions[0].term),
        ),
        "detect": (functools.partial(detector.detect, threads=threads), len),
    }[job]
    seconds, answer = run(job, threads)
    race(f"C++ {job}, 960 x 540 YUV", seconds, {}, context={"Python": rotating(call, frames)})
    assert answer == number(call(frames[0]))
