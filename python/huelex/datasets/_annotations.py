"""What every format's reader gathers: pictures, their boxes, and a count of what was left out."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from huelex.color import Box, as_box, valid_boxes
from huelex.io.image import read_size

Unit = Literal["boxes", "pictures", "label files"]

_MAX_STRAYS = 10  # Past this, faults that outnumber the good boxes mean that the set is misread.
_MAX_OVERHANG = 10  # in sides of the picture


class DatasetWarning(UserWarning):
    """A data set was read, but some of it had to be skipped or assumed."""


class Annotation(NamedTuple):
    """One labelled box. `where` names its place in a file, for messages."""

    box: Box
    label: str
    where: str
    truncated: float = 0.0
    occluded: float = 0.0
    difficult: bool = False
    crowd: bool = False


class AnnotationSet:
    """The labelled pictures of one source. A reader fills it, and `finish` checks it.

    Attributes
    ----------
    frames : dict
        Each picture's annotations.
    class_names : set of str
        The classes that the source lists, which are distinct however alike their names.
    """

    def __init__(self, source: Path) -> None:
        self.source = source
        self.frames: dict[Path, list[Annotation]] = {}
        self.class_names: set[str] = set()
        self._sizes: dict[Path, tuple[int, int] | None] = {}
        self._stated_sizes: dict[Path, tuple[float, float]] = {}
        self._counts: Counter[str] = Counter()
        self._examples: dict[str, str] = {}

    def list_classes(self, names: Mapping[int, str]) -> dict[int, str]:
        """Note the source's list of classes. A name that repeats gets its number after it."""
        distinct, taken = {}, set()
        for number, name in sorted(names.items()):
            distinct[number] = f"{name} ({number})" if name and name in taken else name
            taken.add(name)
        self.class_names.update(filter(None, distinct.values()))
        return distinct

    def add_frame(self, picture: Path, width: float = 0, height: float = 0) -> list[Annotation]:
        """The list for a picture's annotations. Give the size that its labels state, if any."""
        if width > 0 and height > 0:
            self._stated_sizes[picture] = width, height
        return self.frames.setdefault(picture, [])

    def size_of(self, picture: Path) -> tuple[int, int] | None:
        """The upright width and height, or None if the picture cannot be opened."""
        if picture not in self._sizes:
            try:
                self._sizes[picture] = read_size(picture)[::-1]
            except (OSError, ValueError) as error:
                self._sizes[picture] = None
                self.skip("pictures", str(error))
        return self._sizes[picture]

    def skip(self, unit: Unit, reason: str) -> None:
        """Count one that is left out."""
        self._note(f"{unit} skipped", reason)

    def finish(self) -> list[str]:
        """Drop unreadable pictures and bad boxes, and return the remarks for a warning.

        Raises
        ------
        ValueError
            If the faults are no strays: nothing is left, or most boxes of many are bad.
        """
        self.frames = {
            picture: self._checked(self._rescaled(annotations, picture, size), size)
            for picture, annotations in self.frames.items()
            if (size := self.size_of(picture))
        }
        remarks = [
            f"{what}: {n} (first: {self._examples[what]})" for what, n in self._counts.items()
        ]
        good, bad = sum(map(len, self.frames.values())), self._counts["boxes skipped"]
        if not self.frames or (bad > good and (not good or bad > _MAX_STRAYS)):
            causes = "; ".join(remarks) or "it lists no pictures"
            raise ValueError(f"{self.source} cannot be read, with {good} usable boxes; {causes}")
        return remarks

    def _note(self, what: str, example: str) -> None:
        self._counts[what] += 1
        self._examples.setdefault(what, example)

    def _rescaled(
        self, annotations: list[Annotation], picture: Path, size: tuple[int, int]
    ) -> list[Annotation]:
        """The boxes in the picture's own pixels, if they were drawn on a copy of another size."""
        width, height = self._stated_sizes.get(picture, size)
        if (width, height) == size or not annotations:
            return annotations
        example = f"{picture} is {size[0]} x {size[1]}, not {width:g} x {height:g}"
        x, y = size[0] / width, size[1] / height
        if not 0.98 < x / y < 1.02:
            self._note("pictures of another shape than stated, boxes taken as they are", example)
            return annotations
        self._note("pictures of another size than stated, boxes scaled to them", example)
        return [
            a._replace(box=(a.box[0] * x, a.box[1] * y, a.box[2] * x, a.box[3] * y))
            for a in annotations
        ]

    def _checked(self, annotations: list[Annotation], size: tuple[int, int]) -> list[Annotation]:
        with np.errstate(over="ignore"):
            boxes = np.array([a.box for a in annotations], np.float32).reshape(-1, 4)
        inside = ((boxes[:, :2] < size) & (boxes[:, 2:] > 0)).all(axis=1)
        inside &= np.abs(boxes).max(axis=1) < _MAX_OVERHANG * max(size)
        # The rest may be fractions; `as_box` decides, and names the fault.
        sound = inside & valid_boxes(boxes, "area") & (boxes.max(axis=1) >= 2)
        for i in np.flatnonzero(~sound).tolist():
            try:
                as_box(boxes[i], "the box", "area")
            except ValueError as error:
                fault = str(error)
            else:
                shown = ",".join(f"{corner:g}" for corner in annotations[i].box)
                fault = f"the box {shown} lies outside the picture, {size[0]} x {size[1]}"
            self.skip("boxes", f"{annotations[i].where}: {fault}")
        return [a for a, kept in zip(annotations, sound.tolist(), strict=True) if kept]
