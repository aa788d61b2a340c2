import numpy as np
from numpy.testing import assert_allclose

from huelex.nn import FitContext
from huelex.recognition.classifiers._sparse_coding import learn_features, sample_patches


def shifted(feature, dy, dx):
    """Moved within its patch; what leaves is cut off."""
    return np.pad(feature, ((3, 3), (3, 3), (0, 0)))[3 - dy : 7 - dy, 3 - dx : 7 - dx]


def test_two_features_are_found_among_their_shifted_copies(rng):
    planted = np.zeros((2, 4, 4, 2), np.float32)
    planted[0, 1:3, 1, 0] = planted[1, 1, 1:3, 1] = 0.5**0.5
    shifts = rng.integers(-1, 2, (200, 2))
    patches = np.array([shifted(planted[i % 2], *shift) for i, shift in enumerate(shifts)])
    learned = np.moveaxis(learn_features(patches, 4, 0.1, 100, FitContext(rng)), 3, 0)
    assert learned.min() >= 0
    assert_allclose(np.linalg.norm(learned.reshape(4, -1), axis=1), 1, atol=1e-5)
    moves = [(dy, dx) for dy in range(-3, 4) for dx in range(-3, 4)]
    for feature in planted:
        assert max(np.vdot(feature, shifted(w, *move)) for w in learned for move in moves) > 0.95


def test_faint_patches_are_left_out(rng):
    maps = np.full((3, 8, 8, 4), 0.01, np.float32)
    maps[1, 0, 0, 2] = 0.7
    assert_allclose(sample_patches(maps, 10, rng), [maps[1, :4, :4]])
