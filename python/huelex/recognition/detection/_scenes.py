"""Frames with labelled boxes, to train or score a detector on."""

import math
from collections.abc import Collection, Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from huelex.color import ImageLike, Layout, Pixels, as_boxes
from huelex.io import as_pixels


class Scene:
    """One frame and the objects in it.

    Parameters
    ----------
    image : picture, Frame or path
        A path lets a large set stay on disk.
    boxes : array of shape (N, 4)
        x0, y0, x1, y1 in pixels.
    labels : N strings
    labeled : collection of strings, optional
        The labels of which every object in the frame has a box; by default all. For any other
        label, the frame is neither background in training nor scored.
    ignored : array of shape (M, 4)
        Regions that are neither objects nor background, such as KITTI's DontCare.
    difficult : N booleans, optional
        Objects that a detector is neither required nor forbidden to find when it is scored.
    weight : float
        How often training draws this frame's objects, relative to those of other frames.
    """

    def __init__(
        self,
        image: ImageLike,
        boxes: ArrayLike = (),
        labels: Sequence[str] = (),
        *,
        labeled: Collection[str] | None = None,
        ignored: ArrayLike = (),
        difficult: ArrayLike | None = None,
        weight: float = 1.0,
        layout: Layout = "rgb",
    ) -> None:
        self.image, self.layout, self.weight = image, layout, weight
        self.boxes = as_boxes(boxes, "boxes", "area")
        self.ignored = as_boxes(ignored, "ignored", "area")
        self.labels = _as_labels(labels, "labels")
        self.labeled = None if labeled is None else frozenset(_as_labels(labeled, "labeled"))
        count = len(self.boxes)
        self.difficult = np.zeros(count, bool) if difficult is None else np.array(difficult, bool)
        if len(self.labels) != count or self.difficult.shape != (count,):
            raise ValueError(f"there are {count} boxes, so labels and difficult need {count} items")
        if not 0 < weight < math.inf:
            raise ValueError(f"weight must be a positive number, not {weight!r}")

    def pixels(self) -> Pixels:
        """The frame, read now if it was given as a path."""
        return as_pixels(self.image, self.layout)

    def is_labeled(self, label: str) -> bool:
        """Whether every object with this label has a box."""
        return self.labeled is None or label in self.labeled


def labels_in(scenes: Iterable[Scene]) -> list[str]:
    """The labels that have a box, in order."""
    return sorted({label for scene in scenes for label in scene.labels})


def _as_labels(labels: Iterable[str], what: str) -> tuple[str, ...]:
    texts = tuple(labels)
    if isinstance(labels, str) or not all(isinstance(text, str) and text for text in texts):
        raise ValueError(f"{what} must be a list of strings, none of them empty")
    return tuple(map(str, texts))
