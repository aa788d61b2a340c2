import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter, ImageOps

from huelex.io.image import read_mask


@pytest.mark.parametrize(
    ("name", "draw"),
    [
        ("bits.png", lambda m: Image.fromarray(m)),
        ("white.png", lambda m: Image.fromarray(m * np.uint8(255))),
        ("white.jpg", lambda m: Image.fromarray(m * np.uint8(255))),
        ("ones.png", lambda m: Image.fromarray(m * np.uint8(1))),
        ("ones16.png", lambda m: Image.fromarray(m * np.uint16(1))),
        ("numbers.png", lambda m: Image.fromarray(m * np.arange(1, 31, dtype=np.uint8))),
        ("blue.png", lambda m: ImageOps.colorize(Image.fromarray(m).convert("L"), "black", "navy")),
        ("alpha.png", lambda m: Image.fromarray(m[..., None] * np.uint8([0, 0, 0, 255]))),
    ],
)
def test_masks_as_programs_and_painters_save_them(tmp_path, name, draw):
    mask = np.zeros((20, 30), bool)
    mask[3:11, 5:22] = True
    draw(mask).save(tmp_path / name)
    result = read_mask(tmp_path / name)
    assert result.dtype == bool
    assert np.array_equal(result, mask)


def paint(path, layers, background=0, **options):
    """Save squares (left, right, value) that are centred on the middle row of 64 x 128 pixels."""
    picture = Image.new("L" if isinstance(background, int) else "RGB", (128, 64), background)
    for left, right, value in layers:
        half = (right - left) // 2
        ImageDraw.Draw(picture).rectangle((left, 32 - half, right - 1, 31 + half), value)
    picture.save(path, **options)
    return np.asarray(picture)


@pytest.mark.parametrize("number", [1, 7, 20, 150, 200])
def test_the_ignore_outline_of_a_class_map_is_left_out(tmp_path, number):
    levels = paint(path := tmp_path / "a.png", [(14, 50, 255), (16, 48, number)])
    assert np.array_equal(read_mask(path), levels == number)
    Image.fromarray(levels.astype(np.uint16)).save(path)
    assert np.array_equal(read_mask(path), levels == number)
    picture = Image.fromarray(levels)
    picture.putpalette([0, 0, 0] + [0, 64, 0] * 254 + [224, 224, 192])
    for saved in (picture, picture.convert("RGB")):
        saved.save(path)
        assert np.array_equal(read_mask(path), levels == number)


def test_an_ignored_area_beside_class_numbers_is_left_out(tmp_path):
    levels = paint(tmp_path / "a.png", [(10, 40, 13), (70, 120, 255)])
    assert np.array_equal(read_mask(tmp_path / "a.png"), levels == 13)


@pytest.mark.parametrize(
    ("layers", "background"),
    [
        ([(8, 40, (0, 0, 64)), (72, 120, (255, 255, 0))], (0, 0, 0)),
        ([(8, 40, (0, 64, 0)), (72, 120, (255, 255, 255))], (0, 0, 0)),
        ([(8, 24, 85), (40, 56, 170), (72, 120, 255)], 0),
        ([(8, 56, 128), (16, 48, 255)], 0),  # A trimap.
        ([(8, 56, 235)], 16),  # From limited-range video.
    ],
)
@pytest.mark.parametrize("name", ["a.png", "a.jpg"])
def test_dark_classes_count_beside_light_ones(tmp_path, name, layers, background):
    pixels = paint(tmp_path / name, layers, background, quality=95, subsampling=0)
    expected = (np.atleast_3d(pixels) != background).any(axis=2)
    assert np.array_equal(read_mask(tmp_path / name), expected)


@pytest.mark.parametrize("radius", [0.5, 2, 10])
@pytest.mark.parametrize("name", ["a.png", "a.jpg"])
def test_a_soft_edge_is_cut_in_its_middle(tmp_path, name, radius):
    picture = Image.new("L", (200, 200))
    ImageDraw.Draw(picture).ellipse((40, 40, 160, 160), 255)
    (soft := picture.filter(ImageFilter.GaussianBlur(radius))).save(tmp_path / name)
    assert (read_mask(tmp_path / name) != (np.asarray(soft) > 127)).mean() < 0.003
