import multiprocessing
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from sklearn.base import clone, is_classifier
from sklearn.model_selection import GridSearchCV

from huelex.recognition import SCNN, CompactNet, VisualHierarchy, load
from huelex.recognition.classifiers._classifier import COLORS
from huelex.recognition.classifiers._inputs import as_crops, resized
from huelex.reference import nn as reference

QUICK = {
    "scnn": SCNN(epochs=25),
    "vh": VisualHierarchy(features=12, iterations=3, epochs=4),
    "compact": CompactNet(epochs=20),
}


@pytest.fixture(params=QUICK)
def blank(request):
    return clone(QUICK[request.param])


@pytest.fixture(scope="module", params=[*QUICK, "8 bits"])
def fitted(request, draw_crops):
    model = QUICK.get(request.param) or clone(QUICK["compact"]).set_params(bits=8)
    return clone(model).fit(*draw_crops(90))


@pytest.mark.parametrize("color", COLORS)
def test_each_representation_learns_and_is_saved(blank, color, lexicon, draw_crops, tmp_path):
    model = blank.set_params(color=color, lexicon=lexicon).fit(*draw_crops(90))
    crops, labels = draw_crops(60, seed=1)
    assert model.score(crops, labels) > 0.85
    model.save(tmp_path / "model.huelex")
    loaded = load(tmp_path / "model.huelex")
    assert_array_equal(loaded.decision_function(crops), model.decision_function(crops))
    assert_array_equal(loaded.predict(crops), model.predict(crops))
    assert loaded.get_params() == model.get_params() | {"lexicon": model.lexicon_}
    assert loaded.lexicon_ == (lexicon if color == "names" else None)


@pytest.mark.parametrize("color", ["hs", "lch"])
def test_hierarchy_takes_hue_maps(color, draw_crops):
    model = clone(QUICK["vh"]).set_params(color=color).fit(*draw_crops(60))
    assert model.score(*draw_crops(30, seed=1)) > 0.85


def test_scores_match_the_reference(fitted, isa, draw_crops):
    crops = resized(as_crops(draw_crops(4, seed=2)[0]), fitted.input_size, 1)
    graph = fitted.network_.graph
    exact = [reference.run_graph(graph, crop)[graph.last] for crop in crops]
    # Thresholds and 8-bit rounding are discontinuous; test_kernels checks them stage by stage.
    smooth = not any(n["scale"] or n["activation"] == "winner_take_most" for n in graph.nodes)
    scores = fitted.decision_function(crops)
    assert_allclose(scores, np.reshape(exact, (4, 3)), atol=1e-4 if smooth else 0.02)


def test_training_repeats_from_a_seed_on_any_number_of_threads(blank, draw_crops):
    crops, labels = draw_crops(45)
    one, two, other = (
        clone(blank).set_params(random_state=seed).fit(crops, labels, threads=threads)
        for seed, threads in [(7, 1), (7, 2), (8, 1)]
    )
    assert_array_equal(one.decision_function(crops), two.decision_function(crops))
    assert (one.decision_function(crops) != other.decision_function(crops)).any()


def test_two_classes_give_one_score(blank, draw_crops):
    crops, names = draw_crops(60)
    labels = np.where(names == "disc", 7, -2)
    model = blank.fit(crops, labels.tolist())
    assert model.classes_.tolist() == [-2, 7]
    assert_array_equal(model.decision_function(crops) > 0, labels == 7)
    assert_array_equal(model.predict(crops), labels)


def test_classes_that_mirror_each_other_are_told_apart(blank, rng):
    y, x = np.mgrid[:32, :32]
    slopes, phases = np.tile([1, -1], 70)[:, None, None], rng.uniform(0, 7, (140, 1, 1))
    stripes = (120 + 80 * np.sin((y + slopes * x) / 3 + phases)).astype(np.uint8)
    model = (SCNN() if blank.kind == "scnn" else blank).fit(stripes[:100], slopes.ravel()[:100])
    assert model.score(stripes[100:], slopes.ravel()[100:]) == 1


def test_many_classes(blank, rng):
    patterns = rng.integers(0, 256, (20, 4, 4, 3), np.uint8).repeat(8, axis=1).repeat(8, axis=2)
    labels = np.arange(100) % 20
    model = blank.set_params(mirror=False, epochs=10 if blank.kind == "vh" else 60).fit(
        patterns[labels], labels
    )
    assert model.decision_function(patterns).shape == (20, 20)
    assert model.score(patterns, np.arange(20)) > 0.85


def test_every_form_of_crops_gives_the_same_scores(fitted, draw_crops, threads):
    crops = draw_crops(40, seed=3, size=fitted.input_size)[0]
    expected = fitted.decision_function(crops, threads=1)
    forms = [
        list(crops),
        iter(crops),
        [Image.fromarray(crop) for crop in crops],
        crops / 255,
        crops.astype(np.uint16) * 257,
        crops.astype(np.int64),
        np.asfortranarray(crops),
        crops[:, ::-1].copy()[:, ::-1],
        np.concatenate([crops, np.full_like(crops[..., :1], 255)], axis=3),
        crops.repeat(2, axis=1).repeat(3, axis=2),
    ]
    for form in forms:
        assert_array_equal(fitted.decision_function(form, threads=threads), expected)
    assert_array_equal(fitted.decision_function(crops[..., ::-1].copy(), layout="bgr"), expected)
    assert_array_equal(fitted.decision_function(crops[5]), expected[5:6])
    assert fitted.decision_function(crops[:0]).shape == fitted.decision_function([]).shape == (0, 3)


def test_grey_flat_and_tiny_crops(fitted, draw_crops):
    grey = draw_crops(3)[0][..., 1]
    expected = fitted.decision_function(grey[..., None].repeat(3, axis=3))
    for form in (grey, list(grey), grey[..., None]):
        assert_array_equal(fitted.decision_function(form), expected)
    size = fitted.input_size
    black, stripes = np.zeros((1, 1, 3), np.uint8), np.arange(3 * size, dtype=np.uint8)
    repeated = np.broadcast_to(stripes.reshape(size, 3), (size, size, 3))
    scores = fitted.decision_function([black, black + 255, repeated, repeated.copy()])
    assert np.isfinite(scores).all()
    assert_array_equal(scores[2], scores[3])


@pytest.mark.parametrize(
    ("crops", "message"),
    [
        (np.zeros((4, 3, 32, 32), np.uint8), "channels-first"),
        (np.zeros((4, 3072), np.uint8), "shape"),
        (np.full((1, 32, 32, 3), 200.0), "255"),
        ([np.zeros((8, 8, 3), np.uint8), np.zeros((0, 8, 3), np.uint8)], "crop 1 has no pixels"),
        ([np.zeros((8, 8, 3), np.uint8), None], "crop 1"),
    ],
)
def test_bad_crops_are_refused(fitted, crops, message):
    with pytest.raises((ValueError, TypeError), match=message):
        fitted.predict(crops)


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["a"] * 4, "at least two classes"),
        (["a", "b"], "4 crops"),
        ([0.5, 1, 0, 1], "whole numbers"),
        (["a", "b", None, "a"], "none missing"),
        (["a", "b", float("nan"), "a"], "none missing"),
        (["1", 1, "2", 2], "all strings"),
    ],
)
def test_bad_labels_are_refused(labels, message, draw_crops):
    with pytest.raises(ValueError, match=message):
        SCNN().fit(draw_crops(4)[0], labels)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (SCNN("cmyk"), "color must be one of"),
        (SCNN(preset="50"), "preset must be one of"),
        (SCNN(preset=((8, 5, 2),)), "do not tile"),
        (SCNN(epochs=0), "epochs"),
        (VisualHierarchy(gamma1=1), "gamma1"),
        (CompactNet(bits=16), "bits"),
        (CompactNet(random_state=-1), "random_state"),
    ],
    ids=repr,
)
def test_bad_settings_are_refused(model, message, draw_crops):
    with pytest.raises(ValueError, match=message):
        model.fit(*draw_crops(6))


def test_blank_crops_and_an_unfitted_model_are_explained():
    blanks = np.zeros((4, 8, 8, 3), np.uint8)
    with pytest.raises(ValueError, match="no edges"):
        VisualHierarchy().fit(blanks, [0, 1, 0, 1])
    with pytest.raises(ValueError, match="not fitted"):
        CompactNet().predict(blanks)


@pytest.mark.parametrize(("preset", "values"), [("49-16", 7311), ("49", 9019), ("16", 2947)])
def test_scnn_presets(preset, values, draw_crops):
    nodes = SCNN(preset=preset, epochs=1).fit(*draw_crops(6)).network_.graph.nodes
    assert sum(node["weights"].size + node["bias"].size for node in nodes) == values


def test_scnn_takes_epochs_of_none_as_its_default(draw_crops):
    crops, labels = draw_crops(6)
    default, explicit = (SCNN(epochs=epochs).fit(crops, labels) for epochs in (None, 160))
    assert_array_equal(default.class_scores(crops), explicit.class_scores(crops))


def test_eight_bits_stay_close_to_float(draw_crops):
    crops, labels = draw_crops(90)
    model = clone(QUICK["compact"]).fit(crops, labels)
    small = model.quantize(crops)
    assert (model.bits, small.bits) == (32, 8)
    assert_allclose(model.predict_proba(crops).sum(axis=1), 1, atol=1e-5)
    assert 0 < np.abs(small.predict_proba(crops) - model.predict_proba(crops)).max() < 0.05


def test_grid_search(blank, draw_crops):
    assert is_classifier(blank)
    crops, labels = draw_crops(48)
    search = GridSearchCV(blank, {"color": ["Gray", "rgb"]}, cv=2, scoring="roc_auc")
    assert search.fit(crops, labels == "disc").best_score_ > 0.9


def test_threads_share_a_model_from_its_first_call(fitted, draw_crops):
    crops = draw_crops(24, seed=4)[0]
    expected = fitted.decision_function(crops)
    fresh, start = pickle.loads(pickle.dumps(fitted)), threading.Barrier(8)

    def score(first):
        start.wait()
        return [fresh.decision_function(crops[first:]) for _ in range(5)]

    with ThreadPoolExecutor(8) as pool:
        for first, results in enumerate(pool.map(score, range(8))):
            assert_array_equal(results, [expected[first:]] * 5)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_gives_the_same_scores(fitted, draw_crops):
    crops = draw_crops(200, seed=5)[0]
    expected = fitted.decision_function(crops, threads=2)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_array_equal(pool.apply_async(fitted.decision_function, [crops]).get(30), expected)
