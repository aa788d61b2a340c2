import numpy as np
import pytest

import huelex
from huelex.color import SPACES

NEUTRALS = ["black", "grey", "white"]


def flat(color):
    return np.full((8, 8, 3), color, np.uint8)


def changed_terms(lexicon, image):
    rows = (lexicon.adapt(image).parameters != lexicon.parameters).any(axis=1)
    return [term for term, changed in zip(lexicon.terms, rows, strict=True) if changed]


@pytest.mark.parametrize(
    ("name", "terms"),
    [("photo", NEUTRALS), ("extended", NEUTRALS), ("russian", ["черный", "серый", "белый"])],
)
def test_only_the_achromatic_terms_move(name, terms):
    assert changed_terms(huelex.load(name), flat((150, 128, 110))) == terms


@pytest.mark.parametrize("direction", [(1, 0, -1), (-1, 0, 1), (0, 1, 0), (1, 0, 0)])
def test_grey_reaches_further_towards_the_cast_only(direction):
    photo, steps = huelex.load(), np.arange(60)[:, None] * direction
    towards, away = (120 + steps).astype(np.uint8), (120 - steps).astype(np.uint8)
    edge = photo.mask(towards, "grey").sum()
    adapted = photo.adapt(flat(towards[edge]))
    assert adapted.mask(towards, "grey").sum() > edge
    assert abs(adapted.mask(away, "grey").sum() - photo.mask(away, "grey").sum()) <= 2


@pytest.mark.parametrize("space", SPACES)
def test_a_neutral_or_blank_picture_changes_nothing(space):
    colors = np.array([[0, 0, 0], [128, 128, 128], [200, 30, 30]], np.uint8)
    lexicon = huelex.fit(colors, np.eye(3), ["a", "b", "c"], space=space)
    assert changed_terms(lexicon, flat(90)) == []
    assert changed_terms(lexicon, np.zeros((4, 4, 4), np.uint8)) == []
    assert changed_terms(lexicon, flat((140, 128, 120))) == ["a", "b"]


def test_a_picture_of_one_strong_colour_keeps_its_name():
    photo = huelex.load()
    for term, color in zip(photo.terms, photo.colors, strict=True):
        assert photo.adapt(flat(color)).name(color) == term
