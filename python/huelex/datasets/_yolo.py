"""YOLO labels: a text file for each picture, with a line for each box."""

import re
from pathlib import Path

from huelex.datasets._box_files import AnnotatedFrames, Annotation
from huelex.io import MAX_TABLE_BYTES, find_pictures
from huelex.io.image import read_image

_NAME_FILES = ("classes.txt", "labels/classes.txt", "obj.names", "classes.names")
_YAML_FILES = ("data.yaml", "dataset.yaml")
_SPLIT = re.compile(r"(train(ing)?|val(id(ation)?)?|test(ing)?)\d*")
_SLACK = 0.01  # labelling tools round, and let boxes hang a little over the edge


def read_yolo(folder: Path) -> AnnotatedFrames:
    """Read the pictures under `folder` and their labels.

    The labels of x/images/y/a.jpg are in x/labels/y/a.txt or beside it. A picture without a label
    file has no objects. Class names come from classes.txt, obj.names or data.yaml, in `folder` or
    up to two folders above it; without them the classes are their numbers.
    """
    files = {picture: _label_file(picture) for picture in find_pictures(folder)}
    if not any(files.values()):
        raise ValueError(f"{folder} holds neither boxes.csv nor pictures with YOLO label files")
    parts = {part.lower() for picture in files for part in picture.relative_to(folder).parts[:-1]}
    if len(splits := sorted(filter(_SPLIT.fullmatch, parts))) > 1:
        raise ValueError(
            f"{folder} is split into {' and '.join(splits)}; name the folder of each part that "
            "you want, such as images/train, so that a test stays unseen"
        )
    names = _class_names(folder.absolute())
    return {
        picture: _annotations(labels, picture, names) if labels else []
        for picture, labels in files.items()
    }


def _label_file(picture: Path) -> Path | None:
    parts = list(picture.absolute().parts)
    places = [picture]
    if "images" in parts:
        parts[len(parts) - 1 - parts[::-1].index("images")] = "labels"
        places.insert(0, Path(*parts))
    files = (place.with_suffix(suffix) for place in places for suffix in (".txt", ".TXT"))
    return next((file for file in files if file.is_file()), None)


def _text(path: Path) -> str:
    if path.stat().st_size > MAX_TABLE_BYTES:
        raise ValueError(f"{path} exceeds the limit of {MAX_TABLE_BYTES >> 20} MB")
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text; save it as UTF-8") from None


def _class_names(folder: Path) -> dict[int, str] | None:
    for place in (folder, *folder.parents[:2]):
        for name in _NAME_FILES:
            if (place / name).is_file():
                lines = map(str.strip, _text(place / name).splitlines())
                return dict(enumerate(filter(None, lines)))
        for name in _YAML_FILES:
            if (place / name).is_file():
                return _yaml_names(place / name)
    return None


def _yaml_names(path: Path) -> dict[int, str]:
    import yaml

    try:
        names = yaml.load(_text(path), yaml.BaseLoader)["names"]
        pairs = enumerate(names) if isinstance(names, list) else names.items()
        return {int(number): name.strip() for number, name in pairs}
    except (yaml.YAMLError, AttributeError, LookupError, RecursionError, TypeError, ValueError):
        raise ValueError(f"{path} is not YAML with a list of classes under 'names'") from None


def _annotations(path: Path, picture: Path, names: dict[int, str] | None) -> list[Annotation]:
    rows = []
    for number, line in enumerate(_text(path).splitlines(), 1):
        if line := line.partition("#")[0].strip():
            try:
                rows.append(_parse(line, names))
            except ValueError as error:
                raise ValueError(f"{path}, line {number}: {error}") from None
    if not rows:
        return []
    height, width = read_image(picture).shape[:2]
    return [
        Annotation((x0 * width, y0 * height, x1 * width, y1 * height), label)
        for label, (x0, y0, x1, y1) in rows
    ]


def _parse(line: str, names: dict[int, str] | None) -> tuple[str, tuple[float, ...]]:
    cells = re.split(r"\s*;\s*|,?\s+", line.rstrip(";,"))
    if len(cells) == 1:
        cells = line.split(",")
    try:
        kind, x, y, width, height = (float(cell.replace(",", ".")) for cell in cells)
    except ValueError:
        raise ValueError(
            f"{line[:60]!r} is not five numbers: class, centre x, centre y, width, height"
        ) from None
    if not (kind >= 0 and kind.is_integer()) or (names is not None and kind not in names):
        known = "" if names is None else f" below {len(names)}, the number of class names"
        raise ValueError(f"the class {cells[0]} is not a whole number{known}")
    if not all(-_SLACK <= value <= 1 + _SLACK for value in (x, y, width, height)):
        raise ValueError("the box must be in fractions of the picture, from 0 to 1")
    if min(width, height) <= 0:
        raise ValueError("the box has no area")
    label = str(int(kind)) if names is None else names[int(kind)]
    return label, (x - width / 2, y - height / 2, x + width / 2, y + height / 2)
