import numpy as np
import pytest

from huelex import _core
from huelex.recognition.detection import Tracker
from huelex.recognition.detection._results import DETECTION, TRACK
from tests.recognition.detection import toys

BOX = np.array([100, 100, 160, 140])


def track(frames, times=None):
    """Each frame lists (box, score, colour term)."""
    tracker, results = _core.detection.Tracker(0.5, 8), []
    for i, frame in enumerate(frames):
        records = np.array([(box, score, 0, term, 0, 0.8) for box, score, term in frame], DETECTION)
        time = i / 25 if times is None else times[i]
        results.append(np.frombuffer(tracker.update(records.tobytes(), time, 1000, 1000), TRACK))
    return results


def test_jitter_is_smoothed_and_steady_movement_is_followed(rng):
    truth = BOX + np.arange(200)[:, None] * [4, 1, 4, 1]
    noisy = truth + rng.normal(0, 2, truth.shape)
    tracks = np.concatenate(track([[(box, 0.9, 0)] for box in noisy]))
    assert tracks["id"].tolist() == [1] * 200
    errors = (tracks["box"] - truth)[20:]
    assert np.diff(errors, axis=0).std() < 0.45 * np.diff(noisy - truth, axis=0).std()
    assert abs(errors.mean()) < 0.5


def test_a_colour_holds_through_flicker_and_yields_to_a_real_change():
    terms = [1, 1, 2, 1, 2, 2, 1, 2] * 5 + [3] * 30
    named = np.concatenate(track([[(BOX, 0.9, term)] for term in terms]))["term"].tolist()
    assert named[:40] == [1] * 40
    assert named[-10:] == [3] * 10


def test_brief_alarms_are_dropped_and_brief_gaps_bridged():
    seen, weak = [(BOX, 0.9, 0)], [(BOX, 0.4, 0)]
    frames = [[], seen, seen] + [[]] * 20 + [seen] * 5 + [[]] * 3 + [weak] * 9 + [[]] * 9
    ids = [result["id"].tolist() for result in track(frames)]
    assert ids[:25] == [[]] * 25
    assert ids[25:40] == [[1]] * 15
    assert ids[-3:] == [[]] * 3


def test_two_boxes_on_one_object_become_one_again():
    double = [(BOX, 0.9, 0), (np.add(BOX, [10, 0, 10, 0]), 0.8, 0)]
    ids = [result["id"].tolist() for result in track([double] * 5 + [double[:1]] * 3)]
    assert ids[4:] == [[1, 2], [1], [1], [1]]


def test_a_slow_video_is_followed_and_a_jump_in_time_starts_afresh():
    results = track([[(BOX, 0.9, 0)]] * 5, times=[0, 0.8, 1.6, 9, 2])
    assert [result["id"].tolist() for result in results] == [[1], [1], [1], [2], [3]]


def test_an_object_that_leaves_is_not_reported_outside_the_frame():
    frames = [[(BOX - [10 * i, 0, 10 * i, 0], 0.9, 0)] for i in range(11)] + [[]] * 9
    boxes = np.concatenate(track(frames))["box"]
    assert len(boxes) > 11
    assert boxes.min() == 0
    assert (boxes[:, 2] > boxes[:, 0]).all()


def test_no_more_objects_are_kept_than_there_is_room_for():
    assert len(track([[(BOX + 100 * i, 0.9, 0) for i in range(20)]])[0]) == 8


def test_objects_keep_their_ids_through_a_video(detector):
    tracker, seen = Tracker(detector), set()
    for x in range(0, 60, 5):
        objects = [
            ("ball", "red", (10 + x, 8, 50 + x, 48)),
            ("crate", "blue", (110 - x, 70, 170 - x, 110)),
        ]
        found = tracker.update(toys.picture(objects, seed=x))
        assert len(found) == 2
        seen |= set(zip(found.ids.tolist(), found.colors, found.labels, strict=True))
    assert sorted(row[1:] for row in seen) == [("blue", "crate"), ("red", "ball")]
    with pytest.raises(ValueError, match="finite"):
        tracker.update(toys.picture([]), np.nan)
