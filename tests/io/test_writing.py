import numpy as np
import PIL.Image
import pytest

import huelex


@pytest.mark.parametrize("suffix", ["png", "PNG", "webp", "tif", "bmp"])
def test_lossless_formats(tmp_path, rng, suffix):
    rgb, path = rng.integers(0, 256, (9, 7, 3), np.uint8), tmp_path / f"a.{suffix}"
    huelex.write_image(path, rgb)
    np.testing.assert_array_equal(huelex.read_image(path), rgb)


def test_every_form_of_picture(tmp_path, rng):
    rgba, path = rng.integers(0, 256, (9, 7, 4), np.uint8), tmp_path / "a.png"
    rgb, mask = rgba[..., :3], rgba[..., 0] > 127
    for image, layout, wanted in [
        (rgba, "rgb", rgba),
        (rgba[..., [2, 1, 0, 3]] / 255, "bgr", rgba),
        (rgb.astype(np.uint16) * 257, "rgb", rgb),
        (PIL.Image.fromarray(rgba), "rgb", rgba),
        (huelex.Frame.from_rgb(rgb), "rgb", rgb),
        (rgb[..., 0], "rgb", rgb[..., [0, 0, 0]]),
        (mask, "rgb", np.dstack([255 * mask] * 3)),
    ]:
        huelex.write_image(path, image, overwrite=True, layout=layout)
        np.testing.assert_array_equal(huelex.read_image(path), wanted)


def test_a_refusal_loses_nothing(tmp_path):
    path, red = tmp_path / "a.jpg", np.full((8, 8, 3), (200, 30, 40), np.uint8)
    huelex.write_image(path, red)
    with pytest.raises(FileExistsError):
        huelex.write_image(path, 0 * red)
    with pytest.raises(ValueError, match="transparent"):
        huelex.write_image(path, np.zeros((8, 8, 4), np.uint8), overwrite=True)
    with pytest.raises(ValueError, match="shape"):
        huelex.write_image(path, red[None], overwrite=True)
    with pytest.raises(ValueError, match="must end in"):
        huelex.write_image(tmp_path / "a.mp4", red)
    with pytest.raises(TypeError, match="path first"):
        huelex.write_image(red, path)
    assert list(tmp_path.iterdir()) == [path]
    np.testing.assert_allclose(huelex.read_image(path), red, atol=2)
