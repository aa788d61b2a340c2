import cv2
import numpy as np
import pytest

import huelex
from huelex.naming import find_blobs
from huelex.reference import blobs as reference

ORANGE, BLUE = (255, 140, 0), (30, 70, 205)


@pytest.fixture
def picture():
    image = np.zeros((80, 150, 3), np.uint8)
    image[10:20, 30:35] = image[25:70, 60:140] = image[:2, :2] = ORANGE
    image[25:35, 50:60] = BLUE
    return image


def test_blobs_come_largest_first(picture):
    lexicon = huelex.load()
    large, small = lexicon.blobs(picture, "Orange")
    assert large == ((60, 25, 140, 70), (99.5, 47.0), 3600, "orange")
    assert (small.box, small.centroid, small.area) == ((30, 10, 35, 20), (32.0, 14.5), 50)
    assert lexicon.blobs(picture[..., ::-1], "orange", layout="bgr") == [large, small]
    counts = [len(lexicon.blobs(picture, "orange", min_area=a)) for a in (0, 50, 50.5, np.inf)]
    assert counts == [3, 2, 1, 0]


def test_terms_come_singly_or_in_a_list(picture):
    lexicon = huelex.load()
    both = lexicon.blobs(picture, ["orange", "blue"])
    assert [blob.term for blob in both] == ["orange", "blue", "orange"]
    assert both == lexicon.blobs(picture, "blue", "orange") == lexicon.blobs(picture)[1:]
    assert lexicon.blobs(picture, []) == lexicon.blobs(picture[:0], "blue") == []
    np.testing.assert_array_equal(lexicon.mask(picture, ["orange", "blue"]), picture.any(axis=2))


def test_a_known_light_is_undone_first():
    lexicon, grey = huelex.load(), np.full((10, 10, 3), (170, 130, 90), np.uint8)
    light = huelex.Light.from_grey(grey, (0, 0, 10, 10))
    assert lexicon.blobs(grey, "grey") == []
    assert [blob.area for blob in lexicon.blobs(grey, "grey", light=light)] == [100]


def test_transparent_pixels_are_in_no_blob(picture):
    assert huelex.load().blobs(np.dstack([picture, np.zeros((80, 150), np.uint8)])) == []


def test_bad_arguments_are_named(picture):
    lexicon = huelex.load()
    with pytest.raises(ValueError, match="no term 'ornage'"):
        lexicon.blobs(picture, "ornage")
    with pytest.raises(TypeError, match="a term is a string, not 20"):
        lexicon.blobs(picture, "orange", 20)
    with pytest.raises(ValueError, match="one picture"):
        lexicon.blobs(picture[None], "orange")
    for area in (-1, 0.01, np.nan, "20"):
        with pytest.raises(ValueError, match="min_area"):
            lexicon.blobs(picture, "orange", min_area=area)


def test_blobs_equal_the_references(isa, threads, rng):
    shapes = [(1, 1), (70, 1), (1, 200), (400, 300), *((35, w) for w in (16, 17, 33, 64, 65, 129))]
    for shape in shapes:
        labels = rng.choice(np.uint8([0, 1, 2, 255]), shape, p=[0.45, 0.35, 0.15, 0.05])
        for terms, least in (([0], 1), ([0, 2], 4)):
            found = find_blobs(labels, ("0", "1", "2"), terms, least, threads)
            rows = [(*b.box, *b.centroid, b.area, int(b.term)) for b in found]
            wanted = reference.blobs(labels, terms, least)
            np.testing.assert_array_equal(np.reshape(rows, (-1, 8)), wanted)


def test_the_reference_equals_opencv(rng):
    mask = (rng.random((60, 90)) < 0.35).astype(np.uint8)
    _, _, stats, centroids = cv2.connectedComponentsWithStats(mask)
    corners = stats[:, :2] + stats[:, 2:4]
    wanted = np.column_stack([stats[:, :2], corners, centroids, stats[:, 4]])[1:]
    found = reference.blobs(mask, [1], 1)[:, :7]
    np.testing.assert_allclose(sorted(found.tolist()), sorted(wanted.tolist()))
