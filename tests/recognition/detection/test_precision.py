from types import SimpleNamespace

import numpy as np
import pytest

from huelex.recognition.detection import Scene, average_precision


def box(place, height=40):
    return [100 * place, 0, 100 * place + 40, height]


def found(*boxes, scores=None, label="car"):
    return SimpleNamespace(
        boxes=np.array(boxes, np.float32).reshape(-1, 4),
        scores=np.array(scores or np.linspace(0.9, 0.1, len(boxes)), np.float32),
        labels=[label] * len(boxes),
    )


def cars(*boxes, **options):
    return Scene(None, boxes, ["car"] * len(boxes), **options)


def test_a_worked_example():
    scene = cars(box(0), box(1), box(2), box(3))
    # Right, a repeat, wrong, right, right; one car is missed.
    result = average_precision([scene], [found(box(0), box(0), box(9), box(1), box(2))], "car")
    assert result.average == pytest.approx((1 + 3 / 5 + 3 / 5) / 4)
    assert (result.objects, result.at(0.6)) == (4, (0.5, 0.25))


def test_scores_are_pooled_over_frames_and_ties_get_no_benefit():
    detections = [found(box(0), scores=[0.5]), found(box(5), scores=[0.5])]
    assert average_precision([cars(box(0)), cars()], detections, "car").average == 0.5


@pytest.mark.parametrize(("height", "average"), [(20, 1), (19, 0)])
def test_a_match_needs_half_the_union(height, average):
    assert average_precision([cars(box(0))], [found(box(0, height))], "car").average == average


def test_what_need_not_be_found_is_not_held_against_a_detector():
    scene = cars(box(0), box(1), box(2, 25), difficult=[0, 1, 0], ignored=[[290, 0, 400, 90]])
    detections = found(box(1), box(2, 31), box(3), box(7, 20), box(0))
    result = average_precision([scene], [detections], "car", min_height=30)
    assert (result.average, result.objects) == (1, 1)


def test_an_object_that_need_not_be_found_excuses_only_one_detection():
    scene = cars(box(0), box(1), difficult=[1, 0])
    assert average_precision([scene], [found(box(0), box(0), box(1))], "car").average == 0.5


def test_a_frame_that_is_unlabelled_for_the_class_is_left_out():
    scenes = [Scene(None, labeled=["sign"]), cars(box(0))]
    result = average_precision(scenes, [found(box(4)), found(box(0), scores=[0.2])], "car")
    assert (result.average, result.frames) == (1, 1)


def test_nothing_found_and_nothing_to_find():
    assert average_precision([cars(box(0))], [found(box(0), label="sign")], "car").average == 0
    assert average_precision([cars()], [found()], "car").summary()["average_precision"] is None
