"""Every accepted form of array gives the reference's colours; the rest get a clear error."""

import ctypes
import mmap

import numpy as np
import PIL.Image
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes

import huelex
from huelex import _core
from huelex.color import to_i420, to_rgb
from huelex.io import as_pixels
from huelex.reference import color as reference
from huelex.reference import naming
from tests.lexicons import fresh, with_tables

DTYPES = ["u1", "u2", ">u2", "i2", "i4", ">i4", "i8", "u8", "f2", "f4", ">f4", "f8"]


@st.composite
def arrays(draw):
    """Pixels of any type, as a view with any order of axes and any steps."""
    shape = draw(array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=4))
    if shape and draw(st.booleans()):
        shape = (*shape[:-1], draw(st.integers(1, 300)))
    shape = (*shape, draw(st.sampled_from([3, 4])))
    dtype = np.dtype(draw(st.sampled_from(["u1"] * 4 + DTYPES)))
    steps = [draw(st.sampled_from([1, 1, 1, -1, 2, -3])) for _ in shape]
    margins = [draw(st.integers(0, 1)) for _ in shape]
    room = [n * abs(step) + margin for n, step, margin in zip(shape, steps, margins, strict=True)]
    order = draw(st.one_of(st.just(range(len(shape))), st.permutations(range(len(shape)))))
    values = np.random.default_rng(draw(st.integers(0, 99))).random([room[i] for i in order])
    top = 1 if dtype.kind == "f" else 65536 if dtype.char == "H" else 256
    array = (values * top).astype(dtype).transpose(np.argsort(order))
    array = array[tuple(slice(None, None, step) for step in steps)][tuple(map(slice, shape))]
    array.flags.writeable = False
    return array


def test_any_shape_stride_and_type(isa):
    lexicons = fresh(), with_tables(fresh())

    @settings(max_examples=250)
    @given(arrays(), st.sampled_from(["rgb", "bgr"]))
    def check(array, layout):
        rgb = array if layout == "rgb" else array[..., [2, 1, 0, 3][: array.shape[-1]]]
        lab = reference.convert(rgb)
        np.testing.assert_allclose(huelex.rgb_to_lab(array, layout=layout), lab, atol=1e-3)
        z = np.sort(naming.scores(lab, lexicons[0].parameters))
        clear = ~(z[..., -1] - z[..., -2] <= 2e-3)
        expected = naming.label(rgb, lexicons[0].parameters)
        for lexicon in lexicons:
            labels = lexicon.label(array, layout=layout)
            assert labels.shape == array.shape[:-1]
            np.testing.assert_array_equal(labels[clear], expected[clear])

    check()


@pytest.fixture(scope="module")
def fenced():
    """Bytes between two pages that cannot be read."""
    size = 4 * mmap.PAGESIZE
    memory = np.frombuffer(mmap.mmap(-1, size + 2 * mmap.PAGESIZE), np.uint8)
    for page in (0, size + mmap.PAGESIZE):
        address = ctypes.c_void_p(memory.ctypes.data + page)
        assert ctypes.CDLL(None).mprotect(address, ctypes.c_size_t(mmap.PAGESIZE), 0) == 0
    inside = memory[mmap.PAGESIZE : -mmap.PAGESIZE]
    inside[:] = np.random.default_rng(0).integers(0, 60, size)  # small floats too, however aligned
    return inside


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
def test_nothing_outside_an_array_is_read(isa, fenced, dtype):
    lexicon, size = with_tables(fresh()), np.dtype(dtype).itemsize
    for count in [*range(1, 40), 63, 64, 65, 128, 256, 257]:
        for step in 3, 4, 5:
            length = ((count - 1) * step + 3) * size
            for start in 0, len(fenced) - length:
                view = np.ndarray((count, 3), dtype, fenced, start, (step * size, size))
                for pixels in view, view[::-1]:
                    np.testing.assert_array_equal(
                        lexicon.label(pixels), lexicon.label(pixels.copy())
                    )
                    np.testing.assert_array_equal(to_rgb(pixels), to_rgb(pixels.copy()))


@pytest.mark.parametrize("step", [3, 4])
def test_nothing_outside_a_picture_is_encoded_or_sampled(isa, fenced, step):
    lexicon = huelex.load()
    for width in [*range(14, 42), *range(62, 76)]:
        start = len(fenced) - ((2 * width - 1) * step + 3)
        view = np.ndarray((2, width, 3), np.uint8, fenced, start, (width * step, step, 1))
        for pixels in view, view[..., ::-1]:
            planar = np.moveaxis(np.moveaxis(pixels, 2, 0).copy(), 0, 2)
            np.testing.assert_array_equal(to_i420(pixels), to_i420(planar))
            box = 0, 0, width, 2
            assert lexicon.describe(pixels, box) == lexicon.describe(planar, box)


def test_nothing_outside_a_plane_is_read(isa, fenced):
    lexicon = with_tables(fresh())
    for width in [*range(2, 70, 2), 126, 128, 130, 256, 258]:
        last = fenced[-2 * width :]
        for frame in (
            huelex.Frame.from_yuv(last.reshape(2, -1), *[last[None, -width // 2 :]] * 2),
            huelex.Frame.from_nv12(last.reshape(2, -1), last[None, -width:]),
            huelex.Frame.from_yuyv(last[None]),
        ):
            np.testing.assert_array_equal(lexicon.label(frame), lexicon.label(frame.rgb()))


def test_broadcast_arrays(isa):
    lexicon = with_tables(fresh())
    ramp = np.arange(256, dtype=np.uint8)[None, :, None]
    red = np.array([200, 30, 40], np.uint8)
    for source in ramp, red, ramp / 255, red / 255:
        view = np.broadcast_to(source, (3, 256, 3))
        np.testing.assert_array_equal(lexicon.label(view), lexicon.label(view.copy()))


def test_pixels_without_a_colour(isa):
    lexicon = fresh()
    red = lexicon.index("red")
    for dtype, alphas in (np.uint8, (127, 128)), (np.uint16, (32767, 32768)), (float, (0.49, 0.5)):
        top = 1 if dtype is float else np.iinfo(dtype).max
        pixels = np.array([[top, 0, 0, alpha] for alpha in alphas], dtype)
        assert lexicon.label(pixels).tolist() == [huelex.UNLABELED, red]
    floats = np.array([[1, np.nan, 0], [1, 0, 0]])
    masked = np.ma.masked_equal(np.array([[255, 7, 0], [255, 0, 0]], np.uint8), 7)
    for pixels in floats, masked:
        assert lexicon.label(pixels).tolist() == [huelex.UNLABELED, red]
        assert np.isnan(lexicon.memberships(pixels)[0]).all()
        assert lexicon.shares(pixels)["red"] == 1


def test_overshoot_is_clipped():
    np.testing.assert_array_equal(
        huelex.rgb_to_lab([1.2, -0.15, 0.5]), huelex.rgb_to_lab([1.0, 0.0, 0.5])
    )


def test_pil_images_and_paths(tmp_path, rng):
    pixels = rng.integers(0, 256, (5, 7, 3), np.uint8)
    picture = PIL.Image.fromarray(pixels)
    picture.save(tmp_path / "a.png")
    for source in picture, tmp_path / "a.png", str(tmp_path / "a.png"):
        np.testing.assert_array_equal(to_rgb(as_pixels(source)), pixels)
    for mode in "L", "P", "CMYK", "HSV":
        other = picture.convert(mode)
        np.testing.assert_array_equal(to_rgb(as_pixels(other)), np.asarray(other.convert("RGB")))


def test_cpu_tensors(rng):
    torch = pytest.importorskip("torch")
    pixels = rng.random((3, 5, 7), np.float32)
    tensor = torch.tensor(pixels, requires_grad=True)
    np.testing.assert_array_equal(
        to_rgb(tensor.permute(1, 2, 0)), to_rgb(pixels.transpose(1, 2, 0))
    )


@pytest.mark.parametrize(
    ("image", "error", "message"),
    [
        (np.zeros((3, 20, 30), np.uint8), ValueError, r"\(3, 20, 30\).*channels-first"),
        (np.zeros((20, 30), np.uint8), ValueError, "grey picture"),
        (np.full((9, 9, 3), 200.0), ValueError, "divide by 255"),
        (np.full((9, 9, 3), np.inf), ValueError, "from 0 to 1"),
        (np.full((9, 9, 3), -2.1), ValueError, "normalisation"),
        (np.full((9, 9, 3), 256), ValueError, "int64 pixels must run from 0 to 255"),
        (np.full((9, 9, 3), -1, np.int8), ValueError, "from -1"),
        (np.zeros((9, 9, 3), bool), TypeError, "bool"),
        (np.zeros((9, 9, 3), complex), TypeError, "complex128"),
        (None, TypeError, "None"),
        ([[1, 2, 3], [4]], TypeError, "cannot read this list"),
        (5, ValueError, r"shape \(\)"),
    ],
)
def test_bad_pixels(image, error, message):
    lexicon = huelex.load()
    for method in lexicon.label, lexicon.shares, lexicon.memberships, huelex.rgb_to_lab:
        with pytest.raises(error, match=message):
            method(image)


def test_bad_arguments():
    lexicon, image = huelex.load(), np.zeros((4, 6, 3), np.uint8)
    for out, message in [
        (np.zeros((6, 4), np.uint8), r"shape \(6, 4\)"),
        (np.zeros((4, 6), int), "int64"),
        (np.zeros((4, 12), np.uint8)[:, ::2], "strided"),
        (np.frombuffer(bytes(24), np.uint8).reshape(4, 6), "read-only"),
        (image.reshape(-1)[:24].reshape(4, 6), "shares memory"),
        ([], "list"),
    ]:
        with pytest.raises(ValueError, match=message):
            lexicon.label(image, out=out)
    with pytest.raises(ValueError, match=r"mask has shape \(6, 4\)"):
        lexicon.shares(image, np.ones((6, 4)))
    with pytest.raises(ValueError, match="rgb, bgr, native"):
        lexicon.label(image, layout="hsv")
    with pytest.raises(ValueError, match="threads"):
        lexicon.label(image, threads=0)
    assert lexicon.label(image, threads=10**12).shape == (4, 6)


def turns(array):
    for view in array, array.swapaxes(0, 1):
        yield from (view, view[::-1], view[:, ::-1], view[::-1, ::-1])


@pytest.mark.parametrize("shape", [(1, 70), (16, 16), (67, 131), (129, 1100)])
def test_turned_and_mirrored_views(isa, threads, rng, shape):
    lexicon, image = with_tables(fresh()), rng.integers(0, 256, (*shape, 4), np.uint8)
    for source in image, image[..., :3], image[..., :3] / 255:
        for view, expected in zip(turns(source), turns(lexicon.label(source)), strict=True):
            np.testing.assert_array_equal(lexicon.label(view, threads=threads), expected)
    for dtype in np.uint8, np.uint16:
        for view in turns(rng.integers(0, np.iinfo(dtype).max, shape, dtype)):
            np.testing.assert_array_equal(_core.copy_plane(view), view)
