import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.metrics import roc_auc_score

from huelex.recognition import (
    SCNN,
    CompactNet,
    Evaluation,
    VisualHierarchy,
    cross_validate,
    evaluate,
)
from huelex.recognition.classifiers._roc import mean_roc, roc_curve
from huelex.recognition.classifiers._validation import stratified_folds


def test_roc_area_matches_scikit_learn_with_ties(rng):
    positive = rng.random(500) < 0.2
    scores = np.round(rng.normal(positive, 1), 1)
    assert roc_curve(scores, positive).area == pytest.approx(roc_auc_score(positive, scores))


@pytest.mark.parametrize(
    ("scores", "rate"),
    [
        ([5, 6, 7, 8, 1, 2, 3, 4], 0),
        ([4, 6, 7, 8, 1, 2, 3, 5], 0.25),
        ([1, 1, 1, 1, 1, 1, 1, 1], 0.5),
        ([1, 2, 3, 4, 5, 6, 7, 8], 1),
    ],
)
def test_equal_error_rate(scores, rate):
    curve = roc_curve(np.array(scores, float), np.arange(8) < 4)
    assert curve.equal_error_rate == mean_roc([curve, curve]).equal_error_rate == rate


def test_the_mean_curve_averages_true_positive_rates():
    positive = np.arange(4) < 2
    perfect, chance = roc_curve(1.0 * positive, positive), roc_curve(np.ones(4), positive)
    mean = mean_roc([perfect, chance])
    assert mean.area == pytest.approx(0.75)
    assert mean.equal_error_rate == pytest.approx(1 / 3)


def test_each_fold_has_its_own_threshold():
    labels, folds = np.array([0, 1, 0, 1]), np.array([0, 0, 1, 1])
    scores = np.float32([[1, 0], [0, 1], [11, 10], [10, 11]])
    assert Evaluation(np.arange(2), labels, scores, folds).equal_error_rates == {0: 0, 1: 0}


def test_folds_are_stratified_and_keep_groups_whole(rng):
    groups = np.unique(rng.integers(0, 120, 2000), return_inverse=True)[1]
    labels = np.where(rng.random(2000) < 0.1, 0, rng.choice(3, 120, p=[0.6, 0.25, 0.15])[groups])
    folds = stratified_folds(labels, groups, 5)
    assert len(set(zip(groups, folds, strict=True))) == groups.max() + 1
    for label in range(3):
        shares = np.bincount(folds[labels == label]) / np.sum(labels == label)
        assert np.abs(shares - 0.2).max() < 0.04


def test_a_fold_is_scored_by_a_model_that_saw_none_of_it(draw_crops):
    crops, labels = draw_crops(45)
    folds = np.arange(45) // 15
    model = VisualHierarchy(features=8, iterations=2, epochs=3)
    result = cross_validate(model, list(crops), labels, folds=folds)
    assert not hasattr(model, "classes_")
    model.fit(crops[:30], labels[:30])
    assert_array_equal(result.scores[30:], model.decision_function(crops[30:]))


def test_groups_stop_near_duplicates_from_flattering(rng):
    scenes = rng.integers(0, 256, (60, 5, 5, 3), np.uint8)
    groups = np.arange(240) // 4
    model = SCNN(epochs=40, mirror=False)
    leaky, sound = (cross_validate(model, scenes[groups], groups % 2, g, 3) for g in (None, groups))
    assert leaky.equal_error_rates[1] < 0.15
    assert sound.equal_error_rates[1] > 0.3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"folds": 5}, r"class 'bar' has 4 crop\(s\), too few for 5 folds"),
        ({"folds": 3, "groups": np.arange(12) // 6}, r"in 2 group\(s\)"),
        ({"folds": np.arange(12) % 3}, "class 'bar' is all in one fold"),
        ({"folds": np.arange(12) % 2, "groups": np.arange(12) // 2}, "split a group"),
        ({"folds": 1}, "folds must be"),
        ({"folds": [0, 1]}, "12 crops"),
    ],
)
def test_unusable_folds_are_explained(options, message, draw_crops):
    with pytest.raises(ValueError, match=message):
        cross_validate(SCNN(), *draw_crops(12), **options)


def test_evaluate_a_fitted_model(draw_crops):
    crops, labels = draw_crops(60)
    numbers = np.unique(labels, return_inverse=True)[1]
    model = SCNN(epochs=25).fit(crops, numbers)
    result = evaluate(model, crops[numbers > 0], numbers[numbers > 0].astype(str))
    assert result.equal_error_rates == {1: 0, 2: 0}
    assert str(result).splitlines()[1].split() == ["0", "0", "-", "-"]
    with pytest.raises(ValueError, match="knows no class 'bar'"):
        evaluate(model, crops, labels)


def test_compact_net_beats_the_best_baselines_on_road_crops(data_dir):
    files = [np.load(data_dir / f"traffic/traffic_{name}.npz") for name in ("objects", "clutter")]
    crops, labels, folds = (
        np.concatenate([file[key] for file in files]) for key in ("images", "label", "fold")
    )
    # A tenth of the default epochs, for time. The baselines are means over the same five folds.
    rates = cross_validate(
        CompactNet(epochs=6), crops, labels, folds=folds, progress=False
    ).equal_error_rates
    assert rates[1] < 0.038  # cars: HOG and an HSV histogram, with a linear SVM
    assert rates[2] < 0.046  # signs: a four-layer RGB network
