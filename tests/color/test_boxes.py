import numpy as np
import pytest

import huelex
from huelex.color import BoxError, as_box, as_boxes, parse_box, valid_boxes

FRACTIONS = [
    [(0.2, 0.2, 0.8, 0.8)],
    [(0.2, 0.2, 0.8, 0.8), (0.5, 0.5, 1.003, 0.9)],
    [(-0.002, 0.1, 0.6, 0.9)],
    [(0.0, 0.0, 1.0, 1.0)],
]


@pytest.mark.parametrize("boxes", FRACTIONS)
def test_fractions_are_never_taken_for_pixels(boxes):
    lexicon, image = huelex.load(), np.full((50, 50, 3), 200, np.uint8)
    for call in (
        lambda: lexicon.describe(image, boxes),
        lambda: lexicon.teach("mist", image, boxes=boxes),
        lambda: parse_box(",".join(map(str, boxes[-1]))),
    ):
        with pytest.raises(ValueError, match="in pixels, not fractions"):
            call()


@pytest.mark.parametrize(
    "boxes", [[(0, 0, 1, 1)], [(0.0,) * 4], [(-9.5, -9, -2, 0.5)], [(0, 0, 1.5, 1), (4, 4, 9, 9)]]
)
def test_small_boxes_in_pixels_pass(boxes):
    assert as_boxes(boxes).tolist() == [list(box) for box in boxes]


def test_one_pixel_holds_no_object():
    with pytest.raises(ValueError, match="region must be in pixels"):
        as_box((0, 0, 1, 1), "region", "area")


@pytest.mark.parametrize(
    ("require", "passing", "cause"),
    [("area", 1, "no area"), ("ordered", 2, "ends before"), ("numbers", 4, "NaN")],
)
def test_each_rule_names_the_first_box_at_fault(require, passing, cause):
    boxes = np.array([(1, 2, 5, 6), (5, 5, 5, 9), (9, 9, 2, 2), (0, 0, np.inf, 5), [np.nan] * 4])
    assert valid_boxes(boxes, require).tolist() == [index < passing for index in range(5)]
    assert np.isfinite(as_boxes(boxes[:passing], require=require)).all()
    with pytest.raises(BoxError, match=cause) as caught:
        as_boxes(boxes, require=require)
    assert caught.value.index == passing
