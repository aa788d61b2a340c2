"""YOLO labels, as Darknet, Ultralytics and Roboflow write them: a text file for each picture.

A line is a class number and then, in fractions of the picture, either a box's centre, width and
height, or the corners of a polygon. A confidence, a track's id or key points may follow.
"""

from collections.abc import Sequence
from pathlib import Path

from huelex.color import Box
from huelex.datasets._annotations import Annotation, AnnotationSet
from huelex.datasets._layout import (
    choose_split,
    in_split,
    locate,
    numbered_lines,
    parent_of,
    split_numbers,
)
from huelex.datasets._yolo_config import YoloConfig, find_config, read_config
from huelex.io import find_pictures, read_text

_PICTURE_FOLDERS = ("images", "jpegimages")
_LABEL_FOLDERS = ("labels", "Labels")
_FOLDERS_ABOVE = 2  # in which the class names are looked for
_SLACK = 0.01  # Labelling tools round, and let boxes hang a little over the edge.


def read_yolo_config(path: Path, split: str | None, out: AnnotationSet) -> None:
    """Read one split, by default "train", of the set that a YAML or .data file describes."""
    config = read_config(path)
    if config.splits:
        pictures = _split_pictures(config, split, out)
    else:
        pictures = in_split(find_pictures(path.parent), path.parent, split)
    _require_labels(path, _read(pictures, path.parent, config, out))


def read_yolo_list(path: Path, out: AnnotationSet) -> None:
    """Read the pictures that a file such as train.txt lists."""
    _require_labels(path, _read(_listed_pictures(path, out), path.parent, None, out))


def read_yolo_folder(folder: Path, split: str | None, out: AnnotationSet) -> bool:
    """Read the pictures under `folder`, and tell whether any has a label file."""
    pictures = find_pictures(folder)
    if not any(map(_label_file, pictures)):
        return False
    config = find_config(folder, folder)
    if config and len(config.splits) > 1:
        entries = choose_split(config.splits, split or "train", config.path)
        if all(map(config.locate, entries)):
            return _read(_split_pictures(config, split, out), folder, config, out)
    return _read(in_split(pictures, folder, split), folder, None, out)


def _require_labels(source: Path, found: bool) -> None:
    if not found:
        raise ValueError(
            f"{source} leads to no picture with a YOLO label file: those of images/a.jpg belong "
            "in labels/a.txt, or beside it"
        )


def _split_pictures(config: YoloConfig, split: str | None, out: AnnotationSet) -> list[Path]:
    pictures = []
    for entry in choose_split(config.splits, split or "train", config.path):
        if (place := config.locate(entry)) is None:
            raise ValueError(f"{config.path} names {entry}, which is not to be found from there")
        pictures += find_pictures(place) if place.is_dir() else _listed_pictures(place, out)
    return pictures


def _listed_pictures(path: Path, out: AnnotationSet) -> list[Path]:
    pictures, folders = [], [path.parent, parent_of(path.parent)]
    for number, line in numbered_lines(read_text(path)):
        if picture := locate(line, folders):
            pictures.append(picture)
        else:
            out.skip("pictures", f"{path}, line {number}: there is no picture {line[:200]}")
    return pictures


def _label_file(picture: Path) -> Path | None:
    """In the folder "labels" that stands for the last "images", beside the picture, or below it."""
    *parts, _ = picture.absolute().parts
    folders = [picture.parent, picture.parent / "labels"]
    if places := [i for i, part in enumerate(parts) if part.lower() in _PICTURE_FOLDERS]:
        before, after = parts[: places[-1]], parts[places[-1] + 1 :]
        folders[:0] = (Path(*before, name, *after) for name in _LABEL_FOLDERS)
    files = (
        folder / f"{picture.stem}{suffix}" for folder in folders for suffix in (".txt", ".TXT")
    )
    return next((file for file in files if file.is_file()), None)


def _read(
    pictures: Sequence[Path], source: Path, config: YoloConfig | None, out: AnnotationSet
) -> bool:
    """Read pictures, with the classes of `config` or else of the nearest file that lists some."""
    files = {picture: _label_file(picture) for picture in pictures}
    if not any(files.values()):
        return False
    # A picture without a label file has no objects, but a chart beside images/ is none of the set.
    apart = all(_among_images(picture, source) for picture, file in files.items() if file)
    readers: dict[tuple[Path, Path], _LabelReader] = {}
    for picture, file in files.items():
        if file is None:
            if not apart or _among_images(picture, source):
                out.add_frame(picture)
            continue
        if (folders := (file.parent, picture.parent)) not in readers:
            readers[folders] = _LabelReader(config or _nearest_config(*folders, source), out)
        readers[folders].read(file, picture)
    return True


def _among_images(picture: Path, source: Path) -> bool:
    inside = picture.relative_to(source) if picture.is_relative_to(source) else picture
    return any(part.lower() in _PICTURE_FOLDERS for part in inside.parts[:-1])


def _nearest_config(labels: Path, pictures: Path, source: Path) -> YoloConfig | None:
    labels, pictures, source = (path.resolve() for path in (labels, pictures, source))
    top = (source, *source.parents)[: _FOLDERS_ABOVE + 1][-1]
    places = [p for folder in (labels, pictures) for p in (folder, *folder.parents)]
    places = [p for p in places if p.is_relative_to(top) or p in (labels, pictures)]
    places += [source, *source.parents[:_FOLDERS_ABOVE]]  # The folders may be links to elsewhere.
    numbers_only = None
    for place in sorted(dict.fromkeys(places), key=lambda place: -len(place.parts)):
        if (config := find_config(place, pictures)) and config.names:
            return config
        numbers_only = numbers_only or config
    return numbers_only


class _LabelReader:
    """Reads label files that share one list of classes."""

    def __init__(self, config: YoloConfig | None, out: AnnotationSet) -> None:
        self._config, self._out = config, out
        self._names = out.list_classes(config.names) if config and config.names else None

    def read(self, path: Path, picture: Path) -> None:
        out, rows = self._out, dict[tuple[float, ...], str]()
        frame = out.add_frame(picture)
        for number, line in numbered_lines(read_text(path)):
            where = f"{path}, line {number}"
            try:
                rows.setdefault(tuple(split_numbers(line)), where)  # A repeated row counts once.
            except ValueError:
                out.skip("boxes", f"{where}: {line[:60]!r} is not five numbers or more")
        if not rows or (size := out.size_of(picture)) is None:
            return
        # Seven numbers are a triangle, unless they all end in what a tracker's id looks like.
        tracks = all(len(row) == 7 and row[6] >= 1 and row[6].is_integer() for row in rows)
        boxed = tracks or bool(self._config and self._config.keypoints)
        for row, where in rows.items():
            if self._names is not None and self._names.get(row[0]) == "":  # type: ignore[call-overload]
                raise ValueError(
                    f"{where}: class {row[0]:g} has a blank name in {self._source()} (in a plain "
                    "list, the first line is class 0 and blank lines count)"
                )
            try:
                x0, y0, x1, y1 = yolo_box(row[1:], boxed)
                box = x0 * size[0], y0 * size[1], x1 * size[0], y1 * size[1]
                frame.append(Annotation(box, self._label(row[0]), where))
            except ValueError as error:
                out.skip("boxes", f"{where}: {error}")

    def _label(self, number: float) -> str:
        if not (number >= 0 and number.is_integer()):
            raise ValueError(f"the class {number:g} is not a whole number from 0 up")
        if self._names is not None and number in self._names:
            return self._names[int(number)]
        if self._names is not None or (self._config and number >= (self._config.count or 0)):
            raise ValueError(f"the class {number:g} is not among those of {self._source()}")
        return str(int(number))

    def _source(self) -> Path | None:
        return self._config.path if self._config else None


def yolo_box(values: Sequence[float], boxed: bool) -> Box:
    """The corners, in fractions. With `boxed`, values after the first four are no polygon."""
    if len(values) < 4:
        raise ValueError("a line needs five numbers: class, centre x, centre y, width, height")
    if boxed or len(values) < 6:
        x, y, width, height = fractions = values[:4]
        box = x - width / 2, y - height / 2, x + width / 2, y + height / 2
    else:
        points = values[: len(values) // 2 * 2]
        box = min(points[::2]), min(points[1::2]), max(points[::2]), max(points[1::2])
        # A rotated box's corners may lie outside the picture, but not its centre.
        fractions = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2, box[2] - box[0], box[3] - box[1]
    if not all(-_SLACK <= value <= 1 + _SLACK for value in fractions):
        raise ValueError("the box must be in fractions of the picture, from 0 to 1")
    return box
