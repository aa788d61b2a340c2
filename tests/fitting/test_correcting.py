import numpy as np
import pytest

import huelex
from huelex.fitting import correct
from huelex.naming import rgb_grid


def shaded(color, rng):
    return (rng.uniform(0.75, 1.05, (500, 1)) * color).round().astype(np.uint8)


@pytest.mark.parametrize(("term", "color"), [("orange", (230, 50, 25)), ("blue", (85, 50, 150))])
def test_a_term_gains_its_examples_and_keeps_its_own_colours(term, color, rng):
    photo, examples, grid = huelex.load(), shaded(color, rng), rgb_grid(17)
    corrected = correct(photo, {term: examples})
    assert photo.mask(examples, term).mean() < 0.2
    assert corrected.mask(examples, term).mean() > 0.8
    assert corrected.mask(grid[photo.mask(grid, term)], term).mean() > 0.85
    assert (corrected.label(grid) != photo.label(grid)).mean() < 0.06
    np.testing.assert_array_equal(corrected.colors, photo.colors)


def test_an_old_and_a_new_term_together(rng):
    examples = {"orange": shaded((230, 50, 25), rng), "teal": shaded((0, 128, 128), rng)}
    corrected = correct(huelex.load(), examples)
    assert all(corrected.mask(rgb, term).mean() > 0.8 for term, rgb in examples.items())
