import numpy as np
import pytest

import huelex
from huelex import color
from huelex.reference import color as reference
from tests.lexicons import all_colors


@pytest.fixture(scope="module")
def cube():
    colors = all_colors()
    return colors, np.concatenate([reference.convert(part) for part in np.split(colors, 16)])


def test_lab_of_every_colour(cube, isa, threads):
    colors, expected = cube
    lab = huelex.rgb_to_lab(colors, threads=threads)
    assert lab.dtype == np.float32
    for rows in np.split(np.arange(4096), 256):
        error = lab[rows[0] : rows[-1] + 1] - expected[rows[0] : rows[-1] + 1]
        assert np.einsum("...c,...c", error, error).max() < 0.001**2


@pytest.mark.parametrize("space", color.SPACES)
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32, np.float64])
def test_spaces_match_the_reference(isa, rng, space, dtype):
    unit = rng.random((37, 271, 3)) ** 2
    unit[0, :8] = np.indices((2, 2, 2)).reshape(3, -1).T
    top = np.iinfo(dtype).max if np.dtype(dtype).kind == "u" else 1
    image = (unit * top).astype(dtype)
    expected = reference.convert(image, space)
    np.testing.assert_allclose(color.convert(image, space), expected, atol=1e-3)


def test_tails_write_nothing_past_the_output(isa, rng):
    for count in [*range(1, 70), 255, 256, 257, 8193]:
        pixels = rng.integers(0, 256, (count, 3), np.uint8)
        room = np.full((count + 32, 3), 7, np.float32)
        huelex.rgb_to_lab(pixels, out=room[16:-16])
        np.testing.assert_allclose(room[16:-16], reference.convert(pixels), atol=1e-3)
        assert (room[:16] == 7).all()
        assert (room[-16:] == 7).all()


def test_mean_colour_leaves_out_pixels_without_one(isa, threads, rng):
    image = rng.integers(0, 256, (301, 333, 4), np.uint8)
    expected = np.nanmean(reference.convert(image), axis=(0, 1))
    np.testing.assert_allclose(color.mean_color(image, threads=threads), expected, atol=1e-3)
    assert np.isnan(color.mean_color(image[:0])).all()


@pytest.mark.parametrize("shape", [(1, 1), (2, 2), (5, 33), (16, 257), (7, 530)])
def test_i420_matches_the_reference(isa, rng, shape):
    image = rng.integers(0, 256, (*shape, 3), np.uint8)
    even = np.pad(image, [(0, shape[0] % 2), (0, shape[1] % 2), (0, 0)], "edge")
    expected = np.concatenate([plane.ravel() for plane in reference.rgb_to_i420(even)])
    planes = color.to_i420(image)
    assert planes.shape == (len(even) * 3 // 2, even.shape[1])
    assert np.abs(planes.ravel() - expected).max() < 0.52
