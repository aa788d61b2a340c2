"""Detections that stay steady through a video. cpp/detection/tracker.cpp describes the method."""

from numpy.typing import ArrayLike

from huelex import _core
from huelex.color import Frame, ImageLike, Layout
from huelex.io import as_pixels
from huelex.recognition.classifiers import check_real, check_whole
from huelex.recognition.detection._detector import CANDIDATES, Detector, search_options
from huelex.recognition.detection._results import Detections, from_columns

_DEFAULT_TIME_STEP = 1 / 25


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
        check_whole("candidates", candidates, 1, _core.detection.MAX_CANDIDATES)
        self.detector = detector
        self._native = _core.detection.Tracker(threshold, 2 * candidates)
        self._options = search_options(
            self._native.detection_threshold, region, min_size, max_size, candidates
        )
        self._next_time = 0.0

    def update(
        self,
        image: ImageLike,
        time: float | None = None,
        *,
        layout: Layout = "rgb",
        threads: int | None = None,
    ) -> Detections:
        """The objects in the next frame, with their `ids`.

        `time` is in seconds. By default it is that of a `Frame`, and pictures without one follow
        each other at 25 a second. A new video starts at a step back in time, one of over a second,
        a second frame at time 0, or a frame of another size.
        """
        if time is None and isinstance(image, Frame):
            time = image.time
        if time is None:
            time = self._next_time
        pixels = as_pixels(image, layout)
        found = self.detector._find(pixels, self._options, threads)
        tracks, ids = self._native.update(found, time, *pixels.shape)
        self._next_time = time + _DEFAULT_TIME_STEP
        return from_columns(tracks, self.detector.labels, self.detector.lexicon, ids)
