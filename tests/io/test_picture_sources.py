"""Pictures that are held in memory, end oddly, or meet Pillow's process-wide settings."""

import io
import os
import struct
import threading
import zlib

import numpy as np
import pytest
from PIL import Image, ImageFile, PngImagePlugin

import huelex
from huelex.color import Frame, to_rgb
from huelex.io import read_video
from huelex.io.image import _icc as icc
from huelex.io.image import read_image, read_mask, read_size
from huelex.io.image._settings import strictly
from tests.io.pictures import stored, write_png
from tests.io.samples import INPUTS, chart, chart_error


def encoded(pixels, format, mode="RGB", **options):
    Image.fromarray(pixels).convert(mode).save(file := io.BytesIO(), format, **options)
    return file.getvalue()


def piped(data):
    reading, writing = os.pipe()
    os.write(writing, data), os.close(writing)
    return os.fdopen(reading, "rb")


@pytest.mark.parametrize("hold", [bytes, bytearray, memoryview, io.BytesIO, piped])
@pytest.mark.parametrize("name", ["exif_rot6.jpg", "rgba.png", "p3_nclx.heic"])
def test_bytes_and_open_files_are_read_as_their_paths_are(hold, name):
    lexicon = huelex.load()
    held = hold((INPUTS / name).read_bytes())
    assert np.array_equal(lexicon.label(held, layout="bgr"), lexicon.label(INPUTS / name))
    if hold is piped:
        held.close()


def test_an_open_file_is_read_from_its_start_and_left_as_it_was():
    Image.fromarray(chart()).save(file := io.BytesIO(), "PNG")
    end = file.tell()
    assert chart_error(read_image(file)) == 0
    assert file.tell() == end


def test_what_is_no_picture_says_so():
    with (INPUTS / "plain.png").open() as text, pytest.raises(TypeError, match='"rb"'):
        read_image(text)
    with pytest.raises(ValueError, match="the data is not a JPEG"):
        huelex.load().label(b"<html>Not found</html>")
    with pytest.raises(TypeError, match="takes a path"):
        read_video(io.BytesIO())
    assert huelex.load().shares(bytearray([200, 30, 40]))["red"] == 1


JPEG_KINDS = [{}, {"progressive": True}, {"restart_marker_blocks": 1}, {"mode": "CMYK"}]


@pytest.mark.parametrize("options", JPEG_KINDS, ids=str)
def test_a_jpeg_needs_all_its_pixels_but_no_end_marker(rng, options):
    data = encoded(rng.integers(0, 256, (48, 48, 3), np.uint8), "JPEG", **options)
    whole = read_image(data)
    for tail in (b"", bytes(999), b"\0\0\x01\x02phone data\xff\x19" + rng.bytes(999)):
        assert np.array_equal(read_image(data[:-2] + tail), whole)
    for length in range(len(data) - 300, len(data) - 10, 7):
        # Zeros are a valid way to end the very last blocks.
        for tail in (b"", b"\xff\xd9", bytes(len(data) if length < len(data) - 99 else 0)):
            with pytest.raises(ValueError, match="cannot read"):
                read_image(data[:length] + tail)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "GIF", "BMP", "PPM", "WEBP"])
@pytest.mark.parametrize("read", [read_image, read_mask])
def test_a_cut_picture_is_an_error_whatever_pillow_is_told(monkeypatch, rng, format, read):
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", True)
    data = encoded(rng.integers(0, 256, (64, 64, 3), np.uint8), format, "L")
    assert read(data).shape[:2] == (64, 64)
    with pytest.raises(ValueError, match="cannot read"):
        read(data[: len(data) // 2])
    assert ImageFile.LOAD_TRUNCATED_IMAGES is True


def test_other_threads_keep_their_leniency(monkeypatch):
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", True)
    seen = []

    def look():
        seen.append(bool(ImageFile.LOAD_TRUNCATED_IMAGES))

    thread = threading.Thread(target=look)
    strictly(lambda: (look(), thread.start(), thread.join()))
    assert seen == [False, True]


def test_a_heic_without_any_metadata():
    assert chart_error(read_image(INPUTS / "untagged.heic")) <= 6


def iccp(profile):
    return b"iCCP", b"x\0\0" + zlib.compress(profile)


P3 = icc.matrix_profile(icc.DISPLAY_P3, None)
P3_CHROMATICITIES = struct.pack(">8I", *(round(1e5 * value) for value in icc.DISPLAY_P3))
LINEAR_GREY = icc.matrix_profile(icc.SRGB, 1.0).replace(b"RGB ", b"GRAY").replace(b"rTRC", b"kTRC")
ORANGE = bytes([200, 100, 60])


@pytest.mark.parametrize(
    ("depth", "kind", "row", "chunks", "expected"),
    [
        (8, 2, bytes([16, 16, 235]), [(b"cICP", bytes([1, 1, 0, 0]))], [0, 0, 255]),
        (8, 2, ORANGE, [(b"cICP", bytes([2, 2, 0, 1])), iccp(P3)], [215, 93, 47]),
        (8, 2, ORANGE, [(b"cICP", bytes([99, 13, 0, 1])), iccp(P3)], [215, 93, 47]),
        (8, 2, ORANGE, [(b"cICP", bytes([1, 13, 0, 1])), iccp(P3)], list(ORANGE)),
        (8, 2, ORANGE, [(b"cHRM", P3_CHROMATICITIES)], [215, 93, 47]),
        (8, 2, ORANGE, [(b"sRGB", b"\0"), (b"cHRM", P3_CHROMATICITIES)], list(ORANGE)),
        (8, 2, ORANGE, [(b"tEXt", b"gamma\0high")], list(ORANGE)),
        (8, 2, ORANGE, [(b"zTXt", b"XMP\0\0" + zlib.compress(b"ab" * 600_000))], list(ORANGE)),
        (8, 0, b"\x20", [iccp(LINEAR_GREY), (b"tRNS", b"\0\0")], [99, 99, 99, 255]),
        (16, 4, b"\x20\x20\xff\xff", [iccp(LINEAR_GREY)], [99, 99, 99, 255]),
        (16, 2, struct.pack(">3H", 199, 65535, 0), [(b"cICP", bytes([1, 8, 0, 1]))], [10, 255, 0]),
        (
            16,
            6,
            struct.pack(">4H", 199, 0, 0, 999),
            [(b"gAMA", (10**5).to_bytes(4))],
            [10, 0, 0, 3],
        ),
        (16, 0, struct.pack(">H", 199), [(b"gAMA", (10**5).to_bytes(4))], [10, 10, 10]),
    ],
)
def test_pngs_rules_for_colour(tmp_path, depth, kind, row, chunks, expected):
    path = write_png(tmp_path / "a.png", 1, 1, depth, kind, [row], *chunks)
    assert read_image(path)[0, 0].tolist() == expected
    assert PngImagePlugin.MAX_TEXT_CHUNK == 2**20


@pytest.mark.parametrize("suffix", ["png", "avif"])
def test_code_points_hold_for_every_frame_and_for_a_loaded_image(tmp_path, suffix):
    path, picture = tmp_path / f"a.{suffix}", Image.fromarray(stored("display_p3.jpg"))
    (info := PngImagePlugin.PngInfo()).add(b"cICP", bytes([12, 13, 0, 1]))
    (other := picture.copy()).putpixel((0, 0), (1, 2, 3))
    options = {"pnginfo": info, "quality": 100, "subsampling": "4:4:4", "duration": 40}
    picture.save(path, append_images=[other], **options)
    path.write_bytes(path.read_bytes().replace(b"nclx\0\1", b"nclx\0\x0c"))
    assert [chart_error(frame.rgb()) <= 10 for frame in read_video(path)] == [True, True]
    with Image.open(path) as opened:
        assert [chart_error(read_image(opened)) <= 10 for _ in range(2)] == [True, True]


def test_an_avifs_clean_aperture(tmp_path):
    # A profile makes room for the box, since moving the picture's data would break its offsets.
    data = encoded(chart(), "AVIF", quality=100, subsampling="4:4:4", icc_profile=bytes(28))
    clap = struct.pack(">I4s8i", 40, b"clap", 32, 1, 16, 1, -16, 1, 0, 1)
    data = data.replace(b"\0\0\0\x28colrprof" + bytes(28), clap)
    count = data.index(b"ipma") + 14
    listed = data[count + 1 : count + 1 + data[count]]
    data = data[: count + 1] + listed.replace(b"\4", b"\x84") + data[count + 1 + len(listed) :]
    (tmp_path / "a.avif").write_bytes(data)  # The box is now marked as essential, as it must be.
    assert read_size(tmp_path / "a.avif") == (16, 32)
    assert np.abs(read_image(data) - chart()[16:32, :32].astype(int)).max() <= 3


def test_an_unused_fourth_byte_is_no_alpha():
    pixels = np.dstack([chart(), np.zeros((48, 64), np.uint8)])
    assert np.array_equal(read_image(encoded(pixels, "TIFF", "RGBA")), chart())
    assert np.array_equal(read_image(encoded(pixels, "PNG", "RGBA")), pixels)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
def test_what_transparency_hides_reaches_nothing(isa, rng, dtype):
    pixels = rng.integers(0, 256, (9, 70, 4), np.uint8)
    expected = pixels[..., :3] * (pixels[..., 3:] >= 128)
    scaled = (pixels * {np.uint8: 1.0, np.uint16: 257.0, np.float32: 1 / 255}[dtype]).astype(dtype)
    assert np.array_equal(Frame.from_rgb(scaled).rgb(), expected)
    assert np.array_equal(to_rgb(np.asfortranarray(scaled)), expected)


def test_an_open_file_is_one_example_and_not_a_list_of_them():
    red = encoded(np.full((8, 8, 3), (150, 20, 60), np.uint8), "PNG")
    mask = encoded(np.full((8, 8), 255, np.uint8), "PNG")
    taught = huelex.load().teach("wine", io.BytesIO(red), masks=io.BytesIO(mask))
    assert taught.shares(red)["wine"] == 1
