"""The calls that prepare, score, store and draw things, each small and large. Few have a peer."""

import io
from itertools import islice

import numpy as np
import onnx
import pytest

import huelex
from bench.pictures import first_frames, pictures
from huelex import fitting, media, nn, recognition
from huelex.fitting.joint import Evidence, refine
from huelex.media.annotations import read_scenes
from huelex.media.crops import read_crops
from huelex.media.drawing import draw_detections
from huelex.media.examples import read_examples
from huelex.plots import naming as naming_plots
from huelex.plots.recognition import plot_filters, plot_roc
from huelex.recognition.detection import evaluate_detector
from huelex.recognition.export import export
from recipes import naming_data, paper_fits
from recipes.naming_data import BASIC_TERMS

pytestmark = pytest.mark.usefixtures("data_dir")

LEXICON = huelex.load()


@pytest.fixture(scope="module")
def votes(data_dir):
    return {"chips": naming_data.chart("berlin_kay"), "survey": naming_data.survey()}


@pytest.fixture(scope="module")
def crops(data_dir):
    return read_crops(data_dir / "traffic" / "sample")


@pytest.fixture(scope="module")
def classifier(crops):
    return recognition.SCNN(epochs=30).fit(crops.crops, crops.labels, progress=False)


@pytest.mark.parametrize("source", ["chips", "survey"])
@pytest.mark.parametrize("call", ["fit", "refine", "agreement and calibration_error"])
def test_fitting(race, votes, call, source):
    colors, weights = votes[source]

    def refined():
        evidence = Evidence.of(huelex.rgb_to_lab(colors).astype(np.float64), weights)
        return huelex.Lexicon(BASIC_TERMS, refine(LEXICON.parameters, [evidence], iterations=30))

    def scored():
        fitting.calibration_error(LEXICON, colors, weights)
        return fitting.agreement(LEXICON, colors, weights)

    ours = {"fit": lambda: huelex.fit(colors, weights, BASIC_TERMS), "refine": refined}
    found = race(f"{call}, {len(colors):,} colours", ours.get(call, scored), {}, rounds=1)
    assert (fitting.agreement(found, colors, weights) if call in ours else found) > 0.6


def test_fit_borders(race):
    found = race("fit_borders, 8 terms", paper_fits.fit_boundaries, {}, rounds=1)
    assert found.name((30, 160, 50)) == "green"


@pytest.mark.parametrize("count", [1, 1000])
def test_correct(race, count):
    teal = np.random.default_rng(0).integers((0, 120, 125), (20, 135, 140), (count, 3), np.uint8)
    job = f"fitting.correct, {count:,} colours"
    found = race(job, lambda: fitting.correct(LEXICON, {"green": teal}), {}, rounds=3)
    assert found.shares(teal)["green"] > 0.8


@pytest.mark.parametrize("frames", [2, 60])
@pytest.mark.parametrize("call", ["run", "batch_shares", "describe_video", "find_objects"])
def test_jobs(race, tmp_path, call, frames):
    clip, boxes = first_frames(tmp_path / "clip.mp4", frames), tmp_path / "boxes.txt"
    boxes.write_text("".join(f"{n + 1},1,400,20,120,90,1,-1,-1,-1\n" for n in range(frames)))
    ours = {
        "run": lambda: range(media.run(clip, LEXICON.label, lambda _, x: LEXICON.render(x)).frames),
        "batch_shares": lambda: list(media.batch_shares(clip, LEXICON)),
        "describe_video": lambda: list(media.describe_video(clip, boxes, LEXICON)),
        "find_objects": lambda: list(media.find_objects(clip, LEXICON, boxes=boxes, colors="blue")),
    }[call]
    context = {"read_video alone": lambda: sum(1 for _ in huelex.read_video(clip))}
    rows = race(f"{call}, {frames} frames of 540p", ours, {}, context=context, rounds=3)
    assert len(rows) <= 1 if call == "find_objects" and frames < 9 else len(rows) in (1, frames)


@pytest.mark.parametrize("size", ["VGA", "1080p"])
def test_draw_detections(race, size):
    image = pictures("footage", size)[0]
    found = recognition.Detector.load("road").detect(image)
    context = {"copying the picture": image.copy}
    job = f"draw_detections, {size}"
    drawn = race(job, lambda: draw_detections(image, found), {}, context=context)
    assert (drawn != image).any() == (len(found) > 0)


@pytest.mark.parametrize("count", [2, 30])
def test_evaluate_detector(race, data_dir, count):
    detector = recognition.Detector.load("road")

    def ours():
        scenes = read_scenes(data_dir / "traffic" / "frames_kitti", classes={"car": ["Car"]})
        return evaluate_detector(detector, scenes[1 : count + 1], min_height=25)

    job = f"read_scenes and evaluate_detector, {count} KITTI frames"
    assert race(job, ours, {}, rounds=1)["car"].average > 0.2


@pytest.mark.parametrize("count", [2, 30])
@pytest.mark.parametrize("read", [read_crops, read_examples], ids=lambda read: read.__name__)
def test_reading_folders(race, tmp_path, data_dir, read, count):
    for label in "car", "clutter", "sign":
        (tmp_path / label).mkdir()
        for path in islice(sorted((data_dir / "traffic/sample" / label).rglob("*.*")), count):
            (tmp_path / label / path.name).write_bytes(path.read_bytes())
    found = race(f"{read.__name__}, {3 * count} pictures", lambda: read(tmp_path), {})
    assert set(found.labels if read is read_crops else found.terms) == {"car", "clutter", "sign"}


@pytest.mark.parametrize("copies", [1, 10])
@pytest.mark.parametrize("call", ["evaluate", "cross_validate"])
def test_scoring_a_classifier(race, crops, classifier, call, copies):
    data = np.tile(crops.crops, (copies, 1, 1, 1)), np.tile(crops.labels, copies)
    options = {"progress": False, "folds": 2} if call == "cross_validate" else {}
    job, score = f"{call}, SCNN, {len(data[1])} crops", getattr(recognition, call)
    found = race(job, lambda: score(classifier, *data, **options), {}, rounds=1)
    assert (found.classes[found.scores.argmax(axis=1)] == found.labels).mean() > 0.6


@pytest.mark.parametrize("count", [1, 100])
@pytest.mark.parametrize("name", ["lamps", "signs"])
def test_classify(race, name, count):
    model, image = recognition.load(name), pictures("footage")[0]
    boxes = [(15 * k, 9 * k, 15 * k + 40, 9 * k + 40) for k in range(count)]
    found = race(f"classify, `{name}`, {count} boxes", lambda: model.classify(image, boxes), {})
    assert found[-1] == model.classify(image, boxes[-1:])[0]


@pytest.mark.parametrize("name", ["lamps", "road"])
@pytest.mark.parametrize("suffix", ["huelex", "onnx"])
def test_export(race, tmp_path, name, suffix):
    path = tmp_path / f"model.{suffix}"
    race(f"export, `{name}` to .{suffix}", lambda: export(name, path, True), {}, rounds=3)
    assert onnx.load(path).graph.node if suffix == "onnx" else nn.read_archive(path)


@pytest.mark.parametrize("width", [8, 128])
@pytest.mark.parametrize(
    "call",
    ["from_torch", "quantize and round_weights", "write_archive and read_archive", "to_onnx"],
)
def test_networks(race, tmp_path, call, width):
    import torch

    layers = [(torch.nn.Conv2d(n, width, 3, 2), torch.nn.ReLU()) for n in (3, width, width)]
    module, images = torch.nn.Sequential(*sum(layers, ())), pictures("photographs", "64 x 64")
    network, path = nn.from_torch(module, (64, 64)), tmp_path / "network.huelex"

    def stored():
        nn.write_archive(path, {"network": network}, True)
        return nn.read_archive(path)["network"]

    ours = {
        "from_torch": lambda: nn.from_torch(module, (64, 64)),
        "quantize": lambda: nn.round_weights(nn.quantize(network, images)),
        "write_archive": stored,
        "to_onnx": lambda: nn.to_onnx(network),
    }[call.split()[0]]
    found = race(f"{call}, three layers of {width} channels", ours, {}, rounds=3)
    if call == "to_onnx":
        assert sum(node.op_type == "Conv" for node in found.graph.node) >= 3
    else:
        (own,), (expected,) = (each.run(images[0]).values() for each in (found, network))
        assert np.abs(own - expected).max() < 0.1 * expected.max()


@pytest.mark.parametrize(
    "name",
    ["plot_ellipsoids", "plot_above", "plot_chart", "plot_memberships", "plot_roc", "plot_filters"],
)
def test_plots(race, crops, classifier, name):
    evaluation = recognition.evaluate(classifier, crops.crops, crops.labels)
    plots = {
        "plot_roc": lambda: plot_roc(evaluation),
        "plot_filters": lambda: plot_filters(classifier),
    }

    def ours():
        figure = plots[name]() if name in plots else getattr(naming_plots, name)(LEXICON)
        figure.savefig(file := io.BytesIO(), format="png")
        return file.getvalue()

    assert len(race(f"{name}, to PNG", ours, {}, rounds=1)) > 3000
