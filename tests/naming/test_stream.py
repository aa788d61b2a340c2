import numpy as np
import pytest
from skimage import data

import huelex
from huelex.reference import context as reference
from recipes.context.casts import CASTS
from recipes.context.steadiness import still_changes
from tests.lexicons import fresh
from tests.naming.scenes import CLEAR, chart, under


def flat(level):
    return np.full((9, 11, 3), level, np.uint8)


@pytest.fixture
def border():
    """The darkest grey that is not black."""
    lexicon = huelex.load()
    return next(level for level in range(256) if lexicon.name((level,) * 3) != "black")


def test_steady_labels_match_the_reference(isa, threads, rng):
    lexicon = fresh()
    noise = rng.normal(0, 6, (12, 75, 301, 3))
    frames = np.clip(data.astronaut()[:75, :301] + noise, 0, 255).astype(np.uint8)
    expected = reference.steady(frames.reshape(12, -1, 3), lexicon.label(frames).reshape(12, -1))
    stream = huelex.Stream(lexicon)
    for frame, labels in zip(frames, expected, strict=True):
        np.testing.assert_array_equal(stream.label(frame, threads=threads).ravel(), labels)


def test_flicker_stops_and_a_lasting_change_is_two_frames_late(border):
    stream, terms = huelex.Stream(), huelex.load().terms
    levels = [border - 1, border] * 3 + [border] * 3
    assert [terms[stream.label(flat(level))[0, 0]] for level in levels] == ["black"] * 7 + [
        "grey"
    ] * 2


def test_a_reset_or_a_new_size_starts_afresh(border):
    stream, lexicon = huelex.Stream(), huelex.load()
    stream.label(flat(border - 1))
    stream.reset()
    assert (stream.label(flat(border)) == lexicon.index("grey")).all()
    assert (stream.label(flat(border - 1)[:5]) == lexicon.index("black")).all()


def changes(labels):
    return np.count_nonzero(np.diff(labels, axis=0))


def test_a_shot_starts_as_a_single_picture_does_and_so_does_the_next(isa, threads, rng):
    lexicon = huelex.load()
    stream = huelex.Stream(lexicon, context=True)
    warm = under(data.astronaut()[:300, :400], "4000 K")
    for image in warm, data.coffee()[:300, :400], chart(rng, 30, 40, 10), warm, warm[:20]:
        expected = lexicon.label(image, context=True)
        np.testing.assert_array_equal(stream.label(image, threads=threads), expected)


def test_noise_hardly_moves_the_labels_in_context(rng):
    lexicon, stream = huelex.load(), huelex.Stream(context=True)
    noise = rng.normal(0, 2, (16, 150, 226, 3))
    frames = np.clip(data.chelsea()[::2, ::2] + noise, 0, 255).astype(np.uint8)
    steady = np.array([stream.label(frame) for frame in frames])
    assert changes(steady) < 0.2 * changes(lexicon.label(frames, context=True))


def test_a_lamp_changes_at_once_between_renewals(isa):
    stream, lexicon, image = huelex.Stream(context=True), huelex.load(), data.rocket().copy()
    for term in "red", "green", "yellow", "red":
        image[50:56, 300:306] = CLEAR[term]
        assert (stream.label(image)[50:56, 300:306] == lexicon.index(term)).all()


def test_a_cast_that_comes_and_goes_is_followed():
    lexicon, stream = huelex.load(), huelex.Stream(context=True)
    photo = data.astronaut()[::4, ::4].clip(0, 253)
    for start, end in (0, 1), (1, 0):
        for strength in [*np.linspace(start, end, 60), *[end] * 150]:
            frame = huelex.Light(np.power(CASTS["3000 K"], strength)).correct(photo)
            labels = stream.label(frame)
        assert (labels == lexicon.label(frame, context=True)).mean() > 0.85


def test_a_slow_change_of_light_is_followed():
    lexicon, stream = huelex.load(), huelex.Stream(context=True)
    photo = data.astronaut()[::4, ::4]
    first = stream.label(photo)
    for level in [*np.linspace(1, 0.4, 80), *[0.4] * 80]:
        dim = (photo * level).astype(np.uint8)
        last = stream.label(dim)
    alone = lexicon.label(dim, context=True)
    assert (last != alone).mean() < 0.5 * (first != alone).mean()


@pytest.mark.parametrize("context", [False, True])
def test_a_pixel_is_unlabelled_just_while_it_is_transparent(isa, context):
    stream = huelex.Stream(context=context)
    image = np.dstack([data.chelsea(), np.zeros((300, 451), np.uint8)])
    for alpha in 255, 0, 255:
        image[..., 3], image[40:50, 60:200, 3] = 255, alpha
        np.testing.assert_array_equal(stream.label(image) == huelex.UNLABELED, image[..., 3] == 0)


@pytest.mark.parametrize("context", [False, True])
def test_the_dash_cam_clip_flickers_half_as_much(data_dir, context):
    plain, steady = still_changes(data_dir / "traffic" / "solidWhiteRight.mp4", context, frames=40)
    assert steady <= plain / 2
