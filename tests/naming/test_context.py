import numpy as np
import pytest
from PIL import Image, ImageDraw
from skimage import data

import huelex
from huelex import _core, nn
from huelex.color import to_i420
from huelex.io import as_pixels
from huelex.reference import context as reference
from recipes.scene_data import load_scenes, scene_scores
from tests.lexicons import fresh, random_lexicon, with_tables
from tests.naming.scenes import CLEAR, chart, context_graphs, enlarged, under


@pytest.fixture(scope="module")
def photo():
    return data.astronaut()


@pytest.mark.parametrize("shape", [(1, 1), (31, 70), (32, 200), (131, 77), (40, 1100), (900, 33)])
def test_context_matches_the_reference(isa, threads, photo, shape):
    cast = "5000 K" if threads == 1 else "3000 K"
    image = under(np.tile(photo[::2, ::2], (6, 5, 1))[: shape[0], : shape[1]], cast)
    for lexicon in with_tables(fresh()), random_lexicon(19, "oklab"):
        expected = reference.label(image, context_graphs(), lexicon.parameters, lexicon.space)
        # Near-ties, and values that round the other way, may change a few.
        assert (lexicon.label(image, context=True, threads=threads) != expected).mean() < 0.005
        assert (expected != lexicon.label(image)).any() == (min(shape) >= 32)


def test_every_form_of_a_picture_gives_the_same_labels(photo):
    lexicon = huelex.load()
    expected = lexicon.label(photo, context=True)
    for image in photo / 255, photo.astype(np.uint16) * 257, np.asfortranarray(photo):
        np.testing.assert_array_equal(lexicon.label(image, context=True), expected)
    batch = lexicon.label(np.stack([photo[::-1], photo])[..., ::-1], context=True, layout="bgr")
    np.testing.assert_array_equal(batch[1], expected)
    red = expected == lexicon.index("red")
    np.testing.assert_array_equal(lexicon.mask(photo, "red", context=True), red)
    assert lexicon.shares(photo, context=True)["red"] == red.mean()
    assert lexicon.shares(photo, red, context=True)["red"] == 1


@pytest.mark.parametrize("width", [33, 301, 512])
@pytest.mark.parametrize(("matrix", "full_range"), [("bt709", False), ("bt601", True)])
def test_a_frame_is_named_as_its_rgb_is(isa, photo, rng, width, matrix, full_range):
    lexicon, planes = huelex.load(), to_i420(photo)
    y, chroma = planes[:301, :width].copy(), planes[512:].reshape(2, 256, 256)
    u, v = chroma[:, :151, : (width + 1) // 2].copy()
    y[:9], u[:4], v[:4] = (rng.integers(0, 256, part.shape) for part in (y[:9], u[:4], v[:4]))
    pairs = np.dstack([u, v])
    swapped = np.dstack([v, u])
    for blue, red in (u, v), (pairs[..., 0], pairs[..., 1]), (swapped[..., 1], swapped[..., 0]):
        frame = huelex.Frame.from_yuv(y, blue, red, matrix, full_range=full_range)
        expected = lexicon.label(frame.rgb(), context=True)
        np.testing.assert_array_equal(lexicon.label(frame, context=True), expected)


def test_pixels_without_a_colour_stay_unlabelled_and_say_nothing(isa, photo, rng):
    image = np.dstack([photo, np.full(photo.shape[:2], 255, np.uint8)])
    image[100:300, 50:, 3] = 0
    labels = huelex.load().label(image, context=True)
    np.testing.assert_array_equal(labels == huelex.UNLABELED, image[..., 3] == 0)
    image[100:300, 50:, :3] = rng.integers(0, 256, 3)
    np.testing.assert_array_equal(huelex.load().label(image, context=True), labels)
    assert (huelex.load().label(image[100:300, 50:], context=True) == huelex.UNLABELED).all()


@pytest.mark.parametrize("side", [1, 3, 8, 40])
@pytest.mark.parametrize("patches", [(3, 4), (12, 16), (40, 50)])
def test_charts_are_left_alone(rng, patches, side):
    lexicon = huelex.load()
    any_colors = enlarged(rng.integers(0, 256, (*patches, 3), np.uint8), side)
    for image in chart(rng, *patches, side), any_colors:
        np.testing.assert_array_equal(lexicon.label(image, context=True), lexicon.label(image))


def test_flat_colours_and_screenshots_are_left_alone(rng):
    page = Image.new("RGB", (640, 400), "#f4f1e8")
    draw = ImageDraw.Draw(page)
    draw.rectangle((0, 0, 640, 50), "#2b3a55")
    for row in range(12):
        draw.text((20, 70 + 25 * row), "The quick brown fox jumps over the lazy dog", "#444444")
        draw.rectangle((320, 70 + 25 * row, 340 + 20 * row, 85 + 25 * row), "#9db8a0")
    lexicon = huelex.load()
    flats = [np.full((90, 120, 3), color, np.uint8) for color in rng.integers(0, 256, (30, 3))]
    for image in page, *flats:
        np.testing.assert_array_equal(lexicon.label(image, context=True), lexicon.label(image))


@pytest.mark.parametrize("term", ["red", "yellow", "green", "blue"])
@pytest.mark.parametrize("ground", [data.rocket, data.chelsea])
def test_a_small_thing_keeps_its_name(term, ground):
    lexicon, image = huelex.load(), ground().copy()
    spots = np.zeros(image.shape[:2], bool)
    spots[np.ix_(np.arange(len(image)) % 71 < 5, np.arange(image.shape[1]) % 83 < 5)] = True
    image[spots] = CLEAR[term]
    assert lexicon.shares(image, spots, context=True)[term] > 0.95


def changed(image, cast, context):
    lexicon = huelex.load()
    tinted = lexicon.label(under(image, cast), context=context)
    return (tinted != lexicon.label(image, context=context)).mean()


@pytest.mark.parametrize("cast", ["3000 K", "4000 K", "9000 K", "green", "magenta"])
@pytest.mark.parametrize("picture", [data.astronaut, data.chelsea])
def test_a_cast_changes_fewer_labels(picture, cast):
    assert changed(picture(), cast, True) < changed(picture(), cast, False)


def test_a_strong_cast_is_undone(photo):
    assert changed(photo, "3000 K", True) < 0.5 * changed(photo, "3000 K", False)


def test_training_scores_on_the_scenes(data_dir):
    if not (data_dir / "scenes" / "pictures").is_dir():
        pytest.skip("needs the pictures of the scenes")
    lexicon = huelex.load()
    alone = scene_scores(load_scenes(), lambda scene: lexicon.label(scene.image))
    within = scene_scores(load_scenes(), lambda scene: lexicon.label(scene.image, context=True))
    assert alone["road"].wrong < 0.30
    assert alone["everyday"].wrong < 0.14
    assert within["road"].wrong < 0.15
    assert within["everyday"].wrong < 0.11
    assert all(within[part].right > alone[part].right for part in alone)


def test_context_needs_rgb_pictures():
    lexicon = huelex.load()
    with pytest.raises(ValueError, match="needs pictures"):
        lexicon.label([(1, 2, 3)], context=True)
    for side in 4, 40:
        with pytest.raises(ValueError, match="native"):
            lexicon.label(np.zeros((side, side, 3)), context=True, layout="native")
    assert lexicon.label(np.zeros((0, 4, 3)), context=True).shape == (0, 4)


def test_another_kind_of_network_is_refused(photo):
    graph = nn.Graph()
    graph.node("global_average_pool", graph.tensor(12, 32))
    other, context = nn.Network(graph).native, _core.context_network("network")
    for networks, kind in ((other, other), "context"), ((context, context), "light"):
        with pytest.raises(ValueError, match=f"not a {kind} network"):
            _core.label_with_network(huelex.load().native, as_pixels(photo), *networks)
