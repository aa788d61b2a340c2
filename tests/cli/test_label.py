import json
import resource
import shutil
import signal

import av
import numpy as np
import pytest
from PIL import Image
from skimage import data

import huelex
from huelex.drawing import draw_legend
from huelex.io import read_video
from huelex.io.image import read_image
from tests.cli.commands import fails, start, succeeds, wait_for
from tests.io.samples import INPUTS, VIDEOS, centres, chart
from tests.io.videos import noise, read_sound, write_video

PLAIN = INPUTS / "plain.png"
CLIP = INPUTS / "bt601_full.mp4"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def lexicon():
    return huelex.load()


def stored_labels(path):
    with av.open(path) as container:
        terms = json.loads(container.metadata["TERMS"])
        return terms, np.stack([frame.to_ndarray() for frame in container.decode(video=0)])


@pytest.mark.parametrize("name", [*VIDEOS, "animated.gif"])
def test_video_keeps_its_frames_times_and_colours(name, lexicon):
    succeeds("label", INPUTS / name, "-o", "out.mp4", "--no-legend")
    source, written = list(read_video(INPUTS / name)), list(read_video("out.mp4"))
    assert [f.time for f in written] == pytest.approx([f.time for f in source], abs=1e-3)
    for before, after in zip(source, written, strict=True):
        assert after.shape == tuple(length + length % 2 for length in before.shape)
        expected = lexicon.render(lexicon.label(before))
        assert np.abs(centres(after.rgb()) - centres(expected)).max() <= 8


@pytest.mark.parametrize("name", ["out.mp4", "OUT.MOV", "out.mkv", "pipe:1.mp4"])
def test_video_is_tagged_h264_that_browsers_play(tmp_path, name):
    assert "6 frames" in succeeds("label", CLIP, "-o", name)
    with av.open(tmp_path / name) as container:
        codec = container.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt) == ("h264", "yuv420p")
        assert (codec.colorspace, codec.color_range, codec.color_primaries) == (1, 1, 1)
        assert container.duration == pytest.approx(240_000, abs=1000)
    data = (tmp_path / name).read_bytes()
    assert name.endswith("mkv") or data.index(b"moov") < data.index(b"mdat")


@pytest.mark.parametrize(
    ("name", "codec", "kept"),
    [
        ("a.mp4", "aac", "aac"),
        ("a.ts", "aac", "aac"),
        ("a.avi", "mp3", "mp3float"),
        ("a.mkv", "libopus", "aac"),
        ("a.mov", "pcm_s16le", "aac"),
    ],
)
@pytest.mark.parametrize("output", ["out.mp4", "out.mkv"])
def test_sound_is_kept_in_step(tmp_path, name, codec, kept, output):
    write_video(tmp_path / name, 12, sound=codec, start=0 if name == "a.avi" else 3)
    succeeds("label", name, "-o", output)
    written, begins, samples = read_sound(tmp_path / output)
    with av.open(output) as container:
        first_frame = next(container.decode(video=0)).time
    loud = np.flatnonzero(np.abs(samples) > 0.25) / 48000 + begins - first_frame
    assert written == kept
    assert (loud[0], loud[-1]) == pytest.approx((0, 1), abs=0.03)
    assert len(list(read_video(output))) == 12


def test_joined_recordings_of_two_sizes(tmp_path):
    first = write_video(tmp_path / "1.ts", 25, sound="aac")
    second = write_video(tmp_path / "2.ts", 25, sound="aac", draw=lambda i: chart(32, i)[:48])
    (tmp_path / "a.ts").write_bytes(first.read_bytes() + second.read_bytes())
    succeeds("label", "a.ts", "-o", "out.mp4", "--labels", "out.npy", "--no-legend")
    assert [frame.shape for frame in read_video("out.mp4")] == [(48, 64)] * 50
    assert len(read_sound(tmp_path / "out.mp4")[2]) == pytest.approx(96000, abs=4000)
    unlabeled = np.load("out.npy")[-1] == huelex.UNLABELED
    assert unlabeled.all(axis=1).tolist() == [True] * 12 + [False] * 24 + [True] * 12


def test_styles(lexicon):
    source = read_image(PLAIN)
    flat = lexicon.render(lexicon.label(source))
    for style in ("flat", "overlay", "side"):
        succeeds("label", PLAIN, "-o", f"{style}.png", "--style", style, "--no-legend")
    assert np.array_equal(read_image("flat.png"), flat)
    assert np.array_equal(read_image("side.png"), np.hstack([source, flat]))
    assert np.abs(read_image("overlay.png") - (0.6 * flat + 0.4 * source)).max() <= 2


def test_the_legend_stands_beneath_and_shows_what_is_drawn(lexicon):
    succeeds("label", PLAIN, "-o", "all.png")
    succeeds("label", PLAIN, "-o", "red.png", "--only", "RED")
    red = lexicon.colors[lexicon.index("red")]

    def swatches(path):
        bar = read_image(path)[144:]
        squares = bar[:-2, :-2] * (bar[:-2, :-2] == bar[2:, 2:])
        shown = [(squares == color).all(axis=2).sum() > 30 for color in lexicon.colors]
        return {term for term, there in zip(lexicon.terms, shown, strict=True) if there}

    assert swatches("all.png") == set(lexicon.terms)
    assert swatches("red.png") - {"black"} == {"red"}
    patches = centres(read_image("red.png")[:144]).reshape(12, 3)
    assert patches[0].tolist() == red.tolist()
    assert np.ptp(patches[1:], axis=1).max() == 0


def test_labels_of_a_picture_are_lossless(lexicon):
    expected = lexicon.label(read_image(INPUTS / "rgba.png"))
    succeeds("label", INPUTS / "rgba.png", "-o", "out.npy", "--labels", "out.png")
    assert np.array_equal(np.load("out.npy"), expected)
    with Image.open("out.png") as picture:
        assert picture.mode == "P"
        assert np.array_equal(picture, expected)
        assert tuple(json.loads(picture.info["terms"])) == lexicon.terms


def test_labels_of_a_video_are_lossless(lexicon):
    source = INPUTS / "odd_size.webm"
    expected = np.stack([lexicon.label(frame) for frame in read_video(source)])
    succeeds("label", source, "-o", "out.npy", "--labels", "out.mkv", "--no-context", "--no-steady")
    assert np.array_equal(np.load("out.npy"), expected)
    terms, labels = stored_labels("out.mkv")
    assert tuple(terms) == lexicon.terms
    assert np.array_equal(labels, expected)


@pytest.mark.parametrize(
    "options", [[], ["--no-context"], ["--no-steady"], ["--steady", "--context"]]
)
def test_context_and_steady_labels(lexicon, tmp_path, options):
    def speckled(index):
        grain = np.random.default_rng(index).integers(-6, 7, (48, 64, 3))
        return (data.astronaut()[:480:10, ::8] + grain).clip(0, 255).astype(np.uint8)

    frames = list(read_video(write_video(tmp_path / "a.mp4", draw=speckled)))
    succeeds("label", "a.mp4", "-o", "out.npy", *options)
    if "--no-steady" not in options:
        stream = huelex.Stream(lexicon, context="--no-context" not in options)
        expected = [stream.label(frame) for frame in frames]
    else:
        expected = [lexicon.label(frame, context=True) for frame in frames]
    assert np.array_equal(np.load("out.npy"), expected)
    assert not np.array_equal(expected, [lexicon.label(frame) for frame in frames])


def test_a_term_that_no_font_can_write_is_shown_as_its_code():
    red = np.array([[200, 30, 40]], np.uint8)
    assert np.array_equal(draw_legend(["\U0010fff0"], red, 200), draw_legend(["#c81e28"], red, 200))


def test_tags_can_be_overridden(lexicon, tmp_path):
    path = write_video(tmp_path / "a.mkv", codec="ffv1", full_range=True, tagged=False)
    options = ["--matrix", "BT709", "--range", "full", "--style", "side", "--no-legend"]
    succeeds("label", path, "-o", "out.mp4", *options)
    assert np.abs(centres(next(read_video("out.mp4")).rgb()[:, :64]) - chart(1)).max() <= 10


@pytest.mark.parametrize(
    ("name", "count"), [("truncated.mkv", 17), ("truncated_midstream.mp4", 15)]
)
def test_a_cut_video_is_kept_and_reported(name, count):
    line = fails("label", INPUTS / name, "-o", "out.mp4", "--labels", "out.npy")
    assert f"ends at {(count - 1) / 25:.2f} s" in line
    assert "kept in out.mp4" in line
    assert len(list(read_video("out.mp4"))) == len(np.load("out.npy")) == count


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([INPUTS / "truncated.jpg", "-o", "out.png"], "truncated"),
        ([INPUTS / "truncated_no_index.mp4", "-o", "out.mp4"], "cut short"),
        ([INPUTS / "README.md", "-o", "out.mp4"], "not a picture or video"),
        (["missing.mp4", "-o", "out.mp4"], "missing.mp4: No such file"),
        ([CLIP], "give -o"),
        ([CLIP, "-o", "out.png"], "write .mp4 instead"),
        ([CLIP, "-o", "out.xyz"], "must end in"),
        ([CLIP, "--labels", "out.mp4"], ".png .npy .mkv"),
        ([CLIP, "-o", "out.mkv", "--labels", "out.mkv"], "same name"),
        ([CLIP, "-o", "nowhere/out.mp4"], "no folder"),
        ([CLIP, "-o", "out.mp4", "--only", "mauve"], "mauve"),
        (["camera:front", "-o", "out.mp4"], "camera:0"),
    ],
)
def test_a_mistake_takes_one_line_and_leaves_no_file(tmp_path, arguments, cause):
    assert cause in fails("label", *arguments)
    assert not list(tmp_path.iterdir())


def test_nothing_is_overwritten_unasked_and_an_input_never(tmp_path):
    shutil.copy(PLAIN, "in.png")
    (tmp_path / "link.png").symlink_to("in.png")
    (tmp_path / "out.png").write_text("mine")
    assert "--overwrite" in fails("label", "in.png", "-o", "out.png")
    assert (tmp_path / "out.png").read_text() == "mine"
    succeeds("label", "in.png", "-o", "out.png", "--overwrite")
    assert read_image("out.png").shape[1] == 192
    for name in ("in.png", "link.png"):
        assert "never overwritten" in fails("label", "in.png", "-o", name, "--overwrite")
    assert (tmp_path / "in.png").read_bytes() == PLAIN.read_bytes()


@pytest.mark.parametrize("option", [("-o", "out.mp4"), ("--labels", "out.npy")])
def test_a_full_disk_is_an_error(tmp_path, option):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))

    write_video(tmp_path / "a.mp4", 50, draw=noise)
    process = start("label", "a.mp4", *option, preexec_fn=small_disk)
    [line] = process.communicate()[1].splitlines()
    assert process.returncode == 1
    assert "File too large" in line
    assert ".huelex-" not in line
    assert [path.name for path in tmp_path.iterdir()] == ["a.mp4"]


def test_ctrl_c_leaves_no_file(tmp_path):
    part = write_video(tmp_path / "a.h264", 10, draw=lambda index: chart(160, index))
    part.write_bytes(part.read_bytes() * 2000)
    process = start("label", "a.h264", "-o", "out.mp4")
    wait_for(lambda: any(path.stat().st_size for path in tmp_path.glob(".*.mp4")))
    process.send_signal(signal.SIGINT)
    assert "Traceback" not in process.communicate()[1]
    assert process.returncode == 130
    assert [path.name for path in tmp_path.iterdir()] == ["a.h264"]


def test_demo(tmp_path, lexicon):
    (tmp_path / "huelex-demo.mp4").write_text("mine")
    assert str(tmp_path / "huelex-demo-2.mp4") in succeeds("demo")
    assert (tmp_path / "huelex-demo.mp4").read_text() == "mine"
    with read_video("huelex-demo-2.mp4") as clip:
        assert clip.count == 120
        named = next(clip).rgb()[:540, 960:]
    assert min(lexicon.shares(named).values()) > 0.003
