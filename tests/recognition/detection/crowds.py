"""A crowd whose true tracks are known, as an imperfect detector would see it."""

import numpy as np

from huelex import Detections


def crowd(count, frames, rate=25, seed=0, side=1000):
    """Yield each frame's `Detections`, whose `ids` are the true ones, or -1 for a false alarm.

    Objects walk on curved paths. Each is hidden once for up to a second, and is cut by what hides
    it as it goes in and comes out. One box in ten is weak, and one in twenty is missing.
    """
    rng = np.random.default_rng(seed)
    sizes = rng.uniform(20, 60, (count, 1)) * rng.uniform(0.7, 1.3, (count, 2))
    places = rng.uniform(0, side, (count, 2))
    speeds, headings = rng.uniform(0, 2, count) * sizes[:, 0], rng.uniform(0, 2 * np.pi, count)
    turns, hidden_for = rng.normal(0, 0.3, count), rng.uniform(0.2, 1, count)
    hidden_at = rng.uniform(1, max(frames / rate - 1.5, 1), count)
    for time in np.arange(frames) / rate:
        headings += turns / rate
        places += speeds[:, None] * np.c_[np.cos(headings), np.sin(headings)] / rate
        boxes = np.c_[places - sizes / 2, places + sizes / 2]
        margin = np.maximum(hidden_at - time, time - hidden_at - hidden_for)
        cut = np.clip(0.5 - 2.5 * margin, 0, 0.5) * sizes[:, 0]
        leading = (np.cos(headings) > 0) == (time < hidden_at)
        boxes[:, 0] += cut * ~leading
        boxes[:, 2] -= cut * leading
        boxes += rng.normal(0, 0.03, (count, 4)) * np.tile(sizes, 2)
        weak = rng.random(count) < 0.1
        scores = np.where(weak, rng.uniform(0.2, 0.5, count), rng.uniform(0.6, 0.95, count))
        seen = np.flatnonzero((margin > 0) & (rng.random(count) > 0.05))
        alarms = rng.uniform(0, side, (rng.poisson(count / 50), 2))
        yield Detections(
            np.r_[boxes[seen], np.c_[alarms, alarms + 30]],
            np.r_[scores[seen], rng.uniform(0.2, 0.7, len(alarms))],
            ids=np.r_[seen, np.full(len(alarms), -1)],
        )


def id_changes(pairs):
    """How often an object's id differs from its last, in pairs of a true id and a given one."""
    last, changes = {}, 0
    for truth, given in pairs:
        if truth >= 0:
            changes += last.get(truth, given) != given
            last[truth] = given
    return changes


def pairs_from(tracker, frames, rate=25):
    """Run one of our trackers, and list the true id and the given one of each box that it used."""
    pairs = []
    for index, found in enumerate(frames):
        ids, matched = tracker.update(found, index / rate).ids, tracker.matches >= 0
        pairs += zip(
            found.ids[tracker.matches[matched]].tolist(), ids[matched].tolist(), strict=True
        )
    return pairs
