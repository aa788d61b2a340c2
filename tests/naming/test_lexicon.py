import numpy as np
import pytest

import huelex
from tests.lexicons import fresh, random_lexicon


@pytest.fixture
def image(rng):
    return rng.integers(0, 256, (301, 333, 4), np.uint8)


@pytest.mark.parametrize(
    "color",
    [
        "#C81E28",
        "rgb(200, 30, 40)",
        (200, 30, 40),
        [200, 30, 40, 255],
        (0.78, 0.12, 0.16),
        np.array([200, 30, 40], np.uint8),
    ],
)
def test_name(color):
    assert huelex.load().name(color) == "red"


def test_name_in_other_layouts_and_its_errors():
    lexicon = huelex.load()
    assert lexicon.name((200, 30, 40), layout="bgr") == "blue"
    assert lexicon.name((50, 0, 0), layout="native") == "grey"
    for color, message in [
        ((300, 0, 0), "0 to 255"),
        ((-1, 0, 0), "0 to 255"),
        ((200.0, 30.0, 40.0), "divide by 255"),
        ((200, 30, 40, 0), "half opaque"),
        ([(1, 2, 3)] * 3, "one colour"),
    ]:
        with pytest.raises(ValueError, match=message):
            lexicon.name(color)


def test_mask(isa, threads, image):
    lexicon = fresh()
    expected = np.isin(lexicon.label(image), [lexicon.index("red"), lexicon.index("grey")])
    mask = lexicon.mask(image, "RED", "Gray", threads=threads)
    assert mask.dtype == bool
    np.testing.assert_array_equal(mask, expected)
    with pytest.raises(ValueError, match=r"'teal'.*black, blue"):
        lexicon.mask(image, "teal")


@pytest.mark.parametrize("count", [1, 11, 40, 255])
def test_shares_count_the_labels(isa, threads, image, rng, count):
    lexicon = random_lexicon(count)
    for view in image, image[3:, 5:77], image[:300].reshape(3, 100, -1, 4)[:, :50]:
        labels, weights = lexicon.label(view), rng.random(view.shape[:-1])
        for mask in None, weights, weights >= 0.5, 256 * (weights >= 0.5):
            chosen = labels.ravel() if mask is None else labels[weights >= 0.5]
            counts = np.bincount(chosen, minlength=256)[:count]
            shares = lexicon.shares(view, mask, threads=threads)
            assert shares == dict(zip(lexicon.terms, counts / counts.sum(), strict=True))


def test_shares_of_no_pixels_are_zero(image):
    lexicon = huelex.load()
    zeros = dict.fromkeys(lexicon.terms, 0.0)
    assert lexicon.shares(image[:0]) == lexicon.shares(image, image[..., 0] > 255) == zeros


@pytest.mark.parametrize("count", [11, 15, 16, 255])
def test_render(isa, threads, image, count):
    lexicon = random_lexicon(count)
    labels = lexicon.label(image)
    palette = np.full((256, 3), lexicon.unlabeled_color, np.uint8)
    palette[:count] = lexicon.colors
    flat = palette[labels]
    np.testing.assert_array_equal(lexicon.render(labels, threads=threads), flat)
    np.testing.assert_array_equal(lexicon.render(labels.T.astype(int)), flat.transpose(1, 0, 2))
    seen = image[..., :3] * (image[..., 3:] >= 128)  # What alpha hides is black.
    overlay = np.rint(0.4 * flat + 0.6 * seen)
    np.testing.assert_array_equal(lexicon.render(labels, image, opacity=0.4), overlay)
    bgr = lexicon.render(labels, seen[..., ::-1], opacity=0.4, layout="bgr")
    np.testing.assert_array_equal(bgr[..., ::-1], overlay)
    only = lexicon.render(labels, image, opacity=1, only="term 3")
    dim = (seen @ [1, 2, 1] // 8)[..., None]
    np.testing.assert_array_equal(only, np.where(labels[..., None] == 3, flat, dim))


def test_unlabelled_pixels_get_a_colour_that_no_term_has():
    lexicon = huelex.load().edit("pink", color="#ff00ff")
    assert lexicon.render(huelex.UNLABELED).tolist() not in lexicon.colors.tolist()


def test_render_refuses_foreign_labels(isa):
    lexicon = huelex.load()
    for labels, message in ([11], "below 11"), ([254], "below 11"), ([-1], "0 to 255"):
        with pytest.raises(ValueError, match=message):
            lexicon.render(labels)
