"""Naming in all its other forms: sizes, types, strides, lexicons, first calls, and the rest."""

import subprocess
import sys

import cv2
import numpy as np
import pytest

import huelex
from bench.bench_naming import SPARE, TABLE, warm
from bench.conftest import rotating
from bench.name_table import NameTable
from bench.pictures import SIZES, i420, pictures
from huelex.color import SPACES, convert, to_i420
from huelex.reference import color, naming
from tests.lexicons import fresh, random_lexicon

pytestmark = pytest.mark.usefixtures("data_dir")


def race_label(race, job, lexicon, images, threads):
    out, spare = np.empty((2, *images[0].shape[:2]), np.uint8)
    table = NameTable(lexicon, threads)
    peers = {TABLE: rotating(lambda a: table.label(a, spare), images)}
    if images[0].dtype != np.uint8:
        scale = np.float32(1 / 65535 if images[0].dtype == np.uint16 else 1)
        floats = np.empty(images[0].shape, np.float32)

        def lab(image):
            if image.dtype != np.float32:
                image = np.multiply(image, scale, floats, casting="unsafe")
            return cv2.cvtColor(image, cv2.COLOR_RGB2Lab, floats)

        peers["OpenCV float Lab alone"] = rotating(lab, images)
    labels, image = race(
        job,
        warm(lambda a: (lexicon.label(a, out=out, threads=threads), a), images),
        peers,
    )
    expected = naming.label(image[::9, ::9], lexicon.parameters, lexicon.space)
    assert (labels[::9, ::9] != expected).mean() < 2e-3


@pytest.mark.parametrize("size", SIZES)
def test_sizes(race, size, threads):
    race_label(race, f"label, {size}", fresh(), pictures("photographs", size), threads)


FORMS = {
    "RGBA": lambda a: cv2.cvtColor(a, cv2.COLOR_RGB2RGBA),
    "reversed channels": lambda a: a[..., ::-1],
    "a crop": lambda a: a[100:900, 300:1500],
    "every second pixel": lambda a: a[::2, ::2],
    "mirrored": lambda a: a[:, ::-1],
    "transposed": lambda a: a.swapaxes(0, 1),
    "channels first in memory": lambda a: np.moveaxis(np.moveaxis(a, 2, 0).copy(), 0, 2),
    "uint16": lambda a: a * np.uint16(257),
    "float64": lambda a: a / 255,
    # The last two hold 8-bit levels, which huelex notices. These do not.
    "uint16 between the 8-bit levels": lambda a: cv2.blur(a * np.uint16(257), (2, 2)),
    "float32 between the 8-bit levels": lambda a: cv2.blur(a / np.float32(255), (2, 2)).clip(0, 1),
}


@pytest.mark.parametrize("form", FORMS)
def test_forms(race, form, threads):
    images = [FORMS[form](image) for image in pictures("photographs")[:4]]
    race_label(race, f"label, 1080p, {form}", fresh(), images, threads)


@pytest.mark.parametrize("count", [25, 255])
def test_terms(race, count, threads):
    lexicon = fresh("extended") if count == 25 else random_lexicon(count)
    race_label(
        race, f"label, 1080p, {len(lexicon)} terms", lexicon, pictures("photographs"), threads
    )


@pytest.mark.parametrize("space", SPACES)
def test_spaces(race, space, threads):
    images = pictures("photographs")
    code = cv2.COLOR_RGB2Luv if space == "luv" else cv2.COLOR_RGB2Lab
    out, floats = np.empty((2, 1080, 1920, 3), np.float32)

    def opencv(image):
        return cv2.cvtColor(np.multiply(image, np.float32(1 / 255), floats), code, floats)

    converted, image = race(
        f"convert, 8-bit 1080p to {space}",
        rotating(lambda a: (convert(a, space, out=out, threads=threads), a), images),
        {f"OpenCV float {'Luv' if space == 'luv' else 'Lab'}": rotating(opencv, images)},
    )
    np.testing.assert_allclose(converted[::9], color.convert(image[::9], space), atol=1e-3)


@pytest.mark.parametrize("size", ["64 x 64", "VGA", "1080p"])
def test_first_call(race, size, threads):
    images, photo = pictures("photographs", size), huelex.load()
    out, spare = np.empty((2, *images[0].shape[:2]), np.uint8)

    def new():
        return huelex.Lexicon(photo.terms, photo.parameters, colors=photo.colors)

    def lab(image):
        return cv2.cvtColor(image / np.float32(255), cv2.COLOR_RGB2Lab)

    labels, image = race(
        f"a new lexicon and its first label, {size}",
        rotating(lambda a: (new().label(a, out=out, threads=threads), a), images),
        {
            "making its 32³ table with huelex, then using it": rotating(
                lambda a: NameTable(new(), threads).label(a, spare), images
            ),
            "OpenCV float Lab alone": rotating(lab, images),
        },
    )
    np.testing.assert_array_equal(labels, photo.label(image))


@pytest.mark.parametrize("layout", ["NV12", "YUYV"])
def test_camera_formats(race, layout, threads):
    lexicon, images = fresh(), pictures("footage")
    table, rgb = NameTable(lexicon, threads), np.empty_like(images[0])
    if layout == "YUYV":
        buffers = [cv2.cvtColor(image, cv2.COLOR_RGB2YUV_YUYV) for image in images]
        wrap, code = huelex.Frame.from_yuyv, cv2.COLOR_YUV2RGB_YUYV
    else:
        planar = [i420(image)[0] for image in images]
        buffers = [
            np.vstack([p[:1080], p[1080:].reshape(2, -1).T.reshape(540, -1)]) for p in planar
        ]
        wrap, code = huelex.Frame.from_nv12, cv2.COLOR_YUV2RGB_NV12
    out = np.empty_like(SPARE)
    labels, buffer = race(
        f"Frame and label, 1080p {layout}",
        warm(lambda b: (lexicon.label(wrap(b), out=out, threads=threads), b), buffers),
        {
            "OpenCV to RGB, then the table": rotating(
                lambda b: table.label(cv2.cvtColor(b, code, rgb), SPARE), buffers
            )
        },
    )
    np.testing.assert_array_equal(labels, lexicon.label(wrap(buffer).rgb()))


def test_yuv_conversions(race, threads):
    buffers, frames = zip(*map(i420, pictures("footage")), strict=True)
    out, spare = np.empty((2, 1080, 1920, 3), np.uint8)
    rgb, frame = race(
        "Frame.rgb, 1080p I420",
        rotating(lambda f: (f.rgb(out=out, threads=threads), f), frames),
        {"OpenCV": rotating(lambda b: cv2.cvtColor(b, cv2.COLOR_YUV2RGB_I420, spare), buffers)},
    )
    expected = cv2.cvtColor(buffers[frames.index(frame)], cv2.COLOR_YUV2RGB_I420)
    assert np.abs(rgb.astype(int) - expected).max() <= 2


def test_to_i420(race, threads):
    images = pictures("footage")
    planes, image = race(
        "to_i420, 1080p",
        rotating(lambda a: (to_i420(a, threads=threads), a), images),
        {
            "OpenCV, which drops chroma samples unaveraged": rotating(
                lambda a: cv2.cvtColor(a, cv2.COLOR_RGB2YUV_I420), images
            )
        },
    )
    assert np.abs(planes[:1080] - color.rgb_to_i420(image)[0]).max() < 0.6


def test_mask(race, threads):
    lexicon, images = fresh(), pictures("photographs")
    table, red = NameTable(lexicon, threads), lexicon.index("red")
    mask, image = race(
        "mask, 1080p",
        warm(lambda a: (lexicon.mask(a, "red", threads=threads), a), images),
        {"the table, then ==": rotating(lambda a: table.label(a, SPARE) == red, images)},
    )
    np.testing.assert_array_equal(mask, lexicon.label(image) == red)


def test_masked_shares(race, threads):
    lexicon, images = fresh(), pictures("photographs")
    table, mask = NameTable(lexicon, threads), images[0][..., 1] > 128
    shares, image = race(
        "shares within a mask, 1080p",
        warm(lambda a: (lexicon.shares(a, mask, threads=threads), a), images),
        {
            "the table, then np.bincount": rotating(
                lambda a: np.bincount(table.label(a, SPARE)[mask]), images
            )
        },
    )
    assert shares["red"] == lexicon.mask(image, "red")[mask].mean()


def test_describe_masks(race, threads):
    lexicon, image = fresh(), pictures("collages")[0]
    masks = np.zeros((16, 1080, 1920), bool)
    for k, mask in enumerate(masks):
        mask[k // 4 * 270 + 40 :, k % 4 * 480 + 60 :][:190, :360] = True
    table = NameTable(lexicon, threads)

    def votes():
        labels = table.label(image, SPARE)
        return [np.bincount(labels[mask]).argmax() for mask in masks]

    regions = race(
        "describe, 16 masks of 1080p",
        lambda: lexicon.describe(image, masks=masks, threads=threads),
        {"the table, then a vote in each": votes},
    )
    assert regions[5].shares == pytest.approx(lexicon.shares(image, masks[5]), abs=0.03)


def test_memberships(race, threads):
    lexicon, images = fresh(), pictures("photographs")
    table, (out, spare) = NameTable(lexicon, threads), np.empty((2, 1080, 1920, 11), np.float32)
    memberships, image = race(
        "memberships, 1080p",
        rotating(lambda a: (lexicon.memberships(a, out=out, threads=threads), a), images),
        {TABLE: rotating(lambda a: table.memberships(a, spare), images)},
    )
    expected = naming.memberships(color.convert(image[::50]), lexicon.parameters)
    np.testing.assert_allclose(memberships[::50], expected, atol=1e-3)


@pytest.mark.parametrize("overlay", [False, True])
def test_render(race, overlay, threads):
    lexicon, images = fresh(), pictures("photographs")
    pairs = [(lexicon.label(image), image if overlay else None) for image in images]
    palette = np.zeros((256, 1, 3), np.uint8)
    palette[: len(lexicon), 0] = lexicon.colors
    out, spare = np.empty((2, 1080, 1920, 3), np.uint8)

    def opencv(pair):
        flat = cv2.applyColorMap(pair[0], palette, spare)
        return cv2.addWeighted(flat, 0.5, pair[1], 0.5, 0, spare) if overlay else flat

    rendered, pair = race(
        "render over the picture, 1080p" if overlay else "render, 1080p",
        rotating(lambda pair: (lexicon.render(*pair, out=out, threads=threads), pair), pairs),
        {"OpenCV colour map": rotating(opencv, pairs)},
    )
    assert np.abs(rendered.astype(int) - opencv(pair)).max() <= 1


def test_stream(race, threads):
    lexicon, images = fresh(), pictures("footage")
    stream, out = huelex.Stream(lexicon), np.empty_like(SPARE)
    table = NameTable(lexicon, threads)
    race(
        "Stream, 1080p",
        warm(lambda a: stream.label(a, out=out, threads=threads), images),
        {"the table alone": rotating(lambda a: table.label(a, SPARE), images)},
    )
    stream.reset()
    np.testing.assert_array_equal(stream.label(images[0]), lexicon.label(images[0]))


def python(*arguments):
    return lambda: subprocess.check_output([sys.executable, *arguments], text=True)


@pytest.mark.parametrize(
    ("job", "arguments", "most", "expected"),
    [
        ("import huelex", ("-c", "import huelex; print(huelex.UNLABELED)"), 1.3, "255"),
        ("huelex name c81e28", ("-m", "huelex", "name", "c81e28"), 2, "red"),
        ("huelex info", ("-m", "huelex", "info"), 2, "version"),
    ],
)
def test_start_up(race, job, arguments, most, expected):
    peer = "import numpy"
    printed = race(job, python(*arguments), {peer: python("-c", peer)}, {peer: 1 / most}, rounds=15)
    assert printed.startswith(expected)
