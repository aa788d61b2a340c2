import numpy as np
import pytest

from huelex import Detections, Frame
from huelex.recognition.detection import Tracker
from tests.recognition.detection import crowds, toys

BOX = np.array([100, 100, 160, 140])
ROW = np.dtype([("box", float, 4), ("term", int), ("id", int)])


def track(frames, times=None):
    """Each frame lists (box, score, colour term). Gives a table for each frame."""
    tracker, results = Tracker(threshold=0.5), []
    for i, frame in enumerate(frames):
        boxes, scores, terms = ([row[k] for row in frame] for k in range(3))
        found = Detections(boxes, scores, None, map(str, terms), [0.8] * len(frame))
        found = tracker.update(found, None if times is None else times[i])
        results.append(np.array([(d.box, int(d.color), d.id) for d in found], ROW))
    return results


def follow(frames, rate=25):
    """What is reported in each of some `Detections`."""
    tracker = Tracker(threshold=0.5)
    return [list(tracker.update(found, i / rate)) for i, found in enumerate(frames)]


def one(box=BOX, label="car", state=None, score=0.9, color=None):
    return Detections([box], [score], [label], [color], [0.95], None, None, [state], [0.9])


def moved(x, y=0):
    return BOX + np.array([x, y, x, y])


NOTHING = Detections([])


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
        tracker = Tracker()
        for side, term, confidence in sightings:
            found = tracker.update(
                Detections([(0, 0, side, side)], None, None, str(term), [confidence])
            )
        assert found.ids.tolist() == [1]
        return int(found.colors[0])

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


def test_an_object_that_leaves_is_not_reported_outside_the_frame(detector, monkeypatch):
    tracker, boxes = Tracker(detector), []
    for i in range(20):
        found = tracker._encode(one(moved(-10 * i)) if i < 11 else NOTHING)
        monkeypatch.setattr(type(detector), "_find", lambda *_, found=found: found)
        boxes += list(tracker.update(np.zeros((200, 200, 3), np.uint8)).boxes)
    assert len(boxes) > 11
    assert np.min(boxes) == 0
    assert all(box[2] > box[0] for box in boxes)


@pytest.mark.parametrize("rate", [5, 25, 60])
@pytest.mark.parametrize("speed", [0, 40, 200])
def test_an_id_survives_a_second_behind_a_wall(rate, speed):
    """The wall cuts the box on its way in and out."""
    frames, wall = [], (160 + 2 * speed, 100 + 3 * speed)
    for time in np.arange(0, 6, 1 / rate):
        box = moved(speed * time)
        if speed < 100:
            frames.append(NOTHING if 2 <= time < 3 else one(box))
            continue
        side = 2 if box[0] < wall[0] else 0
        box[side] = min(box[2], wall[0]) if side else max(box[0], wall[1] + 40)
        frames.append(one(box) if box[2] - box[0] > 20 else NOTHING)
    reported = follow(frames, rate)
    assert sum(not found for found in reported) > 0.6 * rate
    assert {d.id for found in reported for d in found} == {1}
    assert len(reported[-1]) == 1


def test_what_was_gone_for_long_or_looks_different_is_another_object():
    def ids(gap, after):
        frames = [one(color="red")] * 9 + [NOTHING] * gap + [after] * 3
        return [d.id for d in follow(frames)[-1]]

    assert ids(25, one(color="red")) == [1]
    assert ids(55, one(color="red")) == ids(25, one(color="blue")) == [2]
    assert ids(25, one(label="person", color="red")) == ids(25, one(moved(300))) == [2]
    assert ids(25, one((125, 60, 185, 180))) == [2]


def test_weak_boxes_carry_an_object_and_start_none():
    frames = [one(moved(3 * i), score=0.9 if i < 5 or i > 90 else 0.25) for i in range(100)]
    assert [d.id for d in follow(frames)[-1]] == [1]
    assert not any(follow([one(score=0.45)] * 9))


def test_a_doubtful_box_on_a_better_one_needs_a_higher_score():
    def count(shift, score):
        return len(follow([NOTHING] + [Detections([BOX, moved(shift)], [0.9, score])] * 5)[-1])

    assert [count(30, 0.55), count(30, 0.7), count(60, 0.55)] == [1, 2, 2]


def test_a_weak_object_is_not_predicted_for_long():
    def bridged(score):
        return sum(map(len, follow([one(score=score)] * 9 + [NOTHING] * 9)[9:]))

    assert (bridged(0.9), bridged(0.5)) == (5, 2)


def test_the_pairing_is_the_best_in_all():
    """The best box overlaps the right-hand object most, which the other box alone can continue."""
    before = Detections([moved(0), moved(32)], [0.9, 0.9])
    after = Detections([moved(20), moved(52)], [0.9, 0.6])
    tracker = Tracker()
    for found in [before] * 5 + [after]:
        assert tracker.update(found).ids.tolist() == [1, 2]
    assert tracker.matches.tolist() == [0, 1]


def test_objects_that_cross_keep_their_ids():
    frames = [Detections([moved(8 * i), moved(400 - 8 * i, 3)]) for i in range(50)]
    first, second = follow(frames)[-1]
    assert (first.id, second.id) == (1, 2)
    assert first.box[0] > 480 > 120 > second.box[0]


def test_an_object_that_moves_by_its_own_width_is_followed():
    reported = follow([NOTHING] + [one(moved(65 * i)) for i in range(9)], rate=5)
    assert [[d.id for d in found] for found in reported[3:]] == [[1]] * 7


def test_a_label_is_a_vote():
    labels = ["car", "car", "truck", "car", "truck", "car"] * 3 + ["truck"] * 30
    reported = [found for [found] in follow([one(label=label) for label in labels])]
    assert {d.id for d in reported} == {1}
    assert [d.label for d in reported[:18] + reported[-9:]] == ["car"] * 18 + ["truck"] * 9


def test_a_box_for_each_of_two_labels_is_one_object():
    twins = Detections([BOX, moved(1), moved(0, 20)], [0.6, 0.9, 0.8], ["car", "truck", "person"])
    assert [d.label for d in follow([twins] * 4)[-1]] == ["truck", "person"]


@pytest.mark.parametrize("rate", [5, 25, 60])
def test_a_light_turns_red_within_three_frames_and_ignores_one(rate):
    states = ["green"] * 30 + ["red"] + ["green"] * 9 + [None] * 2 + ["green"] * 9 + ["red"] * 3
    shown = [d.state for [d] in follow([one(label="light", state=s) for s in states], rate)]
    assert shown[:-3] == ["green"] * 51
    assert shown[-1] == "red"


def test_a_sign_means_what_its_largest_views_say():
    def meaning(sightings):
        frames = [one((0, 0, side, side), "sign", state) for side, state in sightings]
        [found] = follow(frames)[-1]
        return found.state

    nearing = [(side, None if side < 16 else "30" if side < 30 else "80") for side in range(8, 40)]
    assert meaning(nearing) == meaning(nearing[::-1] + [(8, None)] * 200) == "80"
    assert meaning([(30, "stop")] * 20 + [(30, "yield")] * 5) == "stop"
    assert meaning([(30, None)] * 9 + [(30, "stop")] + [(30, None)] * 9) is None


def test_a_crowd_keeps_most_of_its_ids():
    frames = list(crowds.crowd(100, 125, seed=1))
    pairs = crowds.pairs_from(Tracker(threshold=0.5), frames)
    assert crowds.id_changes(pairs) < 20
    assert len(pairs) > 0.98 * sum((found.ids >= 0).sum() for found in frames)


def test_other_detectors_keep_their_class_numbers():
    tracker = Tracker()
    found = tracker.update(
        Detections([BOX, moved(99)], [0.3, 0.9], ["cat", "ox"], class_ids=[15, 7])
    )
    assert [(d.label, d.color, d.state) for d in found] == [("ox", None, None), ("cat", None, None)]
    assert (found.class_ids.tolist(), tracker.matches.tolist()) == ([7, 15], [1, 0])
    assert Tracker().update(one()).class_ids is None
    assert not tracker.update(NOTHING)


def test_odd_boxes_do_no_harm(rng):
    tracker = Tracker(threshold=0)
    for time in np.cumsum(rng.choice([0, 1e-9, 0.04, 1.9], 200)):
        corners = rng.choice([-1e30, -5, 0, 1e-20, 3, 4, 1e9, 1e30], (9, 2, 2))
        boxes = np.r_[np.sort(corners, axis=1).reshape(9, 4), [BOX] * 40]
        found = tracker.update(Detections(boxes, rng.random(49)), time)
        assert np.isfinite(found.boxes).all()
        assert len(set(found.ids.tolist())) == len(found) > 0


def test_misuse_is_explained(detector):
    with pytest.raises(TypeError, match="from_ultralytics"):
        Tracker().update(np.zeros((9, 9, 3), np.uint8))
    with pytest.raises(TypeError, match="make a Tracker"):
        Tracker("road")
    with pytest.raises(TypeError, match="seconds"):
        Tracker().update(one(), np.zeros((9, 9, 3)))
    with pytest.raises(ValueError, match="region needs a detector"):
        Tracker(region=(0, 0, 9, 9))
    with pytest.raises(ValueError, match="at most 4096 boxes"):
        Tracker().update(Detections([BOX] * 4097))
    with pytest.raises(ValueError, match="no label 'zebra'"):
        Tracker(detector, labels="zebra")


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
