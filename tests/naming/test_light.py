import pickle

import numpy as np
import pytest
from skimage import data

import huelex
from huelex import Light
from huelex.color import to_i420
from huelex.reference import context as reference
from huelex.reference.light import correct
from recipes.context.casts import CASTS
from tests.naming.scenes import CLEAR, chart, context_graphs, under

WARM = Light((0.7, 1.05, 1.9))


@pytest.fixture(scope="module")
def photo():
    return data.astronaut()[:300, :402]


def test_correction_matches_the_reference(isa, threads, rng):
    colors = rng.integers(0, 256, (3, 50, 701, 3), np.uint8)
    difference = WARM.correct(colors, threads=threads) - correct(colors, WARM.gains).astype(int)
    assert np.abs(difference).max() <= 1
    assert difference.any(axis=-1).mean() < 1e-3
    assert WARM.correct([(255, 255, 255)]).min() == 255


@pytest.mark.parametrize("cast", CASTS)
def test_a_grey_patch_undoes_a_cast(rng, cast):
    lexicon, image = huelex.load(), chart(rng, 12, 16, 20)
    image[:20, :20] = CLEAR["grey"]
    tinted = under(image, cast)
    light = Light.from_grey(tinted, (-5, -5, 20, 20))
    assert np.ptp(light.correct(tinted)[0, 0]) <= 1
    assert light == Light.from_grey(tinted[..., ::-1], [0, 0, 20, 20], layout="bgr")
    assert (lexicon.label(tinted, light=light) == lexicon.label(image)).mean() > 0.9


@pytest.mark.parametrize(
    ("box", "cause"),
    [
        ((50, 50, 60, 60), "no opaque pixel"),
        ((0, 0, 10, 10), "too dark"),
        ((10, 0, 20, 10), "strongly coloured"),
        ((1, 2, 3), "four numbers"),
    ],
)
def test_a_box_that_shows_no_light_is_refused(box, cause):
    image = np.zeros((10, 20, 3), np.uint8)
    image[:, 10:] = 255, 0, 0
    with pytest.raises(ValueError, match=cause):
        Light.from_grey(image, box)


@pytest.mark.parametrize("cast", ["3000 K", "9000 K", "green", "magenta"])
def test_an_estimate_matches_the_reference_and_lessens_a_cast(isa, photo, cast):
    tinted = under(photo, cast)
    gains = Light.estimate(tinted).gains
    expected = reference.estimate_light(tinted, context_graphs()[1])
    np.testing.assert_allclose(gains, expected, rtol=1e-3)
    left = np.multiply(gains, CASTS[cast]) / Light.estimate(photo).gains
    assert np.ptp(np.log(left)) < 0.7 * np.ptp(np.log(CASTS[cast]))


def test_a_graphic_gets_no_estimate(rng):
    assert Light.estimate(chart(rng, 9, 9)) == Light.estimate(np.ones((2, 2, 3))) == Light()


@pytest.mark.parametrize("form", ["array", "frame"])
def test_every_naming_call_sees_the_corrected_picture(photo, form):
    lexicon, image = huelex.load(), photo
    if form == "frame":
        planes = to_i420(photo).ravel()
        y, chroma = planes[: 300 * 402].reshape(300, 402), planes[300 * 402 :]
        image = huelex.Frame.from_yuv(y, *chroma.reshape(2, 150, 201), "bt709")
    seen, equal = WARM.correct(image), np.testing.assert_array_equal
    equal(lexicon.scores(image, light=WARM), lexicon.scores(seen))
    equal(lexicon.memberships(image, light=WARM), lexicon.memberships(seen))
    for context in False, True:
        options = {"context": context, "light": WARM}
        labels = lexicon.label(seen, context=context)
        equal(lexicon.label(image, **options), labels)
        equal(huelex.Stream(lexicon, **options).label(image), labels)
        equal(lexicon.mask(image, "blue", **options), labels == lexicon.index("blue"))
        assert lexicon.shares(image, **options) == lexicon.shares(seen, context=context)
    assert lexicon.name("#967d5f") == "brown"
    assert lexicon.name("#967d5f", light=WARM) == lexicon.name((150, 125, 95), light=WARM) == "grey"


def test_transparent_pixels_stay_unlabelled():
    pixels = np.array([(200, 30, 40, 255), (200, 30, 40, 0)], np.uint8)
    assert huelex.load().label(pixels, light=WARM)[1] == huelex.UNLABELED
    assert np.isnan(huelex.load().scores(pixels, light=WARM)[1]).all()


def test_saving_and_loading(tmp_path):
    path = tmp_path / "light.json"
    WARM.save(path)
    assert Light.load(path) == pickle.loads(pickle.dumps(WARM)) == WARM
    with pytest.raises(FileExistsError):
        Light().save(path)
    for encoding in "utf-8-sig", "utf-16":
        (tmp_path / "edited.json").write_text(path.read_text("utf-8"), encoding)
        assert Light.load(tmp_path / "edited.json") == WARM


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not valid JSON"),
        ('{"format": "huelex-lexicon"}', "not a light"),
        ('{"format": "huelex-light", "version": 2}', '"version" is 2'),
        ('{"format": "huelex-light", "version": 1}', "three numbers"),
        ('{"format": "huelex-light", "version": 1, "gains": [1, "1", 1]}', "gains"),
        ('{"format": "huelex-light", "version": 1, "gains": [1, NaN, 1]}', "from 0.001 to 1000"),
        ('{"format": "huelex-light", "version": 1, "gains": [1, 0, 1]}', "from 0.001 to 1000"),
    ],
)
def test_a_bad_file_is_refused(tmp_path, text, cause):
    (tmp_path / "light.json").write_text(text, "utf-8")
    with pytest.raises(ValueError, match=cause):
        Light.load(tmp_path / "light.json")


def test_only_a_light_is_a_light(photo):
    with pytest.raises(TypeError, match=r"huelex\.Light"):
        huelex.load().label(photo, light="light.json")
