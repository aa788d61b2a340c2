import numpy as np
import pytest

import huelex
from huelex.color import SPACES, convert
from huelex.fitting import agreement, calibration_error, fit_borders
from huelex.fitting._paper import paper_start

SWATCHES = np.array([[220, 30, 30], [30, 160, 50], [30, 60, 220], [250, 250, 250]], np.uint8)
NAMES = ["red", "green", "blue", "white"]


def random_colors(rng, count):
    return rng.integers(0, 256, (count, 3), dtype=np.uint8)


def named_by_screen(rng, count):
    colors = random_colors(rng, count)
    colors[::10] = colors[::10, :1]  # greys, so that white has examples
    screen = huelex.load("screen")
    return colors, np.eye(len(screen))[screen.label(colors)], screen.terms


@pytest.mark.parametrize("space", SPACES)
def test_joint_fit_names_colours_it_has_not_seen(rng, space):
    lexicon = huelex.fit(*named_by_screen(rng, 4000), space=space)
    assert lexicon.space == space
    least = 0.85 if space in ("lsy", "dkl") else 0.95
    assert agreement(lexicon, *named_by_screen(rng, 4000)[:2]) > least
    assert [lexicon.name(color) for color in lexicon.colors] == list(lexicon.terms)


def test_joint_fit_survives_wrong_names(rng):
    colors, votes, terms = named_by_screen(rng, 6000)
    votes[::5] = rng.permuted(votes[::5], axis=1)
    assert agreement(huelex.fit(colors, votes, terms), *named_by_screen(rng, 4000)[:2]) > 0.92


def test_memberships_follow_the_shares(rng):
    screen, colors = huelex.load("screen"), random_colors(rng, 5000)
    shares = screen.memberships(colors)
    lexicon = huelex.fit(colors, shares, screen.terms)
    # Memberships do not sum to 1, so even their source misses them once they are shares.
    source = calibration_error(screen, colors, shares).named_term
    assert calibration_error(lexicon, colors, shares).named_term < source


def test_one_swatch_for_each_term_is_enough():
    lexicon = huelex.fit(SWATCHES, np.eye(4), NAMES)
    np.testing.assert_array_equal(lexicon.colors, SWATCHES)
    others = "#ff0000", "#006400", "#000080", "#e0e0e0"
    assert [lexicon.name(color) for color in others] == NAMES


def test_a_single_term_names_everything():
    assert huelex.fit(SWATCHES, np.ones((4, 1)), ["any"]).name("#123456") == "any"


@pytest.mark.parametrize("method", ["joint", "paper"])
def test_fits_repeat_on_any_threads_and_scale_of_weights(rng, method):
    colors, votes, terms = named_by_screen(rng, 1000)
    first = huelex.fit(colors, votes, terms, method, seed=3, threads=1)
    assert first == huelex.fit(colors, votes * 2.0**900, terms, method, seed=3, threads=2)


def test_layouts_and_blank_rows_give_the_same_ellipsoids():
    expected = huelex.fit(SWATCHES, np.eye(4), NAMES).parameters
    hidden = np.vstack([np.column_stack([SWATCHES, [255] * 4]), [0, 0, 0, 0]]).astype(np.uint8)
    for colors, layout in (
        (SWATCHES[:, ::-1], "bgr"),
        (convert(SWATCHES), "native"),
        (hidden, "rgb"),
    ):
        votes = np.vstack([np.eye(4), np.ones(4)])[: len(colors)]
        np.testing.assert_array_equal(
            huelex.fit(colors, votes, NAMES, layout=layout).parameters, expected
        )


def test_paper_fit_recovers_an_ellipsoid_within_its_bounds(rng):
    truth = huelex.Lexicon(["x"], [[50, 10, -5, 30, 18, 12, 0.4, 0.3, 0.8, 0.4]])
    points = rng.normal([50, 10, -5], 18, (4000, 3))
    inside = truth.memberships(points, layout="native")
    votes = np.hstack([inside, 1 - inside])
    fitted = huelex.fit(points, votes, ["x", "rest"], "paper", layout="native")
    assert np.abs(fitted.memberships(points, layout="native")[:, :1] - inside).mean() < 1e-3
    axes, angles, steepness = np.split(fitted.parameters[:, 3:], [3, 6], axis=1)
    assert (axes > 0).all()
    assert ((angles >= 0) & (angles < np.pi)).all()
    assert ((steepness > 0) & (steepness <= 1)).all()


def test_paper_start_is_equation_8():
    start = paper_start(np.array([[0.0, 0, 0], [10, 20, 30], [90, 90, 90]]), np.array([0.1, 1, 0]))
    assert start.tolist() == [5, 10, 15, 10, 10, 10, 0, 0, 0, 1]


def test_border_fit_passes_through_its_points(rng):
    # The near half of an upright ellipsoid that reaches outwards along a*.
    turn, height = rng.uniform(np.pi / 2, 3 * np.pi / 2, 300), rng.choice([-0.4, 0, 0.4], 300)
    ring = np.sqrt(1 - height**2)
    points = np.column_stack([height, ring * np.cos(turn), ring * np.sin(turn)])
    points = points * [50, 40, 20] + [55, 50, 0]
    lexicon = fit_borders(points, np.ones((300, 1)), ["pink"], layout="native")
    np.testing.assert_allclose(lexicon.parameters[0, :6], [55, 50, 0, 50, 40, 20], atol=0.5)
    assert lexicon.parameters[0, 9] == pytest.approx(lexicon.parameters[0, 3:6].mean())
    with pytest.raises(ValueError, match="pink needs at least 9"):
        fit_borders(points[:8], np.ones((8, 1)), ["pink"], layout="native")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"weights": np.eye(3)}, r"shape \(4, 4\)"),
        ({"weights": -np.eye(4)}, "not negative"),
        ({"weights": np.full((4, 4), np.nan)}, "finite"),
        ({"weights": np.diag([1, 1, 0, 1])}, "no colour is named blue"),
        ({"colors": SWATCHES[:0], "weights": np.zeros((0, 4))}, "no colour is named"),
        ({"colors": SWATCHES[None]}, r"shape \(N, 3\)"),
        ({"colors": SWATCHES * 1e9, "layout": "native"}, "native coordinates"),
        ({"terms": ["grey", "Gray", "a", "b"]}, "duplicate"),
        ({"method": "best"}, "joint, paper"),
        ({"space": "hsv"}, "lab, luv"),
    ],
)
def test_bad_input_names_its_cause(change, message):
    with pytest.raises(ValueError, match=message):
        huelex.fit(**{"colors": SWATCHES, "weights": np.eye(4), "terms": NAMES, **change})


def test_scores_count_votes():
    lexicon = huelex.fit(SWATCHES, np.eye(4), NAMES)
    votes = np.array([[3, 1, 0, 0], [0, 0, 0, 0], [0, 0, 2, 0], [2, 0, 0, 0]])
    assert agreement(lexicon, SWATCHES, votes) == 5 / 8
    b = lexicon.memberships(SWATCHES).diagonal()
    named = (4 * abs(b[0] - 0.75) + 2 * (1 - b[2]) + 2 * b[3]) / 8
    assert calibration_error(lexicon, SWATCHES, votes).named_term == pytest.approx(named)
