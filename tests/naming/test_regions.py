from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from skimage import data

import huelex
from huelex.reference import regions
from tests.lexicons import fresh, random_lexicon
from tests.naming.scenes import CLEAR, shaded
from tests.naming.shipped import DESCRIBE_FILE, describe_model

NAVY, WHITE, RED = (20, 35, 110), (245, 245, 245), CLEAR["red"]


def assert_like_the_reference(found, answers, lexicon):
    """An int8 level can round the other way, so a few regions may differ a little."""
    estimates = [estimate for estimate, _ in answers]
    errors = np.abs(np.subtract([r.color for r in found], [e.colors[0] for e in estimates]))
    assert errors.max() <= 2
    same = np.flatnonzero(errors.max(axis=1) == 0)
    assert len(same) >= 0.7 * len(found)
    for region, (estimate, confidence) in ((found[i], answers[i]) for i in same):
        chances = regions.probabilities(estimate, lexicon.parameters, lexicon.space)
        assert region.term == lexicon.terms[chances.argmax()] == lexicon.name(region.color)
        assert region.confidence == pytest.approx(confidence, abs=0.01)
        assert chances[lexicon.index(region.runner_up)] == pytest.approx(np.sort(chances)[-2])
        palette = regions.palette(estimate, lexicon.parameters, lexicon.space)
        expected = {lexicon.terms[label]: share for label, share in palette}
        assert dict(region.palette) == pytest.approx(expected, abs=0.02)
        assert sum(region.shares.values()) == pytest.approx(1)


def test_regions_match_the_reference(isa, rng):
    image = data.astronaut()[:401, :333]
    corners = rng.integers(0, 200, (12, 2))
    boxes = [*np.hstack([corners, corners + rng.integers(1, 130, (12, 2))]), (0, 0, 333, 401)]
    masks = [rng.random(image.shape[:2]) < share for share in (1e-4, 0.003, 0.5, 1)]
    model = describe_model()
    masked = [regions.estimate(model, image, *regions.sample_mask(image, mask)) for mask in masks]
    for lexicon in fresh(), random_lexicon(40, "luv"):
        found = lexicon.describe(image, boxes) + lexicon.describe(image, masks=masks)
        ellipsoids = lexicon.parameters, lexicon.space
        boxed = [regions.estimate_box(model, image, box, *ellipsoids) for box in boxes]
        once = [(each, regions.probabilities(each, *ellipsoids).max()) for each in masked]
        assert_like_the_reference(found, boxed + once, lexicon)
        for region, mask in zip(found[len(boxes) :], masks, strict=True):
            assert region.shares == pytest.approx(lexicon.shares(image, mask), abs=0.03)


def test_a_region_depends_on_neither_its_batch_nor_threads(threads, rng):
    lexicon, image = huelex.load(), data.coffee()
    corners = rng.integers(0, 300, (60, 2))
    boxes = np.hstack([corners, corners + rng.integers(1, 200, (60, 2))])
    alone = [lexicon.describe(image, box, threads=1)[0] for box in boxes]
    with ThreadPoolExecutor(3) as pool:
        batches = pool.map(lambda _: lexicon.describe(image, boxes, threads=threads), range(6))
    assert all(batch == alone for batch in batches)


def test_a_generator_of_masks_may_reuse_its_array():
    lexicon, image = huelex.load(), data.coffee()

    def bands():
        mask = np.empty(image.shape[:2], bool)
        for top in range(0, 400, 50):
            mask[:] = False
            mask[top : top + 50] = True
            yield mask

    copies = [mask.copy() for mask in bands()]
    assert lexicon.describe(image, masks=bands()) == lexicon.describe(image, masks=copies)


def test_the_weights_are_small():
    assert DESCRIBE_FILE.stat().st_size < 300_000


def taught():
    team = np.full((9, 9, 3), (0, 128, 128), np.uint8)
    return huelex.load().teach("team", [team])


@pytest.mark.parametrize("name", ["photo", "screen", "extended", "russian", "korean", "taught"])
def test_a_flat_colour_keeps_its_value_and_name(name, rng):
    lexicon = taught() if name == "taught" else huelex.load(name)
    colors = [(0, 128, 128), (0, 0, 0), (255, 255, 255), *rng.integers(0, 256, (150, 3)).tolist()]
    image, mask = data.coffee(), np.zeros((400, 600), bool)
    mask[100:150, 200:230] = True
    for color in map(tuple, colors):
        image[mask] = color
        found = lexicon.describe(image, [(200, 100, 230, 150), (205, 105, 206, 106)])
        found += lexicon.describe(image, masks=mask) + lexicon.describe(image[100:150, 200:230])
        term = lexicon.name(color)
        assert all((r.color, r.term, r.palette) == (color, term, [(term, 1)]) for r in found)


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


def test_brake_lights_do_not_make_a_black_car_red():
    image = car(CLEAR["black"], (105, 105, 105))
    image[115:140, 82:118] = image[115:140, 202:238] = 255, 30, 25
    assert huelex.load().describe(image, (70, 60, 250, 195))[0].term == "black"


def test_a_badge_does_not_outvote_a_surface_that_fills_the_surroundings():
    image = np.full((200, 200, 3), CLEAR["grey"], np.uint8)
    image[90:110, 90:110] = CLEAR["red"]
    assert huelex.load().describe(image, (50, 50, 150, 150))[0].term == "grey"


def test_without_boxes_the_subject_is_described():
    assert [region.term for region in huelex.load().describe(car(CLEAR["blue"], 250))] == ["blue"]


@pytest.mark.parametrize("term", sorted(set(CLEAR) - {"white"}))
def test_a_small_subject_on_white_or_on_nothing(term, rng):
    image = rng.integers(250, 256, (900, 1200, 4), np.uint8)
    image[600:640, 200:230, :3] = shaded(CLEAR[term], 40, 30)
    assert huelex.load().describe(image[..., :3])[0].term == term
    image[..., 3] = 0
    image[600:640, 200:230, 3] = 255
    assert huelex.load().describe(image)[0].term == term


def test_a_thin_mask_is_not_missed():
    image, wire = np.full((2000, 2000, 3), RED, np.uint8), np.eye(2000, k=7, dtype=bool)
    image[wire] = CLEAR["green"]
    assert huelex.load().describe(image, masks=wire)[0].color == CLEAR["green"]


@pytest.mark.parametrize("period", [20, 60])
@pytest.mark.parametrize("upright", [False, True])
@pytest.mark.parametrize(
    "stripes",
    [{NAVY: 7, WHITE: 3}, {WHITE: 7, RED: 3}, {RED: 6, NAVY: 4}, {RED: 5, WHITE: 3, NAVY: 2}],
)
def test_the_palette_of_stripes(stripes, period, upright):
    lexicon, image = huelex.load(), np.full((300, 300, 3), (120, 130, 110), np.uint8)
    tenths = np.repeat(list(stripes), list(stripes.values()), axis=0)
    image[30:270, 30:270] = tenths[np.arange(240) * 10 // period % 10, None]
    [region] = lexicon.describe(image.swapaxes(0, upright), (30, 30, 270, 270))
    expected = {lexicon.name(color): part / 10 for color, part in stripes.items()}
    assert dict(region.palette) == pytest.approx(expected, abs=0.1)
    shares = [share for _, share in region.palette]
    assert region.palette[0][0] == region.term
    assert shares == sorted(shares, reverse=True)


def test_terms_narrow_the_choice_but_leave_the_colour():
    lexicon, image, box = huelex.load(), data.astronaut(), (20, 220, 360, 512)
    [free], [team] = (lexicon.describe(image, box, terms=t) for t in (None, ["Red", "blue"]))
    assert (free.term, team.term, team.runner_up) == ("orange", "red", "blue")
    assert (team.color, list(team.shares)) == (free.color, ["blue", "red"])
    [only] = lexicon.describe(image, box, terms="green")
    assert (only.term, only.confidence, only.runner_up) == ("green", 1, None)


def test_a_known_light_is_undone_first():
    lexicon, card = huelex.load(), np.full((40, 40, 3), (170, 125, 80), np.uint8)
    light = huelex.Light.from_grey(card, (0, 0, 40, 40))
    assert lexicon.describe(card, light=light)[0].term == "grey" != lexicon.describe(card)[0].term
    image, box = data.astronaut(), (20, 220, 360, 512)
    assert lexicon.describe(image, box, light=light) == lexicon.describe(light.correct(image), box)


def test_boxes_are_clipped_and_exclude_their_far_edge():
    lexicon, image = huelex.load(), np.full((20, 30, 3), CLEAR["blue"], np.uint8)
    image[:10, :10] = CLEAR["red"]
    boxes = [(-50, -np.inf, 10, 10), (0.2, 0.3, 10.4, 9.6), (9, 9, 10, 10), (10, 0, 1e30, 99)]
    found = lexicon.describe(image, boxes=boxes)
    assert [region.term for region in found] == ["red", "red", "red", "blue"]
    assert all(region.shares[region.term] == 1 for region in found)
    assert all(region.confidence > 0.9 for region in found)


def test_empty_regions_have_no_term():
    lexicon, image = huelex.load(), np.zeros((20, 30, 4), np.uint8)
    nothing = huelex.Region(None, 0, None, dict.fromkeys(lexicon.terms, 0), None, [])
    boxes = [(5, 5, 5, 9), (40, 0, 50, 9), (9, 9, 2, 2)]
    assert lexicon.describe(image[..., :3], boxes) == [nothing] * 3
    assert lexicon.describe(image, [(0, 0, 9, 9)]) == lexicon.describe(image) == [nothing]
    assert lexicon.describe(image, masks=[np.ones((20, 30))]) == [nothing]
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
        ({"terms": []}, "at least one"),
        ({"terms": ["red", "navy"]}, "no term 'navy'"),
    ],
)
def test_bad_regions(arguments, message):
    with pytest.raises(ValueError, match=message):
        huelex.load().describe(np.zeros((20, 30, 3), np.uint8), **arguments)
