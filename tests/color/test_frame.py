import pickle

import numpy as np
import pytest

from huelex import Frame, _core
from huelex.reference import color as reference


def planes(rng, height, width, down=(2, 2), depth=8):
    chroma = -(-height // down[0]), -(-width // down[1])
    dtype = np.uint8 if depth == 8 else np.uint16
    return [rng.integers(0, 1 << depth, size, dtype) for size in ((height, width), chroma, chroma)]


@pytest.mark.parametrize("matrix", ["bt601", "bt709", "bt2020"])
@pytest.mark.parametrize("full_range", [False, True])
@pytest.mark.parametrize("depth", [8, 10, 16])
def test_rgb_matches_the_reference(isa, rng, matrix, full_range, depth):
    for down in (2, 2), (1, 2), (2, 1), (1, 1):
        yuv = planes(rng, 9, 301, down, depth)
        rgb = Frame.from_yuv(*yuv, matrix, full_range, bit_depth=depth).rgb()
        assert np.abs(rgb - reference.yuv_to_rgb(*yuv, matrix, full_range, depth)).max() < 0.55


@pytest.mark.parametrize(
    ("transfer", "primaries"),
    [
        ("pq", "bt709"),
        *((transfer, "bt2020") for transfer in _core.Transfer.__members__),
        *(("sdr", primaries) for primaries in _core.Primaries.__members__),
    ],
)
def test_hdr_and_wide_gamuts_match_the_reference(isa, rng, transfer, primaries):
    yuv = planes(rng, 40, 131, depth=10)
    frame = Frame.from_yuv(*yuv, "bt2020", bit_depth=10, transfer=transfer, primaries=primaries)
    expected = reference.yuv_to_rgb(*yuv, "bt2020", False, 10, transfer, primaries)
    assert np.abs(frame.rgb() - expected).max() < 0.75


def test_packed_formats_equal_their_planes(isa, rng):
    y, u, v = planes(rng, 10, 278)
    expected = Frame.from_yuv(y, u, v).rgb()
    uv = np.dstack([u, v])
    for frame in (
        Frame.from_nv12(y, uv),
        Frame.from_nv12(y, uv.reshape(5, -1)),
        Frame.from_nv12(np.vstack([y, uv.reshape(5, -1)])),
        Frame.from_yuyv(np.dstack([y, uv.reshape(5, -1).repeat(2, axis=0)])),
        Frame.from_yuv(*(np.asfortranarray(plane) for plane in (y, u, v))),
    ):
        np.testing.assert_array_equal(frame.rgb(), expected)
    flipped = Frame.from_yuv(*(plane[::-1, ::-1] for plane in (y, u, v)))
    np.testing.assert_array_equal(flipped.rgb(), expected[::-1, ::-1])


@pytest.mark.parametrize(
    ("shape", "matrix"),
    [((576, 720), "bt601"), ((540, 960), "bt601"), ((720, 1280), "bt709"), ((1280, 720), "bt709")],
)
def test_the_matrix_goes_by_size(rng, shape, matrix):
    yuv = planes(rng, *shape)
    np.testing.assert_array_equal(Frame.from_yuv(*yuv).rgb(), Frame.from_yuv(*yuv, matrix).rgb())


def test_frames_pickle(rng):
    frame = Frame.from_yuv(*planes(rng, 5, 7), "bt709", True, time=1.5)
    copy = pickle.loads(pickle.dumps(frame))
    assert (copy.time, copy.shape) == (1.5, (5, 7))
    np.testing.assert_array_equal(copy.rgb(), frame.rgb())


def test_bad_planes_are_refused(rng):
    y, u, v = planes(rng, 8, 8)
    with pytest.raises(ValueError, match=r"half of it.*u uint8 \(3, 4\)"):
        Frame.from_yuv(y, u[:3], v[:3])
    with pytest.raises(ValueError, match="uint8"):
        Frame.from_yuv(y / 255, u, v)
    with pytest.raises(ValueError, match="bit_depth"):
        Frame.from_yuv(*planes(rng, 8, 8, depth=10))
    with pytest.raises(ValueError, match="bt601, bt709"):
        Frame.from_yuv(y, u, v, "rec709")
    with pytest.raises(ValueError, match="multiple of 4"):
        Frame.from_yuyv(np.zeros((4, 3, 2), np.uint8))
