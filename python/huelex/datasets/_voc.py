"""Pascal VOC XML (Everingham et al., 2010): a file for each picture, with an element for each box.

Corners count pixels from 1, and include the last one.
"""

import math
import re
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath
from xml.etree.ElementTree import Element, ParseError, fromstring

from huelex.datasets._annotations import Annotation, AnnotationSet
from huelex.datasets._layout import (
    SPLITS,
    PictureIndex,
    choose_split,
    in_split,
    numbered_lines,
    parent_of,
)
from huelex.io import read_bytes, read_text

MAX_VOC_BYTES = 2**24

_PICTURE_FOLDERS = ("JPEGImages", "images", "Images", "PNGImages", "imgs", "img")
_FLAGS = {"true": 1.0, "yes": 1.0}


def read_voc_folder(
    folder: Path, files: Sequence[Path], split: str | None, out: AnnotationSet
) -> bool:
    """Read the VOC files among the XML `files`, and tell whether there were any."""
    lists = folder / "ImageSets" / "Main"
    parts = {name: path for name in SPLITS if (path := lists / f"{name}.txt").is_file()}
    if (lists / "trainval.txt").is_file():
        parts.setdefault("train", lists / "trainval.txt")
    if parts and split:
        return read_voc_list(choose_split(parts, split, folder), out)
    return read_voc(in_split(files, folder, split), out)


def read_voc_list(path: Path, out: AnnotationSet) -> bool:
    """Read the pictures that a file in ImageSets/Main names."""
    folder = parent_of(parent_of(path.parent)) / "Annotations"
    # The list of one class has -1, 0 or 1 after each name.
    names = (re.sub(r"\s+-?[01]$", "", line) for _, line in numbered_lines(read_text(path)))
    return read_voc([folder / f"{name}.xml" for name in dict.fromkeys(names)], out)


def read_voc(files: Sequence[Path], out: AnnotationSet) -> bool:
    """Read annotation files, and tell whether any was, or may have been, of this format."""
    index, found = PictureIndex(), False
    folders = {folder: _picture_folders(folder) for folder in {path.parent for path in files}}
    for path in files:
        try:
            # The parser takes the encoding from the file, and fetches no entities.
            root = fromstring(read_bytes(path, MAX_VOC_BYTES).lstrip())
        except (ParseError, LookupError, OSError, ValueError) as error:
            out.skip("label files", f"{path} cannot be read as XML: {error}")
            found = True
            continue
        if _name(root) == "annotation":
            _read(path, root, index, folders[path.parent], out)
            found = True
    return found


def _picture_folders(folder: Path) -> list[Path]:
    """Beside the labels, or where a folder of pictures stands in for theirs or the one above."""
    above = parent_of(folder)
    places = [
        folder,
        *(above / name for name in _PICTURE_FOLDERS),
        *(parent_of(above) / name / folder.name for name in _PICTURE_FOLDERS),
        *(folder / name for name in _PICTURE_FOLDERS),
        above,
    ]
    return [place for place in places if place.is_dir()]


def _read(
    path: Path, root: Element, index: PictureIndex, folders: list[Path], out: AnnotationSet
) -> None:
    # Files get renamed in pairs, and <filename> then names another picture or none.
    written = PureWindowsPath(_text(root, "filename"))
    names = [written.name, path.stem] if written.stem == path.stem else [path.stem, written.name]
    picture = next(filter(None, (index.find(name, folders) for name in names if name)), None)
    if picture is None:
        out.skip("pictures", f"{path}: there is no picture {written.name or path.stem} near it")
        return
    size = _child(root, "size")
    frame = out.add_frame(picture, _optional(size, "width"), _optional(size, "height"))
    for number, item in enumerate((child for child in root if _name(child) == "object"), 1):
        where = f"{path}, object {number}"
        try:
            frame.append(_annotation(item, where))
        except ValueError as error:
            out.skip("boxes", f"{where}: {error}")


def _annotation(item: Element, where: str) -> Annotation:
    if not (label := _text(item, "name")):
        raise ValueError("it has no <name>")
    corners = _child(item, "bndbox")
    x0, y0, x1, y1 = (_number(corners, tag) for tag in ("xmin", "ymin", "xmax", "ymax"))
    if x0 < x1 and y0 < y1:  # A bad box stays as written, to be reported so.
        x0, y0 = (start - 1 if start >= 1 else start for start in (x0, y0))
    truncated, occluded, difficult = (
        _optional(item, tag) for tag in ("truncated", "occluded", "difficult")
    )
    return Annotation((x0, y0, x1, y1), label, where, truncated, occluded, difficult > 0)


def _name(element: Element) -> str:
    """The tag in lower case, without a namespace."""
    return element.tag.rpartition("}")[2].lower()


def _child(parent: Element | None, tag: str) -> Element | None:
    return None if parent is None else next((c for c in parent if _name(c) == tag), None)


def _text(parent: Element | None, tag: str) -> str:
    child = _child(parent, tag)
    return "" if child is None else (child.text or "").strip()


def _number(parent: Element | None, tag: str) -> float:
    text = _text(parent, tag)
    try:
        return float(text)
    except ValueError:
        raise ValueError(f"<{tag}> is {text[:60]!r}, which is not a number") from None


def _optional(parent: Element | None, tag: str) -> float:
    """A number or a flag. Tools also write "Unspecified", which counts as 0."""
    try:
        return value if math.isfinite(value := _number(parent, tag)) else 0
    except ValueError:
        return _FLAGS.get(_text(parent, tag).lower(), 0)
