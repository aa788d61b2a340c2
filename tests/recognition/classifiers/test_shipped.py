import csv
import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import huelex
from huelex import nn
from huelex.recognition import (
    CompactNet,
    Prediction,
    cross_validate,
    evaluate,
    load,
    shipped_classifiers,
)
from huelex.recognition.classifiers import classifier_file
from huelex.recognition.export import export
from tests.recognition.road_things import light, sign, street

STATES = ["red", "yellow", "green", "off"]
MEANINGS = ["speed limit 30", "speed limit 80", "no entry", "give way", "keep right", "keep left"]


@pytest.fixture(scope="module")
def lamps():
    return load("lamps")


@pytest.fixture(scope="module")
def signs():
    return load("signs")


def test_the_classes_keep_their_own_order(lamps, signs):
    assert lamps.classes_.tolist() == STATES
    assert len(set(signs.classes_)) == 43
    assert signs.classes_[[0, 14, 38]].tolist() == ["speed limit 20", "stop", "keep right"]


@pytest.mark.parametrize("height", [10, 24, 120])
def test_drawn_lights(lamps, height):
    assert lamps.predict([light(state, height) for state in STATES]).tolist() == STATES


@pytest.mark.parametrize(("side", "gain"), [(24, 1), (48, 0.15), (200, 1)])
def test_drawn_signs(signs, side, gain):
    crops = [(sign(meaning, side) * gain).astype(np.uint8) for meaning in MEANINGS]
    assert signs.predict(crops).tolist() == MEANINGS


def test_another_sign_is_none_of_the_classes(signs):
    for crop in sign("Elm St"), sign("speed limit 40"), np.zeros((9, 9, 3), np.uint8):
        [found] = signs.classify(crop)
        assert found.label is found.runner_up is None
        assert found.confidence < 0.5
        assert signs.predict(crop)[0] in signs.classes_
        assert signs.predict_proba(crop).sum() == pytest.approx(1)


def test_boxes(lamps, signs):
    picture, (red, green, disc) = street()
    found = lamps.classify(picture, [red, (300, 0, 320, 50), green, (5, 5, 5, 40)])
    assert [each.label for each in found] == ["red", None, "green", None]
    assert found[1] == Prediction(None, None, None, {})
    assert found[0].confidence == found[0].scores["red"] > 0.8
    assert sum(found[0].scores.values()) == pytest.approx(1, abs=1e-4)
    assert lamps.classify(picture[..., ::-1], red, layout="bgr") == found[:1]
    assert lamps.classify(picture, []) == []
    # With its margin, the box is the drawn sign's whole picture.
    assert signs.classify(picture, disc) == signs.classify(picture[20:80, 120:180])
    assert signs.classify(picture, (-1e9, -5, 1e9, 500)) == signs.classify(
        picture, (0, 0, 200, 120)
    )
    with pytest.raises(ValueError, match="fractions"):
        lamps.classify(picture, [(0.1, 0.1, 0.2, 0.5)])


def test_a_fitted_classifier_takes_boxes_as_they_are(draw_crops):
    crops, labels = draw_crops(30)
    model = CompactNet(epochs=2, widths=[8, 8]).fit(
        crops, np.unique(labels, return_inverse=True)[1]
    )
    found = model.classify(np.hstack(crops[:3]), [(x, 0, x + 32, 32) for x in (0, 32, 64)])
    assert [each.label for each in found] == model.predict(crops[:3]).tolist()
    assert_allclose(
        [each.confidence for each in found], model.predict_proba(crops[:3]).max(1), 0.02
    )


@pytest.mark.parametrize("name", shipped_classifiers())
def test_a_copy_is_the_same(name, tmp_path):
    model, crops = load(name.upper()), [light("red"), sign("no entry")]
    model.save(tmp_path / "saved.huelex")
    export(name, tmp_path / "exported.huelex")
    for path in tmp_path.iterdir():
        assert path.read_bytes() == classifier_file(name).read_bytes()
    copy = pickle.loads(pickle.dumps(model))
    assert_array_equal(copy.class_scores(crops), model.class_scores(crops))


@pytest.mark.parametrize("name", shipped_classifiers())
def test_onnx_gives_the_same_probabilities(name, tmp_path):
    runtime = pytest.importorskip("onnxruntime")
    export(name, tmp_path / "m.onnx")
    crops = np.array([light(s) for s in STATES] if name == "lamps" else list(map(sign, MEANINGS)))
    [scores] = runtime.InferenceSession(tmp_path / "m.onnx").run(None, {"image": crops})
    assert_allclose(np.exp(scores), np.exp(load(name).class_scores(crops)), atol=0.03)


def test_the_files_are_small_int8_and_tell_the_detector_how_to_read():
    files = [classifier_file(name) for name in shipped_classifiers()]
    assert sum(file.stat().st_size for file in files) < 600_000
    for file in files:
        entries, model = nn.read_archive(file), load(file)
        filters = [n["weights"] for n in model.network_.graph.nodes if n.op == "convolution"]
        assert all(weights.dtype == np.int8 for weights in filters if len(weights) > 1)
        assert list(entries["reading"]) == [model.context, model.min_height, model.min_probability]
        assert file.with_suffix(".md").exists()


def test_names_files_and_refusals(lamps, signs, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    signs.save("lamps")
    assert (len(load("lamps").classes_), len(load(Path("lamps")).classes_)) == (4, 43)
    with pytest.raises(FileNotFoundError, match=r"lights.*lamps, signs"):
        load("lights")
    with pytest.raises(ValueError, match="cannot be fitted"):
        lamps.fit([light("red"), light("off")], ["red", "off"])
    with pytest.raises(ValueError, match="cannot be fitted"):
        cross_validate(lamps, [light("red"), light("off")] * 2, ["red", "off"] * 2, folds=2)


def test_close_lamps_that_training_left_out(lamps, data_dir):
    with np.load(data_dir / "traffic/traffic_lights.npz") as data:
        crops, labels = (data[key][data["fold"] == 0] for key in ("images", "label"))
    result = evaluate(lamps, crops, lamps.classes_[labels])
    assert result.accuracy >= 0.99
    assert "green" not in result.predictions[labels == 0]


def test_boxes_in_real_frames(signs, data_dir):
    """Training saw most of these signs, so this checks the way from a box, and is no score."""
    folder = data_dir / "traffic/frames_gtsdb"
    with (folder / "boxes.csv").open() as boxes:
        rows = list(csv.DictReader(boxes))
    right = []
    for row in rows:
        box = [float(row[corner]) for corner in ("x0", "y0", "x1", "y1")]
        [found] = signs.classify(huelex.read_image(folder / row["file"]), box)
        right.append(found.label == signs.classes_[int(row["class_id"])])
    assert np.mean(right) >= 0.95
