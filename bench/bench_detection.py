"""`road` against YOLOX-nano, the cascade's search, `huelex detect`, and the C++ entry points."""

import csv
import functools
import itertools
import json
import subprocess
import sys

import cv2
import numpy as np
import pytest

import huelex
from bench import networks
from bench.conftest import rotating
from bench.yolox import CAR, Yolox
from huelex import _core
from huelex.io import as_pixels
from huelex.recognition import Detector
from huelex.recognition.detection import Tracker
from huelex.recognition.export import export
from huelex.reference.detection import pyramid
from tests.recognition.detection import toys

RUNTIMES = {"ONNX Runtime": networks.onnx_runtime, "OpenVINO": networks.open_vino}


@pytest.fixture(scope="module")
def clip(data_dir):
    return data_dir / "traffic" / "solidWhiteRight.mp4"


@pytest.fixture(scope="module")
def frames(clip):
    return list(itertools.islice(huelex.read_video(clip, threads=1), 60, 140, 10))


@pytest.fixture(scope="module")
def streets(data_dir):
    """Frames of 640 x 360 that `road` was not trained on, by day and night, evenly spaced."""
    folder = data_dir / "road" / "bdd"
    with (folder / "frames.csv").open() as table:
        files = [folder / row["file"] for row in csv.DictReader(table) if row["fold"] == "0"]
    if not files[0].exists():
        pytest.skip("the data has no BDD pictures")
    return [huelex.read_image(file) for file in files[:: len(files) // 32][:32]]


@pytest.fixture(scope="module")
def yolox(data_dir):
    if not (path := data_dir / "peers" / "yolox_nano.onnx").exists():
        pytest.skip("the data has no YOLOX-nano")
    return Yolox(path, 640, 360)


def planes_of(picture):
    """Y, U and V in BT.709."""
    flat = huelex.color.to_i420(picture).ravel()
    height, width = picture.shape[:2]
    y, u, v = np.split(flat, [width * height, width * height * 5 // 4])
    return y.reshape(height, -1), u.reshape(height // 2, -1), v.reshape(height // 2, -1)


def test_road(race, streets, yolox, threads):
    """All of `detect`, with colours and states, against the peer's network alone."""
    detector, inputs = Detector.load("road"), [yolox.encode(street).copy() for street in streets]
    runs = {name: runtime(yolox.model, threads) for name, runtime in RUNTIMES.items()}
    found = [detector.detect(street) for street in streets]
    states = [state for objects in found for state in objects.states if state]
    assert "green" in states
    for run in runs.values():
        theirs = sum(np.sum(yolox.decode(run(x)[0])[2] == CAR) for x in inputs)
        assert sum(objects.labels.count("car") for objects in found) > theirs > 2 * len(streets)

    def whole_job(street):
        return yolox.decode(runs["ONNX Runtime"](yolox.encode(street))[0])

    peers = {f"YOLOX-nano in {name}, network alone": rotating(runs[name], inputs) for name in runs}
    race(
        "road, 640 x 360, with colours and states",
        rotating(lambda street: detector.detect(street, threads=threads), streets),
        peers | {"YOLOX-nano in ONNX Runtime, with resizing and NMS": rotating(whole_job, streets)},
        targets={"YOLOX-nano in ONNX Runtime, network alone": 2},
        note=f"{sum(map(len, found)) / len(found):.1f} objects and "
        f"{len(states) / len(found):.1f} states a frame",
    )


@pytest.mark.parametrize("height", [720, 1080, 2160])
def test_road_on_video(race, streets, yolox, threads, height):
    """Both sides start from I420. The peer resizes the planes before it converts them."""
    detector, width = Detector.load("road"), height * 16 // 9
    run = networks.onnx_runtime(yolox.model, threads)
    videos = [planes_of(cv2.resize(street, (width, height))) for street in streets[:8]]
    frames = [huelex.Frame.from_yuv(*planes, "bt709") for planes in videos]
    assert any("car" in detector.detect(frame).labels for frame in frames)

    def theirs(planes):
        return yolox.decode(run(yolox.encode_i420(*planes))[0])

    assert any(CAR in theirs(planes)[2] for planes in videos)
    race(
        f"road, {width} x {height} YUV",
        rotating(lambda frame: detector.detect(frame, threads=threads), frames),
        {"YOLOX-nano in ONNX Runtime, with resizing and NMS": rotating(theirs, videos)},
    )


def test_first_call(race, streets, yolox):
    found = race(
        "Detector.load and the first detect, 640 x 360",
        lambda: Detector.load("road").detect(streets[0], threads=1),
        {
            "YOLOX-nano in ONNX Runtime": lambda: networks.onnx_runtime(yolox.model, 1)(
                yolox.encode(streets[0])
            )
        },
    )
    assert len(found) > 0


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
    network = toys.wide_search()  # The time does not depend on the weights.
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
    videos = [planes_of(frame.rgb()) for frame in frames]
    np.concatenate([plane for planes in videos for plane in planes], None).tofile(folder / "frames")
    same = [huelex.Frame.from_yuv(*planes, "bt709") for planes in videos]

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
