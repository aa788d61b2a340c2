import struct

import av
import numpy as np
import pytest

import huelex
from huelex.io import read_video
from huelex.io.image import _icc as icc
from huelex.reference import color as reference
from tests.cli.commands import succeeds
from tests.io.pictures import stored
from tests.io.samples import chart, chart_error
from tests.io.videos import add_box, check_clip, remux, write_frames, write_video

LINEAR = np.vectorize(reference.to_linear)
CURVES = {
    4: lambda light: light ** (1 / 2.2),
    5: lambda light: light ** (1 / 2.8),
    8: lambda light: np.vectorize(reference.from_linear)(light) ** 2.4,  # As BT.1886 shows it.
    13: np.vectorize(reference.from_linear),
    17: lambda light: (48 / 52.37 * light) ** (1 / 2.6),
}


@pytest.mark.parametrize(
    ("code", "primaries", "transfer"),
    [
        *((4, "bt470m", 4), (5, "bt470bg", 5), (6, "smpte170m", 13), (8, "film", 13)),
        *((1, "bt709", 8), (10, "xyz", 17), (11, "dci_p3", 13), (22, "ebu3213", 13)),
    ],
)
def test_code_points(tmp_path, code, primaries, transfer):
    colors = np.array([[[200, 60, 40], [70, 170, 90], [60, 80, 190]]]).repeat(16, 0).repeat(16, 1)
    signal = CURVES[transfer](LINEAR(colors / 255) @ np.linalg.inv(reference.to_bt709(primaries)).T)
    tags = {"color_primaries": code, "color_trc": transfer}
    options = {"codec": "ffv1", "pixel_format": "yuv444p12le", "tags": tags}
    path = write_video(tmp_path / "a.mkv", 1, draw=lambda _: 255 * signal, **options)
    assert np.abs(next(read_video(path)).rgb() - colors).max() <= 1


def test_smpte_240m_is_not_read_as_bt709(tmp_path):
    options = {"codec": "ffv1", "pixel_format": "yuv444p", "matrix": "240m"}
    check_clip(write_video(tmp_path / "a.mkv", **options), tolerance=2)


@pytest.mark.parametrize(
    ("code", "name"), [(8, "YCgCo"), (10, "constant luminance"), (14, "ICtCp")]
)
def test_other_matrices_are_refused_by_name(tmp_path, code, name):
    path = write_video(tmp_path / "a.mkv", codec="ffv1", tags={"colorspace": code})
    with pytest.raises(ValueError, match=name):
        next(read_video(path))
    check_clip(path, matrix="bt709")


@pytest.mark.parametrize(("codec", "matrix"), [("mpeg4", "bt601"), ("libx264", "bt709")])
def test_untagged_high_definition_goes_by_the_codec_and_says_so(tmp_path, codec, matrix):
    def draw(_):
        return chart(1).repeat(16, 0).repeat(320, 1)

    options = {"codec": codec, "matrix": matrix, "tagged": False}
    clip = read_video(path := write_video(tmp_path / "a.mp4", 1, draw=draw, **options))
    assert chart_error(next(clip).rgb()) <= 5
    assert [matrix in assumption for assumption in clip.assumptions] == [True]
    assert f"read as {matrix} (--matrix" in succeeds("label", path, "-o", tmp_path / "b.mp4")
    assert "read as" not in succeeds("label", path, "-o", tmp_path / "c.mp4", "--matrix", matrix)


def test_an_icc_profile_is_applied(tmp_path):
    path = write_video(tmp_path / "a.mp4", 3, draw=lambda _: stored("display_p3.jpg"))
    assert chart_error(next(read_video(path)).rgb()) > 15
    add_box(path, b"colr", b"prof" + icc.matrix_profile(icc.DISPLAY_P3, None))
    assert max(chart_error(frame.rgb()) for frame in read_video(path)) <= 10


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
@pytest.mark.parametrize(("profile", "compatible"), [(5, 0), (8, 2)])
def test_dolby_vision_is_read_only_with_a_compatible_layer(tmp_path, suffix, profile, compatible):
    options = {"codec": "libx265", "options": {"x265-params": "log-level=0:lossless=1"}}
    path = write_video(tmp_path / "a.mp4", **options)
    add_box(path, b"dvcC", struct.pack(">BBHB19x", 1, 0, profile << 9 | 0b1101, compatible << 4))
    path = path if suffix == "mp4" else remux(path, tmp_path / "a.mkv")
    if compatible:
        check_clip(path)
    else:
        with pytest.raises(ValueError, match="Dolby Vision"):
            next(read_video(path))


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
@pytest.mark.parametrize(("left", "top", "width", "height"), [(16, 8, 32, 24), (15, 7, 34, 27)])
@pytest.mark.parametrize("turn", [None, (90,), (180,), (270, True)], ids=str)
def test_only_the_clean_aperture_is_shown(tmp_path, suffix, turn, left, top, width, height):
    upright = next(read_video(write_video(tmp_path / "whole.mp4", 1))).rgb()
    expected = upright[top : top + height, left : left + width]
    if turn:
        expected = np.rot90(expected, turn[0] // 90)[:, :: -1 if turn[1:] else 1]
    path = write_video(tmp_path / "a.mp4", 1, turn=turn)
    centre = 2 * left + width - 64, 2, 2 * top + height - 48, 2
    add_box(path, b"clap", struct.pack(">8i", width, 1, height, 1, *centre))
    path = path if suffix == "mp4" else remux(path, tmp_path / "a.mkv")
    assert np.array_equal(next(read_video(path)).rgb(), expected)


def test_each_field_keeps_its_own_chroma(tmp_path):
    red, yellow = (81, 90, 240), (210, 16, 146)
    planes = [np.full((64 >> (c > 0),) * 2, yellow[c], np.uint8) for c in range(3)]
    for plane, value in zip(planes, red, strict=True):
        plane[1::2] = value
    frame = av.VideoFrame.from_ndarray(np.concatenate(planes, None).reshape(-1, 64), "yuv420p")
    options = {"crf": "1", "flags": "+ildct+ilme", "x264-params": "tff=1"}
    lexicon = huelex.load()
    labels = lexicon.label(
        next(read_video(write_frames(tmp_path / "a.ts", "libx264", [frame], options)))
    )
    assert (labels[0::2] == lexicon.index("yellow")).all()
    assert (labels[1::2] == lexicon.index("red")).all()


@pytest.mark.parametrize(
    ("name", "codec", "form"),
    [("a.avi", "rawvideo", "bgra"), ("a.avi", "huffyuv", "bgra"), ("a.mov", "qtrle", "argb")],
)
@pytest.mark.parametrize(("alphas", "reds"), [([0, 0, 0], [1, 1, 1]), ([0, 255, 0], [0, 1, 0])])
def test_a_fourth_byte_is_alpha_only_if_it_is_ever_used(tmp_path, name, codec, form, alphas, reds):
    pixels = [np.full((16, 16, 4), (200, 30, 40, alpha), np.uint8) for alpha in alphas]
    frames = [av.VideoFrame.from_ndarray(p, "rgba").reformat(format=form) for p in pixels]
    clip = read_video(write_frames(tmp_path / name, codec, frames))
    assert [huelex.load().shares(frame)["red"] for frame in clip] == reds
    assert bool(clip.assumptions) == (not any(alphas))
