"""The reference itself, against scikit-image and published values."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from skimage import color as skimage_color

from huelex.reference import color, naming


@pytest.mark.parametrize(
    ("space", "peer"), [("lab", skimage_color.rgb2lab), ("luv", skimage_color.rgb2luv)]
)
def test_spaces_match_scikit_image(rng, space, peer):
    pixels = rng.integers(0, 256, (20000, 3), np.uint8)
    # Its matrix is rounded differently, and leaves white 0.005 from neutral.
    np.testing.assert_allclose(color.convert(pixels, space), peer(pixels), atol=0.03)


@pytest.mark.parametrize(
    ("space", "red", "white"),
    [
        ("lab", (53.2408, 80.0925, 67.2032), (100, 0, 0)),
        ("luv", (53.2408, 175.0151, 37.7564), (100, 0, 0)),
        ("oklab", (62.7955, 22.4863, 12.5846), (100, 0, 0)),
    ],
)
def test_tabulated_values(space, red, white):
    pixels = np.array([[255, 0, 0], [255, 255, 255]], np.uint8)
    np.testing.assert_allclose(color.convert(pixels, space), [red, white], atol=1e-3)


def test_greys_are_neutral_in_the_cone_spaces():
    greys = np.repeat(np.arange(256, dtype=np.uint8)[:, None], 3, axis=1)
    np.testing.assert_allclose(color.convert(greys, "dkl")[:, 1:], 0, atol=1e-9)
    np.testing.assert_allclose(color.convert(greys, "lsy")[:, :2], [[65.48, 6.46]] * 256, atol=0.01)


def test_yuv_matches_scikit_image(rng):
    y, u, v = rng.integers(0, 256, (3, 40, 50), np.uint8)
    expected = 255 * np.clip(skimage_color.ycbcr2rgb(np.dstack([y, u, v]).astype(float)), 0, 1)
    np.testing.assert_allclose(color.yuv_to_rgb(y, u, v, "bt601"), expected, atol=0.01)


@pytest.mark.parametrize(("transfer", "signal"), [("hlg", 0.75), ("pq", 0.5807)])
def test_hdr_reference_white_is_near_white(transfer, signal):
    y, neutral = np.full((1, 1), signal * 1023), np.full((1, 1), 512)
    rgb = color.yuv_to_rgb(y, neutral, neutral, "bt2020", True, 10, transfer, "bt2020")
    np.testing.assert_allclose(rgb, 255 * color.from_linear(0.9), atol=0.2)


def test_gamut_matrices_have_their_published_values():
    # ITU-R BT.2407, and SMPTE RP 177's method for SMPTE C.
    np.testing.assert_allclose(color.to_bt709("bt2020")[0], [1.6605, -0.5876, -0.0728], atol=1e-4)
    np.testing.assert_allclose(color.to_bt709("smpte170m")[0], [0.9395, 0.0502, 0.0103], atol=1e-4)


def test_rotation_is_rz_ry_rx():
    angles = np.array([0.3, -1.1, 2.0])
    expected = Rotation.from_euler("xyz", angles).as_matrix()
    np.testing.assert_allclose(naming.rotation(angles), expected, atol=1e-12)


def test_scores_by_hand():
    term = np.array([[50, 0, 0, 10, 4, 20, 0, 0, np.pi / 2, 0.5]])
    points = np.array([[50.0, 10, 0], [56, 0, 0], [50, 0, 5], [50, 0, 0]])
    np.testing.assert_allclose(naming.scores(points, term)[:, 0], [0, -1, 7.5, 2], atol=1e-12)
