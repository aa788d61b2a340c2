"""What a detector finds in one frame: one of ours, or another library's."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from importlib import import_module
from typing import Any, NamedTuple, Self, TypeAlias, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from huelex._typing import StrPath
from huelex.color import ImageLike, as_boxes
from huelex.naming import Lexicon, load, records_html
from huelex.nn import Floats
from huelex.recognition.detection._columns import (
    ClassNames,
    as_numbers,
    as_texts,
    as_whole_numbers,
    class_names,
    on_cpu,
)

Columns: TypeAlias = tuple[
    Floats, Floats, NDArray[np.uint32], NDArray[np.uint8], Floats, NDArray[np.uint16], Floats
]
"""The core's boxes, scores, labels, colour terms and their confidences, and states and theirs."""

# A person's colour is that of their clothes, and an unread light's that of its housing.
_CAPTIONS = {"person": "{label} in {color}", "light": "{label}"}


class Detection(NamedTuple):
    """One object of `Detections`, which describes the fields."""

    box: Floats
    score: float
    label: str
    color: str | None
    color_confidence: float
    id: int | None
    state: str | None = None
    state_confidence: float | None = None

    @property
    def caption(self) -> str:
        """A few words for people: "red car", "person in blue", "light: green", "sign: stop"."""
        if self.state:
            return f"{self.label}: {self.state}"
        form = _CAPTIONS.get(self.label, "{color} {label}") if self.color else "{label}"
        return form.format(label=self.label, color=self.color)


class Detections:
    """The objects in one frame, as parallel arrays.

    Iterating or indexing gives each object as a `Detection`. A boolean mask, a slice or a list of
    indices gives the `Detections` that it selects.

    The constructor takes the attributes below as lists, arrays or tensors, and needs only `boxes`.
    Scores are then 1, labels are the class numbers or "object", and colours and states None.

    Attributes
    ----------
    boxes : float32 array of shape (N, 4)
        x0, y0, x1, y1 in pixels.
    scores : float32 array of shape (N,)
        From 0 to 1. A detector gives the best first, a tracker the oldest.
    labels, colors : lists of N strings
        Each object's class and colour term. The colour is None if the box is transparent, or if
        it is another detector's and `with_colors` has not named it.
    color_confidences : float32 array of shape (N,)
    states : list of N strings or None
        What a classifier read in the box, such as a light's state or a sign's meaning. It is None
        for other labels, and for a box that is too small to read or shows no state that is known.
    state_confidences : float32 array of shape (N,)
        The probability of each state; 0 where there is none.
    ids : integer array of shape (N,), or None
        From a tracker: a number that stays with the object.
    class_ids : integer array of shape (N,), or None
        The detector's own number for each label.

    Examples
    --------
    >>> for box, score, label, *_ in found[found.scores > 0.8]: ...
    >>> cars = found[np.isin(found.labels, ["car"])]
    """

    def __init__(
        self,
        boxes: ArrayLike,
        scores: ArrayLike | None = None,
        labels: str | Iterable[str] | None = None,
        colors: Iterable[str | None] | None = None,
        color_confidences: ArrayLike | None = None,
        ids: ArrayLike | None = None,
        class_ids: ArrayLike | None = None,
        states: Iterable[str | None] | None = None,
        state_confidences: ArrayLike | None = None,
    ) -> None:
        self.boxes = as_boxes(on_cpu(boxes))
        count = len(self.boxes)
        self.scores = as_numbers(scores, "scores", count, 1)
        self.ids = as_whole_numbers(ids, "ids", count)
        self.class_ids = as_whole_numbers(class_ids, "class_ids", count)
        if labels is None:
            labels = "object" if self.class_ids is None else class_names(self.class_ids, None)
        self.labels: list[str] = as_texts(labels, "labels", count)
        self.colors: list[str | None] = as_texts(colors, "colors", count, optional=True)
        self.color_confidences = as_numbers(color_confidences, "color_confidences", count, 0)
        self.states: list[str | None] = as_texts(states, "states", count, optional=True)
        self.state_confidences = as_numbers(state_confidences, "state_confidences", count, 0)
        self._lexicon: Lexicon | None = None

    @classmethod
    def from_ultralytics(cls, result: Any) -> Self:
        """The boxes of one Ultralytics result, such as ``model(image)[0]``, with any track ids.

        An oriented box becomes the upright box around it.
        """
        result = _only(result)
        found = getattr(result, "boxes", None)
        if found is None and (found := getattr(result, "obb", None)) is None:
            raise TypeError(f"this {type(result).__name__} is no Ultralytics result with boxes")
        labels = class_names(found.cls, result.names)
        return cls(found.xyxy, found.conf, labels, ids=found.id, class_ids=found.cls)

    @classmethod
    def from_torchvision(cls, result: Any, names: ClassNames | None = None) -> Self:
        """The boxes of one torchvision result, such as ``model([image])[0]``.

        `names` has the name of each class number, as in ``weights.meta["categories"]``.
        """
        result = _only(result)
        if not isinstance(result, Mapping) or not {"boxes", "labels"} <= set(result):
            raise TypeError(
                'a torchvision result is a dict with "boxes" and "labels"; is the model in eval()?'
            )
        labels = class_names(result["labels"], names)
        return cls(result["boxes"], result.get("scores"), labels, class_ids=result["labels"])

    @classmethod
    def from_supervision(cls, found: Any, names: ClassNames | None = None) -> Self:
        """The boxes of supervision's ``Detections``, with any track ids.

        `names` has the name of each class number. It defaults to ``data["class_name"]``.
        """
        if not hasattr(found, "tracker_id"):
            raise TypeError(f"expected supervision's Detections, not {type(found).__name__}")
        labels = found.data.get("class_name")
        if names is not None and found.class_id is not None:
            labels = class_names(found.class_id, names)
        return cls(
            found.xyxy,
            found.confidence,
            labels,
            _optional_texts(found.data.get("color")),
            found.data.get("color_confidence"),
            found.tracker_id,
            found.class_id,
            _optional_texts(found.data.get("state")),
            found.data.get("state_confidence"),
        )

    def to_supervision(self) -> Any:
        """These as supervision's ``Detections``, which must be installed.

        Its ``data`` has "class_name", "color" and "state" (empty for none), "color_confidence" and
        "state_confidence". Without `class_ids`, the labels that are present are numbered in
        alphabetical order.
        """
        labels = np.array(self.labels, str)
        numbers = np.unique_inverse(labels)[1] if self.class_ids is None else self.class_ids
        return import_module("supervision").Detections(
            xyxy=self.boxes.copy(),
            confidence=self.scores.copy(),
            class_id=numbers.astype(np.int64),
            tracker_id=None if self.ids is None else self.ids.astype(np.int64),
            data={
                "class_name": labels,
                "color": np.array([color or "" for color in self.colors], str),
                "color_confidence": self.color_confidences.copy(),
                "state": np.array([state or "" for state in self.states], str),
                "state_confidence": self.state_confidences.copy(),
            },
        )

    def to_dataframe(self) -> Any:
        """A pandas ``DataFrame``; pandas must be installed.

        The columns are x0, y0, x1, y1, score, label, color, color_confidence, state,
        state_confidence, and id if tracked.
        """
        columns = {
            **dict(zip(("x0", "y0", "x1", "y1"), self.boxes.T, strict=True)),
            "score": self.scores,
            "label": np.array(self.labels, object),
            "color": np.array(self.colors, object),
            "color_confidence": self.color_confidences,
            "state": np.array(self.states, object),
            "state_confidence": self.state_confidences,
            **({} if self.ids is None else {"id": self.ids}),
        }
        return import_module("pandas").DataFrame(columns)

    def with_colors(
        self, image: ImageLike, lexicon: Lexicon | StrPath = "photo", **options: Any
    ) -> Self:
        """A copy with the colour of each box in `image`. The options go to `Lexicon.describe`."""
        named = self[:]
        named._lexicon = load(lexicon)
        regions = named._lexicon.describe(image, self.boxes, **options)
        named.colors = [region.term for region in regions]
        named.color_confidences = np.array([region.confidence for region in regions], np.float32)
        return named

    def __len__(self) -> int:
        return len(self.scores)

    def __iter__(self) -> Iterator[Detection]:
        ids = [None] * len(self) if self.ids is None else self.ids.tolist()
        scores, confidences = self.scores.tolist(), self.color_confidences.tolist()
        pairs = zip(self.states, self.state_confidences.tolist(), strict=True)
        states = self.states, [None if state is None else sure for state, sure in pairs]
        columns = self.boxes, scores, self.labels, self.colors, confidences, ids, *states
        return map(Detection._make, zip(*columns, strict=True))

    @overload
    def __getitem__(self, index: int | np.integer[Any]) -> Detection: ...
    @overload
    def __getitem__(self, index: slice | Sequence[int] | NDArray[Any]) -> Self: ...
    def __getitem__(self, index: Any) -> Detection | Self:
        if isinstance(index, bool | np.bool_):
            raise TypeError(
                "a mask needs one value for each object; labels and colors are lists, so "
                'compare them with np.isin(found.labels, ["car"])'
            )
        rows = np.arange(len(self))[index]
        if rows.ndim == 0:
            return next(iter(self[[int(rows)]]))
        if rows.ndim > 1:
            raise IndexError("detections have one axis")
        chosen = copy(self)
        chosen.boxes, chosen.scores = self.boxes[rows], self.scores[rows]
        chosen.labels = [self.labels[i] for i in rows.tolist()]
        chosen.colors = [self.colors[i] for i in rows.tolist()]
        chosen.color_confidences = self.color_confidences[rows]
        chosen.states = [self.states[i] for i in rows.tolist()]
        chosen.state_confidences = self.state_confidences[rows]
        chosen.ids = None if self.ids is None else self.ids[rows]
        chosen.class_ids = None if self.class_ids is None else self.class_ids[rows]
        return chosen

    def _repr_html_(self) -> str:
        lexicon = self._lexicon
        return records_html(self, len(self), (lexicon.terms, lexicon.colors) if lexicon else None)

    def __repr__(self) -> str:
        found = [
            f"{d.caption} {d.score:.2f} at {','.join(f'{x:.0f}' for x in d.box)}" for d in self
        ]
        return f"<Detections: {'; '.join(found) or 'none'}>"


def _optional_texts(values: Iterable[Any] | None) -> list[str | None] | None:
    """Other libraries hold a missing text as an empty one, or as NaN."""
    return None if values is None else [x if isinstance(x, str) and x else None for x in values]


def _only(result: Any) -> Any:
    """Models give a list, with a result for each picture."""
    if not isinstance(result, list | tuple):
        return result
    if len(result) != 1:
        raise ValueError(f"these are the results of {len(result)} pictures; give one at a time")
    return result[0]


def from_columns(
    columns: Columns,
    labels: Sequence[str],
    lexicon: Lexicon | None,
    ids: NDArray[np.uint64] | None = None,
    states: Sequence[str] = (),
    terms: Sequence[str] = (),
) -> Detections:
    """The core's detections, with names in place of its numbers. `terms` are the lexicon's."""
    found = Detections.__new__(Detections)  # The core's own columns need no checks.
    found.boxes, found.scores, found.class_ids, term_numbers, found.color_confidences = columns[:5]
    state_numbers, found.state_confidences = columns[5:]
    terms = terms or (lexicon.terms if lexicon else ())
    found.labels = [labels[i] for i in found.class_ids.tolist()]
    found.colors = [terms[i] if i < len(terms) else None for i in term_numbers.tolist()]
    found.states = [states[i] if i < len(states) else None for i in state_numbers.tolist()]
    found.ids, found._lexicon = ids, lexicon
    return found
