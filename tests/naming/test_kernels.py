"""Scores, labels and tables against the reference and against each other."""

import csv

import numpy as np
import pytest

import huelex
from huelex import Frame
from huelex.color import SPACES
from huelex.reference import color, naming
from tests.lexicons import all_colors, fresh, random_lexicon, with_tables


@pytest.fixture
def direct():
    """Labels without tables."""

    def label(lexicon, image):
        huelex.use_tables(False)
        try:
            return lexicon.label(image)
        finally:
            huelex.use_tables(True)

    return label


def assert_labels_match(labels, image, lexicon):
    """Where they differ from the reference's, its two best scores are within 2e-3."""
    doubtful = image[labels != naming.label(image, lexicon.parameters, lexicon.space)]
    z = np.sort(naming.scores(color.convert(doubtful, lexicon.space), lexicon.parameters))
    assert (np.diff(z[:, -2:]) <= 2e-3).all()
    assert labels.max() < len(lexicon)


@pytest.mark.parametrize("count", [1, 2, 3, 4, 8, 11, 16, 17, 33, 255])
def test_any_number_of_terms(isa, threads, rng, count):
    lexicon = random_lexicon(count)
    image = rng.integers(0, 256, (23, 271, 3), np.uint8)
    lab = color.convert(image)
    expected = naming.memberships(lab, lexicon.parameters)
    away = np.linalg.norm(lab[..., None, :] - lexicon.parameters[:, :3], axis=-1) > 1
    assert np.abs(lexicon.memberships(image, threads=threads) - expected)[away].max() < 1e-3
    native = lexicon.memberships(lab, layout="native", threads=threads)
    assert np.abs(native - expected)[away].max() < 1e-4
    assert_labels_match(lexicon.label(image, threads=threads), image, lexicon)


@pytest.mark.parametrize("space", SPACES)
def test_each_space(isa, rng, space):
    lexicon = with_tables(random_lexicon(11, space))
    image = rng.integers(0, 256, (9001, 3), np.uint8)
    assert_labels_match(lexicon.label(image), image, lexicon)


def test_tails(isa, rng):
    lexicon = fresh()
    pixels = rng.integers(0, 256, (600, 3), np.uint8)
    labels, memberships = lexicon.label(pixels), lexicon.memberships(pixels)
    expected = naming.memberships(color.convert(pixels), lexicon.parameters)
    assert np.abs(memberships - expected).max() < 1e-3
    for way in lexicon, with_tables(fresh()):
        for count in [*range(150), 255, 257, 599]:
            room = np.full(count + 128, 77, np.uint8)
            way.label(pixels[:count], out=room[64:-64])
            np.testing.assert_array_equal(room, np.pad(labels[:count], 64, constant_values=77))
            room = np.full((count + 4, len(way)), 77, np.float32)
            way.memberships(pixels[:count], out=room[2:-2])
            expected = np.pad(memberships[:count], [(2, 2), (0, 0)], constant_values=77)
            np.testing.assert_array_equal(room, expected)


def test_at_the_centre_h_is_the_shortest_semi_axis(isa):
    lexicon = huelex.Lexicon(["one"], [[50, 10, -20, 30, 7, 12, 0.3, 0.2, 0.1, 0.5]])
    assert lexicon.scores([50, 10, -20], layout="native") == pytest.approx([3.5], abs=1e-5)


def test_labels_come_from_scores_where_all_memberships_vanish(isa):
    lexicon = huelex.Lexicon(["far", "near"], [[x, 0, 0, 1, 1, 1, 0, 0, 0, 1] for x in (900, 700)])
    assert lexicon.memberships((0, 0, 0)).max() < 1e-30
    assert lexicon.name((0, 0, 0)) == "near"


def test_the_authors_memberships(isa, data_dir):
    with (data_dir / "naming/peers/ellipsoids.csv").open() as file:
        rows = [row for row in csv.reader(file) if row[0] == "epcs_2016"]
    lexicon = huelex.Lexicon([row[2] for row in rows], np.array([row[3:] for row in rows], float))
    table = np.genfromtxt(
        data_dir / "naming/peers/epcs_2016_memberships.csv", delimiter=",", names=True
    )
    points = np.column_stack([table[name] for name in ("L8", "a8", "b8")])
    expected = np.column_stack([table[term] for term in lexicon.terms])
    assert np.abs(lexicon.memberships(points, layout="native") - expected).max() < 1e-4


@pytest.fixture(scope="module")
def cube():
    colors, parameters = all_colors(), huelex.load().parameters
    return colors, np.concatenate([naming.label(part, parameters) for part in np.split(colors, 16)])


def test_table_kernel_and_reference_on_every_colour(isa, threads, cube, direct):
    colors, expected = cube
    lexicon = fresh()
    labels = direct(lexicon, colors)
    assert lexicon.table_bytes == 0
    for _filling_then_full in range(2):
        assert np.array_equal(lexicon.label(colors, threads=threads), labels)
    assert 0 < lexicon.table_bytes <= 4e6
    differ = labels != expected
    assert_labels_match(labels[differ], colors[differ], lexicon)


@pytest.mark.parametrize("count", [31, 32, 255])
def test_tables_of_large_lexicons(isa, threads, direct, count):
    """These have many runs that no entry has room for, and from 32 terms a wider code."""
    colors, lexicon = all_colors()[1600:1728], with_tables(random_lexicon(count))
    expected = direct(lexicon, colors)
    for _filling_then_full in range(2):
        assert np.array_equal(lexicon.label(colors, threads=threads), expected)
    assert lexicon.table_bytes <= 4e6


def odd_lexicon(space):
    """Needles, discs, twins, a far giant and a speck."""
    lexicon = random_lexicon(18, space, seed=1)
    parameters = lexicon.parameters.copy()
    parameters[:5, 3:6] = (300, 1, 2), (0.5, 90, 90), (1e6, 1e-6, 30), (1e-6,) * 3, (1e6,) * 3
    parameters[4, :3], parameters[4, 9] = (1e6, 0, 0), 1e-3
    parameters[16] = parameters[6]
    parameters[17] = parameters[7] + 1e-4
    return huelex.Lexicon(lexicon.terms, parameters, space)


@pytest.mark.parametrize("space", SPACES)
@pytest.mark.parametrize("make", [odd_lexicon, lambda space: random_lexicon(11, space)])
def test_cells_give_the_direct_kernels_labels(isa, rng, direct, make, space):
    """A wrong bound shows first at a cell's corners, and next to black."""
    corners = np.indices((65, 65, 65)).reshape(3, -1).T[::3] / 64
    below = np.nextafter(corners.astype(np.float32), 0)
    inside = rng.random((30_000, 3)) ** rng.choice([1, 8], (30_000, 1))
    colors = np.vstack([corners, below, inside]).astype(np.float32)
    colors[::101, 1] = np.nan
    lexicon = make(space)
    assert np.array_equal(lexicon.label(colors), direct(lexicon, colors))
    assert lexicon.table_bytes > 0


@pytest.mark.parametrize("count", [11, 130])
def test_spaced_and_planar_pixels_through_the_table(isa, rng, direct, count):
    lexicon = with_tables(random_lexicon(count))
    for width in 1, 2, 17, 130, 301, 1111:
        image = rng.integers(90, 150, (2, width, 3), np.uint8)
        planar = np.moveaxis(np.moveaxis(image, 2, 0).copy(), 0, 2)
        for view in image[:, ::2], image[:, ::3, ::-1], planar, planar[:, 1:, ::-1]:
            np.testing.assert_array_equal(lexicon.label(view), direct(lexicon, view.copy()))


DEPTHS = {
    "uint16": lambda a: a * np.uint16(257),
    "float32": lambda a: a / np.float32(255),
    "float64": lambda a: a / 255,
}


@pytest.mark.parametrize("depth", DEPTHS)
def test_deep_levels_are_the_8_bit_colours(isa, depth):
    """To the last bit, which lets them use the 8-bit table."""
    levels = np.arange(256, dtype=np.uint8)[:, None] + np.array([0, 85, 170], np.uint8)
    lexicon = huelex.load()
    np.testing.assert_array_equal(lexicon.scores(DEPTHS[depth](levels)), lexicon.scores(levels))


@pytest.mark.parametrize("depth", DEPTHS)
def test_deep_pixels_through_the_table(isa, rng, direct, depth):
    """Rounding decides between twin terms, so a pixel taken for a level would often show."""
    parameters = np.tile([50.0, 0, 0, 40, 40, 40, 0, 0, 0, 0.2], (2, 1))
    parameters[1, 3] += 1e-5
    lexicon = with_tables(huelex.Lexicon(["one", "other"], parameters))
    for width in 1, 11, 67, 2500:
        image = DEPTHS[depth](rng.integers(100, 156, (40, width + 1, 4), np.uint8))[:, 1:]
        step = 1 if depth == "uint16" else 1e-6
        image[np.arange(30), rng.integers(0, width, 30), rng.integers(0, 3, 30)] += step
        packed = image[..., :3].copy()
        planar = np.moveaxis(np.moveaxis(image, 2, 0).copy(), 0, 2)
        for view in image, image[..., :3], packed, packed[::-1, :, ::-1], planar, planar[..., :3]:
            np.testing.assert_array_equal(lexicon.label(view), direct(lexicon, view))


def every_yuv():
    """4:2:0 planes that hold each of the 2^24 triples once."""
    chroma = np.arange(1 << 16).repeat(64).reshape(2048, 2048)
    first = 4 * (np.arange(2048) % 64)
    y = np.tile(
        np.stack([first[:, None] + [0, 1], first[:, None] + [2, 3]]).reshape(2, -1), (2048, 1)
    )
    return [plane.astype(np.uint8) for plane in (y, chroma % 256, chroma // 256)]


@pytest.mark.parametrize(("matrix", "full_range"), [("bt601", True), ("bt709", False)])
def test_frames_equal_their_rgb_for_every_triple(isa, matrix, full_range):
    lexicon, frame = fresh(), Frame.from_yuv(*every_yuv(), matrix, full_range)
    expected = fresh().label(frame.rgb())
    for _filling_then_full in range(2):
        assert np.array_equal(lexicon.label(frame), expected)
    assert 0 < lexicon.table_bytes <= 4e6


def test_frames_with_more_ramps_than_the_table_keeps(direct):
    """Rounding decides between two nearly equal terms, so labels change often along luma."""
    parameters = np.tile([50.0, 0, 0, 40, 40, 40, 0, 0, 0, 0.2], (2, 1))
    parameters[1, 3] += 1e-5
    lexicon, frame = huelex.Lexicon(["one", "other"], parameters), Frame.from_yuv(*every_yuv())
    expected = direct(lexicon, frame)
    ramps = np.diff(expected[::2].reshape(-1, 128).astype(int)).astype(bool).sum(axis=1)
    assert (ramps > 8).sum() > 20_000
    for _filling_then_full in range(2):
        assert np.array_equal(lexicon.label(frame), expected)


@pytest.mark.parametrize("count", [11, 255])
def test_frames_of_every_format_and_size(isa, threads, rng, direct, count):
    lexicon = with_tables(random_lexicon(count))
    for height, width in (1, 1), (2, 2), (3, 127), (4, 130), (5, 259), (2, 2050), (67, 4201):
        y = rng.integers(0, 256, (height, width + 3), np.uint8)[:, :width]
        u, v = rng.integers(100, 124, (2, height, (width + 1) // 2), np.uint8)
        frames = [
            Frame.from_yuv(y, u[::2], v[::2]),
            Frame.from_yuv(y, u, v, "bt709", True),
            Frame.from_yuv(y, u[::2], v[::2], "bt601", primaries="smpte170m"),
            Frame.from_yuv(y, u[::2], v[::2], "bt601", primaries="p3"),
            Frame.from_yuv(y, y[::-1], y[:, ::-1]),
            Frame.from_yuv(y[:, ::-1], u[::2, ::-1], v[::2, ::-1]),
            Frame.from_nv12(y, np.dstack([u[::2], v[::2]])),
            Frame.from_yuv(*(np.uint16(4) * p for p in (y, u, v)), bit_depth=10, transfer="hlg"),
        ]
        if width % 2 == 0:
            frames.append(Frame.from_yuyv(np.dstack([y, np.dstack([u, v]).reshape(y.shape)])))
        for frame in frames:
            expected = direct(lexicon, frame.rgb())
            np.testing.assert_array_equal(lexicon.label(frame, threads=threads), expected)
            np.testing.assert_array_equal(direct(lexicon, frame), expected)
            assert lexicon.shares(frame, y > 99) == lexicon.shares(frame.rgb(), y > 99)


def test_small_inputs_start_no_table():
    lexicon = fresh()
    lexicon.name("#c81e28")
    lexicon.label(np.zeros((240, 320, 3), np.uint8))
    assert lexicon.table_bytes == 0
    lexicon.label(np.zeros((480, 640, 3), np.uint8))
    assert lexicon.table_bytes < 0.6e6  # the cells alone
