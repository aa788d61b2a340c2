"""The tracker's kernels against the numba reference, and that against SciPy."""

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from huelex import _core
from huelex.reference import tracking as reference


def total(benefits, chosen):
    pairs = [(row, column) for row, column in enumerate(chosen) if column >= 0]
    assert len({column for _, column in pairs}) == len(pairs)
    assert all(benefits[pair] > 0 for pair in pairs)
    return sum(benefits[pair] for pair in pairs)


def test_the_assignment_is_optimal(rng):
    for trial in range(300):
        shape = rng.integers(0, 40, 2)
        benefits = rng.random(shape, np.float32) if trial % 3 else rng.integers(1, 4, shape)
        # Each row is allowed from a few columns up to all that the core keeps.
        allowed = rng.random(shape).argsort(axis=1) <= rng.integers(_core.tracking.MAX_OFFERS)
        benefits = np.where(allowed, benefits, -1).astype(float)
        best = benefits.clip(0)[linear_sum_assignment(benefits.clip(0), maximize=True)].sum()
        assert total(benefits, reference.assign(benefits)) == pytest.approx(best)
        assert total(benefits, _core.tracking.assign(np.float32(benefits))) == pytest.approx(best)


def test_a_row_keeps_its_best_offers(rng):
    benefits = rng.random((9, 200), np.float32).astype(float)
    assert _core.tracking.assign(np.float32(benefits)) == reference.assign(benefits).tolist()


def test_the_kalman_filter_is_that_of_the_matrices(rng):
    for _ in range(20):
        centers = np.cumsum(rng.normal(0, 9, (60, 2)), axis=0)
        sides = 40 * np.exp(np.cumsum(rng.normal(0, 0.1, (60, 2)), axis=0))
        boxes = np.c_[centers - sides / 2, centers + sides / 2].astype(np.float32).astype(float)
        steps, noises = rng.choice([0, 0.02, 0.04, 0.3], 60), rng.choice([0, 1, 1.5], 60)
        motion, followed = _core.tracking.Motion(boxes[0]), [boxes[0]]
        for box, step, noise in zip(boxes[1:], steps[1:], noises[1:], strict=True):
            motion.predict(step)
            if noise:
                motion.correct(box, noise)
            followed.append(motion.box())
        np.testing.assert_allclose(followed, reference.follow(boxes, steps, noises), atol=0.01)
