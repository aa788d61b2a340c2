"""Frames with labelled boxes, from a source in any format."""

import math
import warnings
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from huelex._typing import StrPath
from huelex.color import choice
from huelex.datasets._annotations import Annotation, AnnotationSet, DatasetWarning
from huelex.datasets._classes import class_names, loose, match_class
from huelex.datasets._layout import SPLITS, split_of
from huelex.datasets._sources import read_source
from huelex.recognition.detection import Scene


def read_scenes(
    *sources: StrPath,
    classes: Mapping[str, Collection[str]] | None = None,
    ignore: Collection[str] = (),
    optional: Collection[str] = (),
    max_truncation: float = math.inf,
    max_occlusion: float = math.inf,
    split: str | None = None,
) -> list[Scene]:
    """Read labelled frames. Of the pictures, only the headers are read until they are used.

    A source's frames count as labelled for the classes that have a box somewhere in that source,
    or for all classes if it has no boxes. Stray bad boxes and unreadable pictures are skipped, and
    counted in one `DatasetWarning`.

    Parameters
    ----------
    *sources : paths
        Each a file or folder of a CSV table, YOLO labels, COCO JSON, Pascal VOC XML or MOT text.
    classes : mapping, optional
        Each class and the labels that belong to it, as in ``{"car": ["Car", "Van"]}``. Objects
        with other labels are then background. By default each label, in lower case, is a class.
    ignore : labels
        Their boxes are neither objects nor background, as DontCare boxes always are.
    optional : labels
        Their objects are marked as difficult: scoring neither requires nor forbids finding them.
    max_truncation, max_occlusion : float
        So are those that the source marks as more "truncated" or "occluded" than this.
    split : "train", "val" or "test", optional
        The part to read of a source that has several. A YOLO set's YAML or .data file gives
        "train" by default.

    Raises
    ------
    ValueError
        If a source cannot be read as a whole, or a label given here never occurs.
    """
    if isinstance(ignore, str) or isinstance(optional, str):
        raise TypeError("ignore and optional are lists of labels, not one string")
    if split is not None:
        split = SPLITS[choice("split", split_of(split) or split, SPLITS)]
    sets = [read_source(Path(source), split) for source in sources]
    remarks = [f"{s.source}: {'; '.join(found)}" for s in sets if (found := s.finish())]
    if remarks:
        warnings.warn(". ".join(remarks), DatasetWarning, stacklevel=2)

    names = class_names(sets)
    known = set(names.values())
    boxed = {names[a.label] for s in sets for frame in s.frames.values() for a in frame}

    def matches(labels: Collection[str]) -> set[str]:
        labels = [labels] if isinstance(labels, str) else labels
        if found := boxed.intersection(match_class(label, known) for label in labels):
            return found
        raise ValueError(
            f"no box has the label {' or '.join(labels)}; the labels are "
            + (", ".join(sorted(boxed)) or "none")
        )

    ignored = {name for name in known if loose(name) == "dontcare"}.union(*map(matches, ignore))
    wanted = {name: name for name in known}
    if classes is not None:
        wanted = {name: joined for joined, labels in classes.items() for name in matches(labels)}
    difficult = set[str]().union(*map(matches, optional))
    rules = _Rules(
        {label: wanted[n] for label, n in names.items() if n in wanted and n not in ignored},
        {label for label, name in names.items() if name in ignored},
        {label for label, name in names.items() if name in difficult},
        max_truncation,
        max_occlusion,
    )
    return [scene for source in sets for scene in rules.scenes(source)]


@dataclass(frozen=True)
class _Rules:
    """What becomes of each label, as the sources spell it."""

    classes: dict[str, str]
    ignored: set[str]
    optional: set[str]
    max_truncation: float
    max_occlusion: float

    def scenes(self, source: AnnotationSet) -> list[Scene]:
        labels = {a.label for frame in source.frames.values() for a in frame}
        labeled = {self.classes[x] for x in labels if x in self.classes} if labels else None
        return [self._scene(path, frame, labeled) for path, frame in sorted(source.frames.items())]

    def _scene(self, path: Path, frame: list[Annotation], labeled: set[str] | None) -> Scene:
        wanted = [a for a in frame if a.label in self.classes]
        objects = [a for a in wanted if not a.crowd]
        regions = [a for a in frame if a.label in self.ignored] + [a for a in wanted if a.crowd]
        return Scene(
            path,
            [a.box for a in objects],
            [self.classes[a.label] for a in objects],
            labeled=labeled,
            ignored=[a.box for a in regions],
            difficult=[
                a.label in self.optional
                or a.difficult
                or a.truncated > self.max_truncation
                or a.occluded > self.max_occlusion
                for a in objects
            ],
        )
