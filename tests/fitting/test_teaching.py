import numpy as np
import pytest
from PIL import Image

import huelex
from huelex.naming._shapes import rgb_grid

TEAL = (0, 128, 128)
BOX = (10, 5, 30, 25)


@pytest.fixture
def photo():
    return huelex.load()


@pytest.fixture
def scene(rng):
    """A teal square on red, and its mask."""
    mask = np.zeros((30, 40), bool)
    mask[5:25, 10:30] = True
    image = np.where(mask[..., None], TEAL, (200, 30, 40)) + rng.normal(0, 2, (30, 40, 3))
    return image.clip(0, 255).astype(np.uint8), mask


def exposed(image, stops):
    return ((image / 255) ** 2.2 * 2.0**stops).clip(0, 1) ** (1 / 2.2)


def test_a_new_term_goes_last_and_leaves_the_others_alone(photo, scene):
    taught = photo.teach("teal", *scene)
    assert taught.terms == (*photo.terms, "teal")
    np.testing.assert_array_equal(taught.parameters[:-1], photo.parameters)
    np.testing.assert_array_equal(taught.colors[:-1], photo.colors)
    np.testing.assert_array_equal(taught.mask(scene[0], "teal"), scene[1])
    assert [taught.name(color) for color in taught.colors] == list(taught.terms)
    assert taught.shares(rgb_grid(16))["teal"] < 0.08
    assert taught.metadata["taught"] == ["teal"]
    assert taught.metadata["data"] == photo.metadata["data"]


@pytest.mark.parametrize("stops", [-1, -0.5, 0.5, 1])
def test_the_term_holds_at_other_exposures(photo, scene, stops):
    image, mask = scene
    assert photo.teach("teal", image, mask).shares(exposed(image, stops), mask)["teal"] > 0.9


def test_no_exposure_gives_a_tighter_term(photo):
    tight, wide = (photo.teach("teal", TEAL, exposure=stops) for stops in (0, 2))
    assert 0 < tight.shares(rgb_grid(24))["teal"] < wide.shares(rgb_grid(24))["teal"] / 2


def test_refitting_keeps_the_place_and_spelling(photo):
    taught = photo.teach("Gray", ["#707070", "#909090"])
    assert taught.terms == photo.terms
    changed = (taught.parameters != photo.parameters).any(axis=1)
    assert np.flatnonzero(changed).tolist() == [photo.index("grey")]
    assert taught.name("#808080") == "grey"


def test_every_way_to_give_a_picture_teaches_the_same(photo, scene, tmp_path):
    image, mask = scene
    Image.fromarray(image).save(tmp_path / "a.png")
    Image.fromarray(mask).save(tmp_path / "m.png")
    expected = photo.teach("teal", image, mask)
    assert photo.teach("teal", [image], [mask]) == expected
    assert photo.teach("teal", image[None], mask[None]) == expected
    assert photo.teach("teal", image, boxes=BOX) == expected
    assert photo.teach("teal", [image], boxes=[BOX]) == expected
    assert photo.teach("teal", image, boxes=[(10, 5, 20, 25), (20, 5, 30, 25)]) == expected
    assert photo.teach("teal", image[5:25, 10:30]) == expected
    assert photo.teach("teal", image[..., ::-1], mask, layout="bgr") == expected
    assert photo.teach("teal", Image.fromarray(image), mask * np.uint8(255)) == expected
    assert photo.teach("teal", np.dstack([image, mask * np.uint8(255)])) == expected
    assert photo.teach("teal", str(tmp_path / "a.png"), tmp_path / "m.png") == expected
    assert photo.teach("teal", image, mask, seed=1) != expected


def test_every_way_to_give_swatches_teaches_the_same(photo):
    colors = [(255, 253, 208), (245, 240, 200)]
    expected = photo.teach("cream", colors)
    assert photo.teach("cream", ["#fffdd0", "245,240,200"]) == expected
    assert photo.teach("cream", np.array(colors, np.uint8)) == expected
    assert photo.teach("cream", colors[0]) == photo.teach("cream", "#fffdd0")
    assert [expected.name(color) for color in colors] == ["cream"] * 2
    assert [expected.name(color) for color in ("#fff", "#ff0", "#888")] == [
        "white",
        "yellow",
        "grey",
    ]


@pytest.mark.parametrize("name", huelex.shipped_lexicons())
def test_a_swatch_gets_its_name_wherever_it_lies(rng, name):
    for color in [*rng.integers(0, 256, (5, 3)).tolist(), [0, 0, 0], [0, 255, 0]]:
        assert huelex.load(name).teach("new", color).name(color) == "new"


def test_a_dropped_term_takes_its_place_again():
    screen = huelex.load("screen")  # These are flat screen colours.
    taught = screen.drop("purple").teach("purple", ["#7a2d96", "#8c46b4"], color="#800080")
    assert [taught.name(c) for c in ("#800080", "#9370db", "#00f")] == ["purple", "purple", "blue"]
    assert taught.colors[-1].tolist() == [128, 0, 128]


def test_bad_examples_name_their_cause(photo, scene):
    image, mask = scene
    for message, arguments, options in [
        ("at least one", ([],), {}),
        ("no opaque pixel", (image, mask & False), {}),
        ("no opaque pixel", (image,), {"boxes": (50, 50, 60, 60)}),
        ("example 2: the mask has shape", ([image, image], [mask, mask.T]), {}),
        ("masks for each of the 2", ([image, image], [mask]), {}),
        ("ends before it starts", (image,), {"boxes": (20, 20, 5, 5)}),
        ("four numbers", (image,), {"boxes": (1, 2, 3)}),
        ("not a colour", ("#12345",), {}),
        ("exposure", (image,), {"exposure": float("nan")}),
        ("needs sRGB", (image,), {"layout": "native"}),
    ]:
        with pytest.raises(ValueError, match=message):
            photo.teach("teal", *arguments, **options)
    with pytest.raises(FileNotFoundError):
        photo.teach("teal", "missing.jpg")
