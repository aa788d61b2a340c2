import numpy as np
import pytest
from skimage import data

import huelex
from huelex.reference import scene
from tests.lexicons import fresh, random_lexicon
from tests.naming.scenes import CLEAR, shaded


def assert_votes(region, votes, lexicon):
    order = np.argsort(-votes)
    assert region.term == lexicon.terms[order[0]]
    assert region.confidence == pytest.approx(votes[order[0]], abs=2e-3)
    assert votes[lexicon.index(region.runner_up)] == pytest.approx(votes[order[1]], abs=2e-3)
    assert sum(region.shares.values()) == pytest.approx(1)


def test_votes_match_the_reference(isa, threads, rng):
    image = data.astronaut()[:401, :333]
    corners = rng.integers(0, 200, (30, 2))
    boxes = [*np.hstack([corners, corners + rng.integers(1, 130, (30, 2))]), (0, 0, 333, 401)]
    masks = [rng.random(image.shape[:2]) < share for share in (1e-4, 0.003, 0.5, 1)]
    for lexicon in fresh(), random_lexicon(40, "luv"):
        model = lexicon.parameters, lexicon.space
        for region, box in zip(lexicon.describe(image, boxes, threads=threads), boxes, strict=True):
            assert_votes(region, scene.box_votes(image, box, *model), lexicon)
        regions = lexicon.describe(image, masks=masks, threads=threads)
        for region, mask in zip(regions, masks, strict=True):
            assert_votes(region, scene.mask_votes(image, mask, *model), lexicon)
            assert region.shares == pytest.approx(lexicon.shares(image, mask), abs=0.03)


def car(color, ground):
    """A glossy body with a dark window and a shadow; its box is (60, 50, 260, 200)."""
    image = np.full((250, 320, 3), ground, np.uint8)
    image[65:185, 80:240] = shaded(color)
    image[72:105, 105:215] = 35, 40, 45
    image[172:192, 75:245] = 20
    return image


@pytest.mark.parametrize("term", CLEAR)
@pytest.mark.parametrize("ground", [(105, 105, 105), (70, 130, 50)])
def test_windows_shadows_and_background_do_not_outvote_a_car(term, ground):
    lexicon, image = huelex.load(), car(CLEAR[term], ground)
    mask = (image != ground).any(axis=2)
    assert lexicon.describe(image, [(60, 50, 260, 200)])[0].term == term
    assert lexicon.describe(image, masks=mask)[0].term == term
    assert lexicon.describe(image[65:185, 80:240], [(0, 0, 160, 120)])[0].term == term


def test_a_badge_does_not_outvote_a_surface_that_fills_the_surroundings():
    image = np.full((200, 200, 3), CLEAR["grey"], np.uint8)
    image[90:110, 90:110] = CLEAR["red"]
    assert huelex.load().describe(image, (50, 50, 150, 150))[0].term == "grey"


def test_without_boxes_the_subject_is_described():
    assert [region.term for region in huelex.load().describe(car(CLEAR["blue"], 250))] == ["blue"]


def test_boxes_are_clipped_and_exclude_their_far_edge():
    lexicon, image = huelex.load(), np.full((20, 30, 3), CLEAR["blue"], np.uint8)
    image[:10, :10] = CLEAR["red"]
    boxes = [(-50, -np.inf, 10, 10), (0.2, 0.3, 10.4, 9.6), (9, 9, 10, 10), (10, 0, 1e30, 99)]
    regions = lexicon.describe(image, boxes=boxes)
    assert [region.term for region in regions] == ["red", "red", "red", "blue"]
    assert all(region.shares[region.term] == 1 for region in regions)
    assert all(region.confidence > 0.9 for region in regions)


def test_empty_regions_have_no_term():
    lexicon, image = huelex.load(), np.zeros((20, 30, 4), np.uint8)
    nothing = huelex.Region(None, 0, None, dict.fromkeys(lexicon.terms, 0))
    boxes = [(5, 5, 5, 9), (40, 0, 50, 9), (9, 9, 2, 2)]
    assert lexicon.describe(image[..., :3], boxes) == [nothing] * 3
    assert lexicon.describe(image, [(0, 0, 9, 9)]) == [nothing]
    assert lexicon.describe(image[..., :3], masks=[np.zeros((20, 30))]) == [nothing]
    assert lexicon.describe(image[:0]) == [nothing]
    assert lexicon.describe(image, []) == lexicon.describe(image, masks=[]) == []


def test_frames_and_other_types(rng):
    lexicon = huelex.load()
    frame = huelex.Frame.from_nv12(rng.integers(60, 200, (90, 80), np.uint8))
    boxes = [(3, 5, 41, 33), (0, 0, 80, 60)]
    expected = lexicon.describe(frame.rgb(), boxes)
    assert lexicon.describe(frame, boxes) == expected
    assert lexicon.describe(frame.rgb()[..., ::-1] / 255, boxes, layout="bgr") == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"boxes": np.ones((2, 6))}, r"boxes\[:, :4\]"),
        ({"boxes": [(0, 0, np.nan, 5)]}, "NaN"),
        ({"boxes": [(0.1, 0.2, 0.6, 0.9)]}, "in pixels"),
        ({"masks": [np.ones((3, 3))]}, r"shape \(3, 3\)"),
        ({"boxes": [], "masks": []}, "not both"),
    ],
)
def test_bad_regions(arguments, message):
    with pytest.raises(ValueError, match=message):
        huelex.load().describe(np.zeros((20, 30, 3), np.uint8), **arguments)
