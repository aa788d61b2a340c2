"""What a detector finds in one frame."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from huelex.nn import Floats

# The structures of detector.hpp and tracker.hpp.
_FIELDS: list[Any] = [
    ("box", "f4", 4),
    ("score", "f4"),
    ("label", "u4"),
    ("term", "u1"),
    ("runner_up", "u1"),
    ("confidence", "f4"),
]
DETECTION = np.dtype(_FIELDS, align=True)
TRACK = np.dtype([*_FIELDS, ("id", "u8")], align=True)


class Detections:
    """The objects in one frame. `len` counts them.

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
    """

    def __init__(self, records: NDArray[Any], labels: Sequence[str], terms: Sequence[str]) -> None:
        self.boxes: Floats = records["box"].copy()
        self.scores: Floats = records["score"].copy()
        self.labels = [labels[i] for i in records["label"].tolist()]
        self.colors = [terms[i] if i < len(terms) else None for i in records["term"].tolist()]
        self.color_confidences: Floats = records["confidence"].copy()
        self.ids: NDArray[np.uint64] | None = (
            records["id"].copy() if records.dtype == TRACK else None
        )

    def __len__(self) -> int:
        return len(self.scores)

    def __repr__(self) -> str:
        rows = zip(self.colors, self.labels, self.scores, self.boxes, strict=True)
        found = [
            f"{color} {label} {score:.2f} at {','.join(f'{x:.0f}' for x in box)}"
            for color, label, score, box in rows
        ]
        return f"<Detections: {'; '.join(found) or 'none'}>"
