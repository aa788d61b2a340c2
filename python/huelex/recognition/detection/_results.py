"""What a detector finds in one frame."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self, TypeAlias, overload

import numpy as np
from numpy.typing import NDArray

from huelex.nn import Floats

Columns: TypeAlias = tuple[Floats, Floats, NDArray[np.uint32], NDArray[np.uint8], Floats]
"""The core's detections: boxes, scores, labels, colour terms and their confidences."""


class Detection(NamedTuple):
    """One object of `Detections`, which describes the fields."""

    box: Floats
    score: float
    label: str
    color: str | None
    color_confidence: float
    id: int | None


@dataclass(eq=False, repr=False)
class Detections:
    """The objects in one frame, as parallel arrays.

    Iterating or indexing gives each object as a `Detection`. A boolean mask, a slice or a list of
    indices gives the `Detections` that it selects.

    Attributes
    ----------
    boxes : float32 array of shape (N, 4)
        x0, y0, x1, y1 in pixels.
    scores : float32 array of shape (N,)
        From 0 to 1. A detector gives the best first, a tracker the oldest.
    labels, colors : lists of N strings
        Each object's class and colour term. The colour is None if the box is transparent.
    color_confidences : float32 array of shape (N,)
    ids : uint64 array of shape (N,), or None
        From a tracker: a number that stays with the object.

    Examples
    --------
    >>> for box, score, label, *_ in found[found.scores > 0.8]: ...
    >>> cars = found[np.isin(found.labels, ["car"])]
    """

    boxes: Floats
    scores: Floats
    labels: list[str]
    colors: list[str | None]
    color_confidences: Floats
    ids: NDArray[np.uint64] | None = None

    def __len__(self) -> int:
        return len(self.scores)

    def __iter__(self) -> Iterator[Detection]:
        ids = [None] * len(self) if self.ids is None else self.ids.tolist()
        scores, confidences = self.scores.tolist(), self.color_confidences.tolist()
        return map(Detection, self.boxes, scores, self.labels, self.colors, confidences, ids)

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
        return type(self)(
            self.boxes[rows],
            self.scores[rows],
            [self.labels[i] for i in rows.tolist()],
            [self.colors[i] for i in rows.tolist()],
            self.color_confidences[rows],
            None if self.ids is None else self.ids[rows],
        )

    def __repr__(self) -> str:
        found = [
            f"{d.color} {d.label} {d.score:.2f} at {','.join(f'{x:.0f}' for x in d.box)}"
            for d in self
        ]
        return f"<Detections: {'; '.join(found) or 'none'}>"


def from_columns(
    columns: Columns,
    labels: Sequence[str],
    terms: Sequence[str],
    ids: NDArray[np.uint64] | None = None,
) -> Detections:
    """The core's detections, with names in place of its numbers."""
    boxes, scores, label_numbers, term_numbers, confidences = columns
    names = [labels[i] for i in label_numbers.tolist()]
    colors = [terms[i] if i < len(terms) else None for i in term_numbers.tolist()]
    return Detections(boxes, scores, names, colors, confidences, ids)
