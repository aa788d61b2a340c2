"""Detections that stay steady through a video. cpp/detection/tracker.cpp describes the method."""

from numpy.typing import ArrayLike

from huelex import _core
from huelex.color import Frame, ImageLike, Layout
from huelex.io import as_pixels
from huelex.recognition.classifiers import check_real, check_whole
from huelex.recognition.detection._detector import CANDIDATES, Detector, search_options
from huelex.recognition.detection._geometry import coverage
from huelex.recognition.detection._results import Columns, Detections, from_columns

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
        self._native = _core.tracking.Tracker(threshold, 2 * candidates)
        self._options = search_options(
            self._native.detection_threshold, region, min_size, max_size, candidates
        )
        self._next_time, self._threshold = 0.0, threshold
        self._last: tuple[Columns, Columns] | None = None

    @property
    def has_newcomers(self) -> bool:
        """Whether the last frame showed an object that is not reported yet.

        A caller that skips frames should then skip fewer, until the object's speed is known.
        """
        if self._last is None:
            return False
        (boxes, scores, *_), (reported, *_) = self._last
        return bool((coverage(boxes[scores >= self._threshold], reported) < 0.5).any())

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
        self._next_time, self._last = time + _DEFAULT_TIME_STEP, (found, tracks)
        return from_columns(
            tracks, self.detector.labels, self.detector.lexicon, ids, self.detector.states
        )
