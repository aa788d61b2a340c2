"""Giving ids to the boxes of a file that has none, with the core's tracker."""

import warnings
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from huelex import _core
from huelex.datasets import DatasetWarning, VideoBoxes

LINK_THRESHOLD = 0.25  # Ultralytics' default, so that all of what it writes counts.
_CAPACITY = 4096
_DENSE_SECONDS = 0.25


def link_boxes(boxes: VideoBoxes, shape: tuple[int, int], rate: float, threshold: float) -> None:
    """Link the boxes of a video of `rate` frames a second.

    The first box of a track scores at least `threshold`. A box that nothing follows is taken for a
    false alarm, unless the file's frames are too far apart to tell.
    """
    tracker = _core.tracking.Tracker(threshold, _CAPACITY, 1, None)
    labels: dict[str | None, int] = defaultdict(lambda: len(labels))

    def ids() -> Iterator[tuple[int, int]]:
        for frame, found in boxes.scored(*shape[::-1]):
            found.sort(key=lambda box: -box.score)  # Any that the tracker has no room for are weak.
            numbers = np.array([box[3:] for box in found], np.float32)
            classes = np.array([labels[box.label] for box in found], np.uint32)
            given = tracker.link(numbers[:, :4], numbers[:, 4], classes, frame / rate, shape)
            yield from ((box.row, id) for box, id in zip(found, given, strict=True) if id)

    step = boxes.frame_step()
    if not boxes.give_ids(ids(), 2 if step and step / rate <= _DENSE_SECONDS else 1):
        cause = f"none that scores {threshold:g} is followed by another"
        warnings.warn(f"the boxes of {boxes.path} make no track: {cause}", DatasetWarning, 1)
