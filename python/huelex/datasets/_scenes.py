"""Frames with labelled boxes, from box tables and YOLO label files."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from huelex._typing import StrPath
from huelex.datasets._box_files import AnnotatedFrames, Annotation, read_box_table
from huelex.datasets._yolo import read_yolo
from huelex.io import column_key
from huelex.recognition.detection import Scene


def read_scenes(
    *sources: StrPath,
    classes: Mapping[str, Collection[str]] | None = None,
    ignore: Collection[str] = (),
    optional: Collection[str] = (),
    max_truncation: float = math.inf,
    max_occlusion: float = math.inf,
) -> list[Scene]:
    """Read labelled frames. The pictures themselves are read when they are used.

    A source's frames count as labelled for the classes that have a box somewhere in that source,
    or for all classes if it has no boxes. Letter case, spaces, "_" and "-" in labels are ignored.

    Parameters
    ----------
    *sources : paths
        Each a CSV file of boxes, a folder with boxes.csv, or a folder with YOLO labels.
    classes : mapping, optional
        Each class and the labels that belong to it, as in ``{"car": ["Car", "Van"]}``. Objects
        with other labels are then background. By default each label, in lower case, is a class.
    ignore : labels
        Their boxes are neither objects nor background, as DontCare boxes always are.
    optional : labels
        Their objects are marked as difficult: scoring neither requires nor forbids finding them.
    max_truncation, max_occlusion : float
        So are those with more than this in a column "truncated" or "occluded".

    Raises
    ------
    ValueError
        For a line that cannot be read, a missing picture, or a label given here that never occurs.
    """
    if isinstance(ignore, str) or isinstance(optional, str):
        raise TypeError("ignore and optional are lists of labels, not one string")
    sets = [_read(Path(source)) for source in sources]
    names: dict[str, str] = {}
    for frames in sets:
        for annotation in (
            annotation for annotations in frames.values() for annotation in annotations
        ):
            names.setdefault(column_key(annotation.label), annotation.label.lower())
    given = {name: [x] if isinstance(x, str) else x for name, x in (classes or {}).items()}
    for labels in (*given.values(), *([label] for label in (*ignore, *optional))):
        if not any(column_key(label) in names for label in labels):
            raise ValueError(
                f"no box has the label {' or '.join(labels)}; the labels are "
                + (", ".join(sorted(names.values())) or "none")
            )
    if classes is not None:
        names = {column_key(label): name for name, labels in given.items() for label in labels}
    ignored = {"dontcare", *map(column_key, ignore)}
    rules = _Rules(
        {key: name for key, name in names.items() if key not in ignored},
        ignored,
        set(map(column_key, optional)),
        max_truncation,
        max_occlusion,
    )
    return [scene for frames in sets for scene in rules.scenes(frames)]


def _read(source: Path) -> AnnotatedFrames:
    if not source.is_dir():
        return read_box_table(source)
    tables = [path for path in source.iterdir() if path.name.lower() == "boxes.csv"]
    return read_box_table(tables[0]) if tables else read_yolo(source)


@dataclass(frozen=True)
class _Rules:
    classes: dict[str, str]
    ignored: set[str]
    optional: set[str]
    max_truncation: float
    max_occlusion: float

    def scenes(self, frames: AnnotatedFrames) -> list[Scene]:
        keys = {
            column_key(annotation.label)
            for annotations in frames.values()
            for annotation in annotations
        }
        labeled = {self.classes[key] for key in keys if key in self.classes} if keys else None
        return [
            self._scene(path, annotations, labeled) for path, annotations in sorted(frames.items())
        ]

    def _scene(self, path: Path, annotations: list[Annotation], labeled: set[str] | None) -> Scene:
        keyed = [(column_key(annotation.label), annotation) for annotation in annotations]
        objects = [(key, annotation) for key, annotation in keyed if key in self.classes]
        return Scene(
            path,
            [annotation.box for _, annotation in objects],
            [self.classes[key] for key, _ in objects],
            labeled=labeled,
            ignored=[annotation.box for key, annotation in keyed if key in self.ignored],
            difficult=[
                key in self.optional
                or annotation.difficult
                or annotation.truncated > self.max_truncation
                or annotation.occluded > self.max_occlusion
                for key, annotation in objects
            ],
        )
