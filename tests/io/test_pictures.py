import os
import struct
import subprocess
import sys
import types
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageCms

from huelex.io.image import _icc as icc
from huelex.io.image import _profiles as profiles
from huelex.io.image import read_image, read_size
from huelex.io.image._settings import Override
from tests.io.pictures import embedded_profile, stored, write_png
from tests.io.samples import EXPECTED, INPUTS, PICTURES, chart, chart_error, check_row
from tests.io.videos import pq_signal


@pytest.mark.parametrize("name", PICTURES)
def test_samples_have_their_expected_values(name):
    pixels = read_image(INPUTS / name)
    assert pixels.flags.c_contiguous
    assert pixels.flags.writeable
    for row in EXPECTED[name]:
        if row["frame"] == "0":
            check_row(pixels, row)


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp", "avif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_comes_upright(tmp_path, suffix, orientation):
    upright = chart(32)
    turned = {
        1: upright,
        2: upright[:, ::-1],
        3: upright[::-1, ::-1],
        4: upright[::-1],
        5: upright.swapaxes(0, 1),
        6: np.rot90(upright),
        7: upright[::-1, ::-1].swapaxes(0, 1),
        8: np.rot90(upright, -1),
    }[orientation]
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    path = tmp_path / f"turned.{suffix}"
    Image.fromarray(turned).save(path, exif=exif, **({} if suffix == "tif" else {"quality": 98}))
    pixels = read_image(path)
    assert pixels.shape == upright.shape
    assert chart_error(pixels) <= 6


def test_a_picture_of_many_strips_equals_pillows(tmp_path, rng):
    pixels = rng.integers(0, 256, (701, 333, 4), np.uint8)
    Image.fromarray(pixels).save(tmp_path / "noise.png", compress_level=0)
    assert np.array_equal(read_image(tmp_path / "noise.png"), pixels)


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "RGBa", "RGBX", "P", "PA", "CMYK", "YCbCr", "HSV"])
def test_pil_images_of_any_mode(mode):
    picture = Image.fromarray(chart())
    picture = picture.quantize() if mode[0] == "P" else picture
    assert chart_error(read_image(picture.convert(mode))) <= 6


def test_a_pil_image_takes_its_profile_and_keeps_its_size():
    with Image.open(INPUTS / "display_p3.jpg") as picture:
        assert chart_error(read_image(picture)) <= 6
    with Image.open(INPUTS / "exif_rot6.jpg") as picture:
        assert read_image(picture).shape == (picture.height, picture.width, 3)
    assert read_image(Image.new("La", (0, 5))).shape == (5, 0, 4)


def test_a_grey_profile_is_applied(tmp_path):
    linear = icc.matrix_profile(icc.SRGB, 1.0).replace(b"RGB ", b"GRAY").replace(b"rTRC", b"kTRC")
    Image.new("LA", (2, 2), (55, 200)).save(tmp_path / "grey.png", icc_profile=linear)
    assert read_image(tmp_path / "grey.png")[0, 0].tolist() == pytest.approx(
        [128, 128, 128, 200], abs=1
    )


def test_a_palette_picture_takes_its_profile(tmp_path):
    picture = Image.fromarray(stored("display_p3_alpha.png")[..., :3]).quantize()
    picture.save(tmp_path / "p.png", icc_profile=embedded_profile("display_p3.jpg"))
    assert read_image(tmp_path / "p.png")[24, 72].tolist() == pytest.approx([30, 165, 55], abs=3)


def test_an_srgb_profile_and_one_for_another_mode_change_nothing(tmp_path):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    for profile in (srgb, embedded_profile("cmyk_icc.jpg")):
        Image.fromarray(chart()).save(tmp_path / "a.png", icc_profile=profile)
        assert chart_error(read_image(tmp_path / "a.png")) == 0


def test_a_damaged_profile_is_an_error(tmp_path):
    profile = embedded_profile("display_p3.jpg")[:140]
    Image.fromarray(chart()).save(tmp_path / "a.png", icc_profile=profile)
    with pytest.raises(ValueError, match=r"a\.png.*colour profile is damaged"):
        read_image(tmp_path / "a.png")


def test_pictures_that_share_a_profile_build_one_transform():
    profiles._transform.cache_clear()
    with ThreadPoolExecutor(4) as pool:
        assert max(map(chart_error, pool.map(read_image, [INPUTS / "display_p3.jpg"] * 12))) <= 6
    assert profiles._transform.cache_info().misses == 1


@pytest.mark.parametrize(
    "chunks",
    [
        [(b"cICP", bytes([12, 13, 0, 1]))],
        [
            (b"gAMA", struct.pack(">I", 45455)),
            (b"cHRM", struct.pack(">8I", 31270, 32900, 68000, 32000, 26500, 69000, 15000, 6000)),
        ],
    ],
)
def test_png_chunks_that_state_display_p3(tmp_path, chunks):
    rows = [row.tobytes() for row in stored("display_p3.jpg")]
    assert (
        chart_error(read_image(write_png(tmp_path / "a.png", 192, 144, 8, 2, rows, *chunks))) <= 6
    )


@pytest.mark.parametrize(("gamma", "level"), [(100000, 128), (45455, 55)])
def test_png_gamma(tmp_path, gamma, level):
    path = write_png(tmp_path / "a.png", 1, 1, 8, 0, [b"\x37"], (b"gAMA", struct.pack(">I", gamma)))
    assert read_image(path)[0, 0].tolist() == pytest.approx([level] * 3, abs=1)


def test_avif_that_states_display_p3_without_a_profile(tmp_path):
    path = tmp_path / "a.avif"
    Image.fromarray(stored("display_p3.jpg")).save(path, quality=100, subsampling="4:4:4")
    path.write_bytes(path.read_bytes().replace(b"nclx\0\1", b"nclx\0\x0c"))
    assert chart_error(read_image(path)) <= 10


@pytest.mark.parametrize("name", ["p3_turned.heic", "p3_nclx.heic"])
def test_heic(name):
    pixels = read_image(INPUTS / name)
    assert pixels.shape == (144, 192, 3)
    assert chart_error(pixels) <= 10


def test_heic_without_its_extra_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "pi_heif", None)
    with pytest.raises(ImportError, match=r"\[heif\]"):
        read_image(INPUTS / "p3_nclx.heic")


def test_a_pq_picture_is_converted(tmp_path):
    rows = [row.tobytes() for row in (pq_signal(chart() / 255) * 65535).astype(">u2")]
    path = write_png(tmp_path / "a.png", 64, 48, 16, 2, rows, (b"cICP", bytes([9, 16, 0, 1])))
    assert chart_error(read_image(path)) <= 25


def test_a_cameras_adobe_rgb_without_a_profile(tmp_path):
    exif = Image.Exif()
    exif[ExifTags.IFD.Exif] = {ExifTags.Base.ColorSpace: 0xFFFF, ExifTags.IFD.Interop: {1: "R03"}}
    picture = Image.fromarray(stored("adobe_rgb.jpg"))
    picture.save(tmp_path / "_DSC.jpg", exif=exif, quality=100, subsampling=0)
    assert chart_error(read_image(tmp_path / "_DSC.jpg")) <= 8


@pytest.mark.parametrize(
    ("depth", "kind", "row", "key"),
    [
        (1, 0, b"\x80", [1]),
        (2, 0, b"\x60", [1]),
        (4, 0, b"\x34", [3]),
        (8, 0, b"\x07\x08", [7]),
        (16, 0, b"\x12\x34\x12\x35", [0x1234]),
        (8, 2, b"\1\2\3\1\2\4", [1, 2, 3]),
        (16, 2, b"\1\2\3\4\5\6\1\2\3\4\5\7", [0x102, 0x304, 0x506]),
    ],
)
def test_a_colour_key_hides_exactly_its_colour(tmp_path, depth, kind, row, key):
    chunk = (b"tRNS", struct.pack(f">{len(key)}H", *key))
    path = write_png(tmp_path / "key.png", 2, 1, depth, kind, [row], chunk)
    assert read_image(path)[0, :, 3].tolist() == [0, 255]


@pytest.mark.parametrize(
    ("name", "levels"),
    [("a.tif", np.float32(0.5)), ("a.tif", np.uint16(32896)), ("a.pgm", np.uint16(32896))],
)
def test_deep_grey_is_scaled(tmp_path, name, levels):
    Image.fromarray(np.full((2, 2), levels)).save(tmp_path / name)
    assert read_image(tmp_path / name)[0, 0].tolist() == [128] * 3


def test_measurements_are_not_taken_for_colours(tmp_path):
    Image.fromarray(np.full((2, 2), 830, np.float32)).save(tmp_path / "height.tif")
    with pytest.raises(ValueError, match="830"):
        read_image(tmp_path / "height.tif")


def test_a_lab_tiff(tmp_path):
    Image.fromarray(chart()).convert("LAB").save(tmp_path / "lab.tif")
    assert chart_error(read_image(tmp_path / "lab.tif")) <= 12


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp", "avif", "gif", "bmp"])
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_cut_picture_is_an_error(tmp_path, rng, suffix):
    path = tmp_path / f"cut.{suffix}"
    Image.fromarray(rng.integers(0, 256, (64, 64, 3), np.uint8)).save(path)
    data = path.read_bytes()
    for length in (30, len(data) // 2, len(data) * 9 // 10):
        path.write_bytes(data[:length])
        with pytest.raises(ValueError, match=f"cut.{suffix}"):
            read_image(path)


@pytest.mark.parametrize(
    ("name", "cause"),
    [("truncated.jpg", "truncated"), ("empty.jpg", "is empty"), ("expected.csv", "is not a JPEG")],
)
def test_errors_name_the_cause(name, cause):
    with pytest.raises(ValueError, match=f"{name}.*{cause}"):
        read_image(INPUTS / name)


def test_a_pipe_is_refused_without_waiting(tmp_path):
    os.mkfifo(tmp_path / "pipe.png")
    with pytest.raises(ValueError, match="not a regular file"):
        read_image(tmp_path / "pipe.png")


def test_a_declared_size_past_the_limit_is_refused(tmp_path):
    with pytest.raises(ValueError, match=r"60000 x 60000.*limit"):
        read_image(write_png(tmp_path / "huge.png", 60000, 60000, 8, 2, []))


@pytest.mark.parametrize("limit", [100_000, 300_000])  # Pillow would refuse, or would warn.
@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp", "avif", "gif", "bmp"])
def test_pillows_own_limit_neither_applies_nor_changes(tmp_path, monkeypatch, suffix, limit):
    Image.fromarray(chart(200)).save(tmp_path / f"large.{suffix}")
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", limit)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert chart_error(read_image(tmp_path / f"large.{suffix}")) <= 4
    assert not caught
    assert limit == Image.MAX_IMAGE_PIXELS


def test_an_override_lasts_until_its_last_holder_leaves():
    module = types.SimpleNamespace(limit=1)
    override = Override(module, "limit", 2**40)
    first, second = override.held(), override.held()
    first.__enter__(), second.__enter__(), first.__exit__(None, None, None)
    assert (module.limit, override.usual) == (2**40, 1)
    second.__exit__(None, None, None)
    assert module.limit == 1


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif"])
def test_the_size_is_read_upright(tmp_path, suffix):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(chart()).save(path := tmp_path / f"a.{suffix}", exif=exif)
    assert read_size(path) == read_image(path).shape[:2] == (64, 48)


@pytest.mark.parametrize("mode", ["RGB", "L"])
@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"keep_rgb": True}], ids=str)
def test_jpeg_equals_pillows(tmp_path, rng, mode, options):
    picture = Image.fromarray(rng.integers(0, 256, (37, 51, 3), np.uint8)).convert(mode)
    picture.save(tmp_path / "a.jpg", **options)
    with Image.open(tmp_path / "a.jpg") as saved:
        assert np.array_equal(read_image(tmp_path / "a.jpg"), saved.convert("RGB"))


def test_naming_an_array_imports_no_codec():
    code = (
        "import sys, huelex; huelex.load().label([[[200, 30, 40]]]);"
        "print({'av', 'cv2', 'PIL', 'simplejpeg'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_reading_a_picture_imports_no_video_library():
    code = (
        "import sys; from huelex import read_image; read_image(sys.argv[1]);"
        "print({'av', 'cv2', 'pi_heif'} & set(sys.modules))"
    )
    output = subprocess.check_output([sys.executable, "-c", code, INPUTS / "plain.png"], text=True)
    assert output.strip() == "set()"
