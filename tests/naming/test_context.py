import numpy as np
import pytest
from skimage import data

import huelex
from huelex import _core
from huelex.color import to_i420
from huelex.io import as_pixels
from huelex.reference import scene
from tests.lexicons import fresh, random_lexicon, with_tables
from tests.naming.scenes import CLEAR, chart, enlarged, shaded, under


@pytest.fixture(scope="module")
def photo():
    return data.astronaut()


@pytest.mark.parametrize("kelvin", [3000, 5000, 6504, 9000])
def test_light_matches_the_reference(isa, photo, kelvin):
    image = under(photo[:301, :403], kelvin) // 5 * 4
    light = _core.estimate_light(as_pixels(image))
    np.testing.assert_allclose(light, scene.estimate_light(image), atol=1e-3)


@pytest.mark.parametrize("shape", [(1, 1), (3, 70), (64, 64), (131, 77), (40, 1100), (1300, 21)])
def test_context_matches_the_reference(isa, threads, photo, shape):
    image = under(np.tile(photo[::2, ::2], (6, 5, 1))[: shape[0], : shape[1]], 4500)
    for lexicon in with_tables(fresh()), random_lexicon(19, "oklab"):
        expected = scene.label_in_context(image, lexicon.parameters, lexicon.space)
        # Near-ties, and gains that round the other way, may change a few.
        assert (lexicon.label(image, context=True, threads=threads) != expected).mean() < 0.002


def test_every_form_of_a_picture_gives_the_same_labels(photo):
    lexicon = huelex.load()
    expected = lexicon.label(photo, context=True)
    for image in photo / 255, photo.astype(np.uint16) * 257, np.asfortranarray(photo):
        np.testing.assert_array_equal(lexicon.label(image, context=True), expected)
    batch = lexicon.label(np.stack([photo[::-1], photo])[..., ::-1], context=True, layout="bgr")
    np.testing.assert_array_equal(batch[1], expected)
    planes = to_i420(photo)
    frame = huelex.Frame.from_yuv(planes[:512], *planes[512:].reshape(2, 256, 256), "bt709")
    np.testing.assert_array_equal(
        lexicon.label(frame, context=True), lexicon.label(frame.rgb(), context=True)
    )
    red = expected == lexicon.index("red")
    np.testing.assert_array_equal(lexicon.mask(photo, "red", context=True), red)
    assert lexicon.shares(photo, context=True)["red"] == red.mean()
    assert lexicon.shares(photo, red, context=True)["red"] == 1


def test_pixels_without_a_colour_stay_unlabelled_and_say_nothing(isa, photo, rng):
    image = np.dstack([photo, np.full(photo.shape[:2], 255, np.uint8)])
    image[100:300, 50:, 3] = 0
    labels = huelex.load().label(image, context=True)
    np.testing.assert_array_equal(labels == huelex.UNLABELED, image[..., 3] == 0)
    image[100:300, 50:, :3] = rng.integers(0, 256, 3)
    np.testing.assert_array_equal(huelex.load().label(image, context=True), labels)
    assert (huelex.load().label(image[100:300, 50:], context=True) == huelex.UNLABELED).all()


@pytest.mark.parametrize("patches", [(3, 4), (12, 16), (30, 40), (60, 80), (135, 240)])
def test_charts_of_small_patches_keep_their_labels(rng, patches):
    lexicon = huelex.load()
    for image in chart(rng, *patches), enlarged(rng.integers(0, 256, (*patches, 3), np.uint8), 8):
        assert (lexicon.label(image, context=True) == lexicon.label(image)).mean() >= 0.95


@pytest.mark.parametrize("lamp", ["red", "yellow", "green"])
@pytest.mark.parametrize("ground", [(15, 15, 20), (150, 180, 220), (110, 110, 110)])
def test_a_small_lamp_keeps_its_name(lamp, ground):
    lexicon = huelex.load()
    for left in 600, 607, 613:
        image = np.full((720, 1280, 3), ground, np.uint8)
        image[205:211, left : left + 6] = CLEAR[lamp]
        assert lexicon.mask(image, lamp, context=True)[205:211, left : left + 6].all()


@pytest.mark.parametrize("term", ["red", "orange", "yellow", "blue", "green", "purple"])
def test_a_close_up_keeps_its_colour_and_loses_its_highlight(term):
    lexicon, image = huelex.load(), shaded(CLEAR[term])
    assert lexicon.shares(image, context=True)[term] >= max(0.97, lexicon.shares(image)[term])


@pytest.mark.parametrize("kelvin", [3000, 4000, 9000])
def test_a_cast_is_undone(rng, kelvin):
    lexicon, image = huelex.load(), chart(rng, 12, 16, 20)
    assert (lexicon.label(under(image, kelvin), context=True) == lexicon.label(image)).mean() > 0.99


def test_context_needs_rgb_pictures():
    lexicon = huelex.load()
    with pytest.raises(ValueError, match="needs pictures"):
        lexicon.label([(1, 2, 3)], context=True)
    with pytest.raises(ValueError, match="native"):
        lexicon.label(np.zeros((4, 4, 3)), context=True, layout="native")
    assert lexicon.label(np.zeros((0, 4, 3)), context=True).shape == (0, 4)
