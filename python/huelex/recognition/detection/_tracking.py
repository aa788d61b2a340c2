"""Detections that stay steady through a video."""

import numpy as np
from numpy.typing import ArrayLike

from huelex import _core
from huelex.color import Frame, Image, Layout
from huelex.io import as_pixels
from huelex.recognition.classifiers import check_real, check_whole
from huelex.recognition.detection._detector import CANDIDATES, Detector
from huelex.recognition.detection._results import TRACK, Detections

_USUAL_STEP = 1 / 25


class Tracker:
    """Detects in each frame of one video, and steadies the boxes, scores and colour terms.

    An object is reported from its third frame, or at once in the first frame, and for a fifth of
    a second after it was last seen. The parameters are those of `Detector.detect`.
    """

    def __init__(
        self,
        detector: Detector,
        *,
        threshold: float = 0.5,
        region: ArrayLike | None = None,
        min_size: float | None = None,
        max_size: float | None = None,
        candidates: int = CANDIDATES,
    ) -> None:
        check_real("threshold", threshold, 0, 1)
        check_whole("candidates", candidates, 1, _core.detection.MOST_CANDIDATES)
        self.detector = detector
        self._native = _core.detection.Tracker(threshold, 2 * candidates)
        self._options = (self._native.weakest, region, min_size, max_size, candidates)
        self._next_time = 0.0

    def update(
        self,
        image: Image,
        time: float | None = None,
        *,
        layout: Layout = "rgb",
        threads: int | None = None,
    ) -> Detections:
        """The objects in the next frame, with their `ids`.

        `time` is in seconds. By default it is that of a `Frame`, and pictures without one follow
        each other at 25 a second. A step back, or one of over a second, starts afresh.
        """
        if time is None:
            time = image.time if isinstance(image, Frame) and image.time else self._next_time
        pixels = as_pixels(image, layout)
        found = self.detector._records(pixels, *self._options, layout, threads)
        tracks = np.frombuffer(self._native.update(found, time, *pixels.shape), TRACK)
        self._next_time = time + _USUAL_STEP
        return Detections(tracks, self.detector.labels, self.detector.lexicon.terms)
