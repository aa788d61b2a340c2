import numpy as np
import pytest

from huelex.recognition import Detector
from huelex.recognition.detection import Scene, evaluate_detector
from huelex.recognition.detection._sampling import Sampler, Targets, as_windows
from huelex.recognition.detection._training import CONFIRM
from tests.recognition.detection import toys


def test_a_trained_detector_finds_unseen_objects():
    detector = Detector.train([toys.scene(seed) for seed in range(24)], steps=250, threads=1)
    results = evaluate_detector(detector, [toys.scene(seed) for seed in range(100, 120)])
    assert list(results) == ["ball", "crate"]
    assert min(result.average for result in results.values()) > 0.9


def test_training_repeats_with_a_seed(tmp_path):
    scenes = [toys.scene(seed) for seed in range(3)]
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        Detector.train(scenes, steps=10, random_state=seed, threads=1).save(tmp_path / name)
    a, b, c = ((tmp_path / name).read_bytes() for name in "abc")
    assert a == b != c


def test_unlabelled_classes_and_ignored_regions_teach_nothing():
    car, hidden, empty = [0, 0, 40, 40], [100, 0, 140, 40], [50, 50, 90, 90]
    scenes = [Scene(None, [car], ["car"], labeled=["car"], ignored=[hidden]), Scene(None)]
    sampler = Sampler(scenes, ["car", "sign"], np.full((2, 2), 200, np.float32), 16)
    windows = as_windows(np.array([0, 0, 0, 1]), np.array([car, hidden, empty, car], np.float32))
    targets = sampler.targets(CONFIRM, windows)
    assert targets.scores.tolist() == [[1, 0], [0, 0], [0, 0], [0, 0]]
    assert targets.weights.tolist() == [[1, 0], [0, 0], [1, 0], [1, 1]]
    gradient = targets.gradient(np.ones((4, 10), np.float32))
    assert not gradient[1].any()
    assert not gradient[:3, 5:].any()


def test_the_gradient_is_that_of_the_loss(rng):
    targets = Targets(
        rng.random((6, 2)), rng.random((6, 2)), rng.normal(size=(6, 2, 4)), rng.random((6, 2))
    )

    def loss(outputs):
        logits, misses = (
            outputs[:, ::5],
            abs(outputs.reshape(6, 2, 5)[..., 1:] - targets.deltas),
        )
        entropy = np.logaddexp(0, logits) - targets.scores * logits
        huber = np.where(misses < 0.2, misses**2 / 0.4, misses - 0.1).mean(axis=2)
        return (entropy * targets.weights + huber * targets.box_weights).sum() / 6

    outputs, nudge = rng.normal(size=(6, 10)), 1e-6 * rng.normal(size=(6, 10))
    change = (loss(outputs + nudge) - loss(outputs - nudge)) / 2
    assert np.vdot(targets.gradient(outputs), nudge) == pytest.approx(change, rel=1e-4)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda p: [], "boxes of 1 to"),
        (lambda p: [Scene(p)], "boxes of 1 to"),
        (lambda p: [p], "Scene"),
        (lambda p: [Scene(p, [[0, 0, 9, 9]], [])], "1 boxes"),
        (lambda p: [Scene(p, [[9, 0, 0, 9]], ["a"])], "ends before it starts"),
        (lambda p: [Scene(p, [[0, 0, 9]], ["a"])], r"\(N, 4\)"),
        (lambda p: [Scene(p, [[0, 0, 9, 9]], "a")], "list of strings"),
        (lambda p: [Scene(p, [[500, 0, 520, 9]], ["a"])], "box outside"),
        (lambda p: [Scene(p, [[0, 0, 9, 9]], ["a"], labeled=["b"])], "no background"),
        (lambda p: [Scene(p, [[0.1, 0.1, 0.5, 0.5]], ["a"])], "pixels"),
    ],
)
def test_unusable_scenes_are_explained(pair, make, message):
    with pytest.raises((ValueError, TypeError), match=message):
        Detector.train(make(pair), steps=10)
