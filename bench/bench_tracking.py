"""Tracking another detector's boxes.

The peer is Roboflow's ByteTrack, which moved from supervision to the package `trackers`. That asks
for the OpenCV that needs a display, so the `bench` extra leaves it out:
`pip install supervision && pip install --no-deps trackers`.
"""

import pytest

import huelex
from huelex.recognition.detection import Detector, Tracker
from tests.recognition.detection import crowds

trackers = pytest.importorskip("trackers")

PEER, RATE = "trackers' ByteTrack", 25


def contenders(frames, threshold):
    """Each gives the tracked boxes of every frame. Both start from their own form of boxes."""
    converted = [found.to_supervision() for found in frames]
    for found in converted:
        found.data, found.tracker_id = {"index": list(range(len(found)))}, None

    def ours():
        tracker = Tracker(threshold=threshold)
        return [(tracker.update(found).ids, tracker.matches) for found in frames]

    def theirs():
        tracker = trackers.ByteTrackTracker(
            lost_track_buffer=60,  # Two seconds, as ours.
            frame_rate=RATE,
            track_activation_threshold=threshold,
            high_conf_det_threshold=threshold,
            minimum_iou_threshold=0.05,  # Its best on the crowd, of 0.05, 0.1 and 0.2.
        )
        results = map(tracker.update, converted)
        return [(found.tracker_id, found.data.get("index", [])) for found in results]

    return ours, theirs


def given_ids(results):
    """The id of each box that has one, by its frame and its index."""
    return {
        (frame, int(index)): int(id)
        for frame, (ids, indices) in enumerate(results)
        for id, index in zip(ids, indices, strict=True)
        if min(id, index) >= 0
    }


def test_dash_cam(race, data_dir):
    detector = Detector.load("road")
    with huelex.read_video(data_dir / "traffic/solidWhiteRight.mp4") as clip:
        frames = [detector.detect(frame, threshold=0.4 * detector.threshold) for frame in clip]
    ours, theirs = contenders(frames, detector.threshold)
    job = f"Tracker, the boxes of the dash-cam clip's {len(frames)} frames"
    own, peer = given_ids(race(job, ours, {PEER: theirs}, {PEER: 2})), given_ids(theirs())
    # Where both follow a box, we seldom split one of the peer's tracks.
    shared = [(peer[key], own[key]) for key in sorted(own.keys() & peer.keys())]
    assert len(shared) > 0.8 * len(own) > len(frames)
    assert crowds.id_changes(shared) < 0.01 * len(shared)


def test_crowd(race):
    frames = list(crowds.crowd(200, 6 * RATE, RATE, seed=2))
    ours, theirs = contenders(frames, 0.5)
    own, peer = (
        [(frames[frame].ids[index], id) for (frame, index), id in given_ids(run()).items()]
        for run in (ours, theirs)
    )
    changes = crowds.id_changes(own), crowds.id_changes(peer)
    race(
        "Tracker, 6 s of a simulated crowd of 200",
        ours,
        {PEER: theirs},
        {PEER: 2},
        note="Each object is hidden once. Ids change {} times, and the peer's {}.".format(*changes),
        rounds=3,
    )
    assert changes[0] < changes[1]
    assert len(own) >= len(peer)
