"""Detections that stay steady through a video. cpp/detection/tracker.cpp describes the method."""

from collections.abc import Iterable
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike, NDArray

from huelex import _core
from huelex.color import Frame, ImageLike, Layout
from huelex.io import as_pixels
from huelex.naming import UNLABELED
from huelex.recognition.classifiers import check_real
from huelex.recognition.detection._detector import (
    CANDIDATES,
    Detector,
    label_numbers,
    search_options,
)
from huelex.recognition.detection._results import Columns, Detections, from_columns

_DEFAULT_TIME_STEP = 1 / 25
_DEFAULT_THRESHOLD = 0.25  # Ultralytics' default, so that all of what it gives counts.
_MAX_BOXES = _core.detection.MAX_CANDIDATES
LASTING_STATE_LABEL = "sign"  # Its state is a meaning, which does not change.
_NO_STATE = np.iinfo(np.uint16).max


class Tracker:
    """Follows the objects of one video, and steadies their boxes, labels, colours and states.

    With a `detector` it takes frames, and the other parameters are those of `Detector.detect`.
    Without one it takes any detector's `Detections`, and has only a `threshold`, 0.25 by default.

    An object is reported from its third frame, or at once in the first frame, and for a fifth of
    a second after it was last seen. It keeps its id if it comes back within two seconds. Boxes
    down to 0.4 of the threshold start no object, but carry one through a poor frame.

    Attributes
    ----------
    matches : integer array
        For each object of the last result, the index of its box among those that `update` took.
        It is -1 if the object was missed, and its box is a prediction.
    first_seen : float array
        For each object of the last result, the time of its first frame.
    """

    def __init__(
        self,
        detector: Detector | None = None,
        *,
        threshold: float | None = None,
        region: ArrayLike | None = None,
        min_size: float | None = None,
        max_size: float | None = None,
        candidates: int = CANDIDATES,
        labels: str | Iterable[str] | None = None,
    ) -> None:
        if detector is None:
            given = {"region": region, "min_size": min_size, "max_size": max_size, "labels": labels}
            if unused := [name for name, value in given.items() if value is not None]:
                raise ValueError(f"{unused[0]} needs a detector; filter other boxes by a mask")
        elif not isinstance(detector, Detector):
            raise TypeError(
                f"expected a huelex Detector, not {type(detector).__name__}; "
                "for another detector, make a Tracker() and give it Detections"
            )
        if threshold is None:
            threshold = detector.threshold if detector else _DEFAULT_THRESHOLD
        check_real("threshold", threshold, 0, 1)
        self.detector, self._lexicon = detector, detector.lexicon if detector else None
        self._labels = _Names("labels", detector.labels if detector else (), 2**32 - 1)
        self._terms = _Names("colours", detector.lexicon.terms if detector else (), UNLABELED)
        self._states = _Names("states", detector.states if detector else (), _NO_STATE)
        self._class_ids = dict(self._labels.numbers)
        [lasting] = self._labels.encode([LASTING_STATE_LABEL])
        self._native = native = _core.tracking.Tracker(threshold, 2 * _MAX_BOXES, 3, lasting)
        wanted = (
            [] if detector is None or labels is None else label_numbers(labels, detector.labels)
        )
        self._options = search_options(
            native.detection_threshold,
            region,
            min_size,
            max_size,
            candidates,
            wanted,
            native.describe_threshold,
        )
        self._next_time = 0.0
        self.matches: NDArray[np.int64] = np.empty(0, np.int64)
        self.first_seen: NDArray[np.float64] = np.empty(0)

    @property
    def has_newcomers(self) -> bool:
        """Whether the last frame showed an object that needs more frames before it is reported.

        A caller that skips frames should then skip fewer.
        """
        return self._native.has_newcomers

    def update(
        self,
        image: "ImageLike | Detections",
        time: float | None = None,
        *,
        layout: Layout = "rgb",
        threads: int | None = None,
    ) -> Detections:
        """The objects in the next frame, oldest first, with their `ids`.

        Parameters
        ----------
        image : picture, Frame or Detections
            The frame, or what any detector found in it: at most 4,096 boxes. Their colours and
            states are steadied too, if they have any.
        time : float, optional
            In seconds. By default it is that of a `Frame`, and all else follows at 25 a second. A
            new video starts at a step back in time, one of over two seconds, a second frame at
            time 0, or a frame of another size.
        """
        if time is None and isinstance(image, Frame):
            time = image.time
        if time is None:
            time = self._next_time
        if not isinstance(time, Real):
            raise TypeError(f"time must be a number of seconds, not {type(time).__name__}")
        if isinstance(image, Detections):
            found, shape = self._encode(image), None
        elif self.detector is None:
            raise TypeError(
                f"a Tracker without a detector takes Detections, not {type(image).__name__}; "
                "Detections.from_ultralytics, from_torchvision and from_supervision make them"
            )
        else:
            pixels = as_pixels(image, layout)
            found, shape = self.detector._find(pixels, self._options, threads), pixels.shape
        tracks, ids, self.matches, self.first_seen = self._native.update(found, time, shape)
        self._next_time = time + _DEFAULT_TIME_STEP
        states, terms = self._states.names, self._terms.names
        result = from_columns(tracks, self._labels.names, self._lexicon, ids, states, terms)
        if shape is None:
            numbers = [self._class_ids.get(label) for label in result.labels]
            numbered = self._class_ids and None not in numbers
            result.class_ids = np.array(numbers, np.int64) if numbered else None
        return result

    def _encode(self, found: Detections) -> Columns:
        if len(found) > _MAX_BOXES:
            raise ValueError(
                f"a tracker takes at most {_MAX_BOXES} boxes a frame, not {len(found)}"
            )
        if found.class_ids is not None:
            self._class_ids.update(zip(found.labels, found.class_ids.tolist(), strict=True))
        self._lexicon = found._lexicon or self._lexicon
        return (
            np.asarray(found.boxes, np.float32),  # A user may have replaced them.
            np.asarray(found.scores, np.float32),
            np.array(self._labels.encode(found.labels), np.uint32),
            np.array(self._terms.encode(found.colors), np.uint8),
            found.color_confidences,
            np.array(self._states.encode(found.states), np.uint16),
            found.state_confidences,
        )


class _Names:
    """Numbers names for the core as they turn up. None has the number `limit`."""

    def __init__(self, what: str, known: Iterable[str], limit: int) -> None:
        self.names, self._what, self._limit = list(known), what, limit
        self.numbers: dict[str | None, int] = {name: i for i, name in enumerate(self.names)}

    def encode(self, names: Iterable[str | None]) -> list[int]:
        get, none = self.numbers.get, self._limit
        return [
            none if n is None else i if (i := get(n)) is not None else self._add(n) for n in names
        ]

    def _add(self, name: str) -> int:
        if len(self.names) == self._limit:
            raise ValueError(f"a tracker tells apart at most {self._limit} {self._what}")
        self.numbers[name] = len(self.names)
        self.names.append(name)
        return self.numbers[name]
