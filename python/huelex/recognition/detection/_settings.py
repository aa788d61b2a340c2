"""How a single-shot detector runs its network. The model file holds each setting as an entry."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from numbers import Real
from typing import Any, Self

import numpy as np


@dataclass(frozen=True, kw_only=True)
class SingleShotSettings:
    """The settings of `Detector.from_network`. Sizes are in the pixels that the network sees.

    Parameters
    ----------
    area : float
        A frame is resized to about this many pixels, and keeps its shape.
    max_enlargement : float
        The most by which a smaller frame is enlarged.
    shrink : float
        The network runs again on the picture shrunk by this factor, and so on while the
        picture's shorter side is above `fine_max_size`.
    min_size : float
        Of the objects that the network finds. A search for smaller ones enlarges the frame.
    coarse_min_size, fine_max_size : float
        A pass gives no smaller box if there is a finer pass, and no larger if there is a coarser.
    threshold : float
        The minimum score to report, unless `detect` is told otherwise.
    nms_iou : float
        The weaker of two boxes is dropped if their IoU is above this.
    voting_iou : float
        A box is placed at the score-weighted mean of those that have this IoU with it.
    overlap_penalty : float
        The share of its score that a box loses if it lies wholly in a better one, or around it.
        The loss falls with the square of that containment.
    exclusive : groups of labels
        Those of a group suppress each other, as in ``[("car", "truck")]``.
    uncolored : labels
        These get no colour, which saves time.
    """

    area: float = 640 * 360
    max_enlargement: float = 2
    shrink: float = 3
    min_size: float = 8
    coarse_min_size: float = 28
    fine_max_size: float = 200
    threshold: float = 0.4
    nms_iou: float = 0.5
    voting_iou: float = 0.5
    overlap_penalty: float = 0.3
    exclusive: Sequence[Sequence[str]] = ()
    uncolored: Sequence[str] = ()

    def entries(self, labels: Sequence[str]) -> dict[str, Any]:
        """As entries of a model file. The core checks their ranges."""
        rivals = [label for group in self.exclusive for label in group]
        for label in (*rivals, *self.uncolored):
            if label not in labels:
                raise ValueError(f"the settings name {label!r}, which is not among {list(labels)}")
        if len(set(rivals)) < len(rivals):
            raise ValueError("a label can be in only one exclusive group")
        values = {name: [getattr(self, name)] for name in _NUMBERS}
        for name, [value] in values.items():
            if not isinstance(value, Real):
                raise TypeError(f"{name} must be a number, not {value!r}")
        leaders = {label: group[0] for group in self.exclusive for label in group}
        values["groups"] = [labels.index(leaders.get(label, label)) for label in labels]
        values["colored"] = [label not in self.uncolored for label in labels]
        return {name: np.array(value, float) for name, value in values.items()}

    @classmethod
    def from_entries(cls, entries: Mapping[str, Any], labels: Sequence[str]) -> Self:
        """The inverse of `entries`."""
        groups: dict[float, list[str]] = {}
        for label, group in zip(labels, entries["groups"], strict=True):
            groups.setdefault(group, []).append(label)
        colored = zip(labels, entries["colored"], strict=True)
        return cls(
            **{name: float(entries[name][0]) for name in _NUMBERS},
            exclusive=tuple(tuple(group) for group in groups.values() if len(group) > 1),
            uncolored=tuple(label for label, flag in colored if not flag),
        )


_NUMBERS = [field.name for field in fields(SingleShotSettings) if field.type is float]
