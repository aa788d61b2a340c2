import numpy as np
import pytest

from huelex import Frame, _core
from huelex.recognition.detection import Tracker
from tests.recognition.detection import toys

BOX = np.array([100, 100, 160, 140])
ROW = np.dtype([("box", float, 4), ("term", int), ("id", int)])


def track(frames, times=None):
    """Each frame lists (box, score, colour term). Gives a table for each frame."""
    tracker, results = _core.tracking.Tracker(0.5, 8), []
    for i, frame in enumerate(frames):
        boxes, scores, terms = ([row[k] for row in frame] for k in range(3))
        ones = np.ones(len(frame), np.float32)
        found = np.float32(boxes), np.float32(scores), np.uint32(ones), np.uint8(terms), 0.8 * ones
        found += np.uint16(ones), ones
        time = i / 25 if times is None else times[i]
        (boxes, _, _, terms, *_), ids = tracker.update(found, time, 1000, 1000)
        results.append(np.array(list(zip(boxes, terms, ids, strict=True)), ROW))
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


def test_large_and_clear_sightings_count_most():
    def last_term(sightings):
        tracker = _core.tracking.Tracker(0.5, 8)
        for i, (side, term, confidence) in enumerate(sightings):
            columns = [(0, 0, side, side)], [0.9], [0], [term], [confidence]
            types = np.float32, np.float32, np.uint32, np.uint8, np.float32
            found = tuple(kind(column) for kind, column in zip(types, columns, strict=True))
            (*_, terms, _, _, _), ids = tracker.update(
                (*found, np.uint16([0]), found[1]), i / 25, 1000, 1000
            )
        assert ids.tolist() == [1]
        return terms[0]

    leaving = [(side, 1 if side > 100 else 2, 0.8) for side in [*range(150, 20, -5), *[20] * 200]]
    assert last_term(leaving) == last_term(leaving[::-1]) == 1
    assert last_term([(50, 2, 0.4)] * 20 + [(50, 1, 0.95)] * 10 + [(50, 2, 0.4)] * 20) == 1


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


@pytest.mark.parametrize("times", [[0.0, 0.04, 0.08, 0.12], [0.0]], ids=["video", "still"])
def test_a_reused_tracker_starts_again_at_time_zero(detector, pair, times):
    tracker, other = Tracker(detector), toys.picture([("ball", "yellow", (130, 5, 170, 45))])
    for picture, colors in [
        (pair, {"red", "blue"}),
        (toys.picture([]), set()),
        (other, {"yellow"}),
    ]:
        for time in times:
            assert set(tracker.update(Frame.from_rgb(picture, time=time)).colors) == colors


def test_frames_without_a_time_follow_each_other(detector, pair):
    tracker, frame = Tracker(detector), Frame.from_rgb(pair)
    assert frame.time is None
    assert [[found.id for found in tracker.update(frame)] for _ in range(4)] == [[1, 2]] * 4
    assert tracker.update(toys.picture([]))[1:].ids.tolist() == [2]
    assert not tracker.update(toys.picture([], (200, 128)))
