import numpy as np
import pytest
from skimage import data

import huelex
from huelex.reference import scene
from tests.lexicons import fresh
from tests.naming.scenes import chart, under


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
    expected = scene.steady(frames.reshape(12, -1, 3), lexicon.label(frames).reshape(12, -1))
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


def test_the_light_is_smoothed_within_a_shot_and_reset_at_a_cut(rng):
    lexicon, photo = huelex.load(), data.astronaut()
    stream = huelex.Stream(lexicon, context=True)
    warm = under(photo, 3500)
    first = stream.label(warm)
    np.testing.assert_array_equal(first, lexicon.label(warm, context=True))
    # Something white passes through, and would alone change the estimate.
    visited = warm.copy()
    visited[:100, :100] = 255
    steady, alone = stream.label(visited), lexicon.label(visited, context=True)
    assert (steady != first)[200:].mean() < 0.2 * (alone != first)[200:].mean()
    other = chart(rng, 64, 64)
    np.testing.assert_array_equal(stream.label(other), lexicon.label(other, context=True))


def test_the_dash_cam_clip_flickers_half_as_much(data_dir):
    from recipes.objects import still_changes

    plain, steady = still_changes(data_dir / "traffic" / "solidWhiteRight.mp4", frames=60)
    assert steady <= plain / 2
