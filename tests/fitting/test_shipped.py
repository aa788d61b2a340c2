from itertools import groupby, product

import numpy as np
import pytest

import huelex
from huelex.fitting import agreement, calibration_error
from huelex.reference import naming as reference
from recipes import naming_data, photo, shipping, teach_back

RAMP = np.arange(256, dtype=np.uint8).repeat(3).reshape(-1, 3)
NEUTRALS = {"russian": ["черный", "серый", "белый"], "korean": ["검정색", "회색", "흰색"]}
EVERYDAY = {
    "#ff0000": "red",
    "#00ff00": "green",
    "#0000ff": "blue",
    "#ffff00": "yellow",
    "#000080": "blue",
    "#006400": "green",
    "#87ceeb": "blue",
    "#ffd700": "yellow",
    # These are not among the recipes' anchors.
    "#1e90ff": "blue",
    "#32cd32": "green",
    "#663399": "purple",
    "#ffb6c1": "pink",
    "#5c3317": "brown",
    "#f97306": "orange",
    "#e50000": "red",
}


@pytest.fixture(params=huelex.shipped_lexicons())
def name(request):
    return request.param


def test_six_lexicons_ship():
    assert huelex.shipped_lexicons() == (
        "extended",
        "korean",
        "photo",
        "photo-extended",
        "russian",
        "screen",
    )
    assert huelex.load().terms == huelex.load("screen").terms == naming_data.BASIC_TERMS


def test_the_grey_ramp_runs_black_grey_white(name):
    lexicon = huelex.load(name)
    runs = [lexicon.terms[label] for label, _ in groupby(lexicon.label(RAMP))]
    assert runs == NEUTRALS.get(name, ["black", "grey", "white"])


def test_display_colours_have_their_own_names_and_the_data_is_credited(name):
    lexicon = huelex.load(name)
    assert [lexicon.name(color) for color in lexicon.colors] == list(lexicon.terms)
    assert lexicon.metadata["data"]
    assert lexicon.metadata["recipe"] == f"python -m recipes.{name.replace('-', '_')}"


def test_float32_memberships_hold(name, isa, rng):
    lexicon = huelex.Lexicon.from_json(huelex.load(name).to_json())
    points = huelex.rgb_to_lab(rng.integers(0, 256, (5000, 3), dtype=np.uint8))
    expected = reference.memberships(points, lexicon.parameters)
    np.testing.assert_allclose(lexicon.memberships(points, layout="native"), expected, atol=1e-4)


@pytest.mark.parametrize("name", ["photo", "screen"])
def test_everyday_colours_get_the_names_anyone_would_give(name):
    lexicon = huelex.load(name)
    assert {color: lexicon.name(color) for color in EVERYDAY} == EVERYDAY
    plain = np.array([(0, 0, 0), (255, 255, 255), (255, 0, 0), (0, 160, 0), (0, 0, 255)], np.uint8)
    assert (lexicon.memberships(plain).max(axis=1) > 0.5).all()


@pytest.mark.parametrize("name", ["photo", "screen", "extended", "photo-extended"])
def test_no_sliver_of_white_or_black_lies_among_the_greys(name):
    tints = np.array(list(product(range(-20, 21, 2), [0], range(-20, 21, 2))))
    colors = (np.arange(105, 126)[:, None, None] + tints).astype(np.uint8)
    assert not huelex.load(name).mask(colors, "black", "white").any()


@pytest.mark.parametrize("name", ["extended", "photo-extended"])
def test_finer_terms(name):
    extended = huelex.load(name)
    colors = "#fffdd0", "#d9c7a3", "#808000", "#008080", "#40e0d0", "#000080", "#800000"
    names = "cream beige olive teal turquoise navy maroon"
    assert " ".join(map(extended.name, colors)) == names


def test_each_finer_term_for_photographs_has_a_basic_parent():
    lexicon = huelex.load("photo-extended")
    parents = lexicon.metadata["parents"]
    assert set(parents) == set(lexicon.terms)
    assert set(parents.values()) == set(huelex.load().terms)
    assert (parents["navy"], parents["olive"], parents["red"]) == ("blue", "green", "red")


def test_other_languages_tell_light_blue_from_blue():
    assert [huelex.load("russian").name(c) for c in ("#0020c0", "#70c8ff")] == ["синий", "голубой"]
    assert [huelex.load("korean").name(c) for c in ("#0040ff", "#70c8ff")] == ["파란색", "하늘색"]


@pytest.mark.parametrize("name", NEUTRALS)
def test_other_languages_take_their_neutrals_from_screen(name):
    lexicon, screen = huelex.load(name), huelex.load("screen")
    for own, english in zip(NEUTRALS[name], naming_data.ACHROMATIC_TERMS, strict=True):
        np.testing.assert_array_equal(
            lexicon.parameters[lexicon.index(own)], screen.parameters[screen.index(english)]
        )


@pytest.mark.usefixtures("data_dir")
@pytest.mark.parametrize(
    ("name", "chips", "survey", "error"), [("photo", 4, 0.806, 0.15), ("screen", 2, 0.855, 0.06)]
)
def test_training_scores_on_the_chart_and_the_survey(name, chips, survey, error):
    lexicon = huelex.load(name)
    assert shipping.chips_wrong(lexicon, "berlin_kay") <= chips
    assert shipping.chips_wrong(lexicon, "sturges_whitfield") == 0
    assert agreement(lexicon, *naming_data.survey()) >= survey
    assert calibration_error(lexicon, *naming_data.survey()).named_term < error


@pytest.mark.usefixtures("data_dir")
def test_the_recipe_beats_plsa_on_photographs_it_has_not_seen():
    scores = photo.photograph_scores(photo.fold_lexicons(), naming_data.load_photographs())
    assert scores.mean() > 0.703 + 0.02


@pytest.mark.usefixtures("data_dir")
def test_terms_can_be_taught_back(rng):
    terms = naming_data.CHROMATIC_TERMS * 2
    regained, lost = np.mean([teach_back.teach_back(huelex.load(), t, rng) for t in terms], axis=0)
    assert regained >= 0.85
    assert lost <= 0.01
