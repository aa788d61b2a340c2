"""COCO JSON (Lin et al., 2014): one file that lists images, categories and annotations."""

import json
import math
from collections import Counter
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath
from typing import Any

from huelex.color import Box
from huelex.datasets._annotations import Annotation, AnnotationSet
from huelex.datasets._layout import PictureIndex, in_split, parent_of
from huelex.io import read_text

MAX_COCO_BYTES = 2**30

# What a record of the wrong form raises.
_FAULTS = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)


def read_coco_folder(
    folder: Path, files: Sequence[Path], split: str | None, out: AnnotationSet
) -> bool:
    """Read the COCO files among the JSON `files`, and tell whether there were any."""
    # COCO itself keeps captions and key points beside the boxes.
    files = [file for file in files if file.name.startswith("instances")] or files
    found = False
    for file in in_split(files, folder, split, named_by=lambda path: path):
        if _is_coco(document := _load(file)):
            _read(file, document, out)
            found = True
    return found


def read_coco(path: Path, out: AnnotationSet) -> None:
    if not _is_coco(document := _load(path)):
        raise ValueError(f'{path} is not a COCO data set, which lists "images" and "categories"')
    _read(path, document, out)


def _load(path: Path) -> Any:
    text = read_text(path, MAX_COCO_BYTES)
    try:
        return json.loads(text, object_hook=_without_outline)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} is not valid JSON: {error}") from None


def _without_outline(record: dict[str, Any]) -> dict[str, Any]:
    """Outlines are most of a file, and matter only where there is no box."""
    if record.get("bbox"):
        record.pop("segmentation", None)
    return record


def _is_coco(document: Any) -> bool:
    return isinstance(document, dict) and all(
        isinstance(document.get(key), list) for key in ("images", "categories")
    )


def _read(path: Path, document: dict[str, Any], out: AnnotationSet) -> None:
    if not isinstance(records := document.get("annotations"), list):
        raise ValueError(f'{path} has no list of "annotations"')
    names = _categories(path, document["categories"], records, out)
    frames = _frames(path, document["images"], out)
    for number, record in enumerate(records, 1):
        where = f"{path}, annotation {number}"
        try:
            image, category = _id(record["image_id"]), int(_id(record["category_id"]))
            if image not in frames or category not in names:
                unknown = f"image {image}" if image not in frames else f"category {category}"
                raise ValueError(f"the file lists no {unknown}")
            if (frame := frames[image]) is not None:
                flags = {"difficult": _flag(record, "ignore"), "crowd": _flag(record, "iscrowd")}
                frame.append(Annotation(coco_box(record), names[category], where, 0, 0, **flags))
        except _FAULTS as error:
            out.skip("boxes", f"{where}: {_cause(error)}")


def _categories(
    path: Path, categories: list[Any], records: list[Any], out: AnnotationSet
) -> dict[int, str]:
    try:
        names = {int(_id(c["id"])): _name(c) for c in categories}
        parents = {c.get("supercategory") for c in categories}
    except _FAULTS as error:
        raise ValueError(f"{path}: each category needs an id and a name; {_cause(error)}") from None
    if len(names) < len(categories):
        raise ValueError(f"{path}: two categories have the same id")
    # Roboflow lists the classes' parent as category 0, often under the name of one of them.
    used = (isinstance(r, dict) and r.get("category_id") in (0, "0") for r in records)
    if 0 in names and names[0] in parents and not any(used):
        del names[0]
    return out.list_classes(names)


def _name(category: dict[str, Any]) -> str:
    name = "" if category["name"] is None else str(category["name"]).strip()
    return name or _id(category["id"])


def _frames(
    path: Path, images: list[Any], out: AnnotationSet
) -> dict[str, list[Annotation] | None]:
    """The annotations of each image, by id. None stands for a picture that is missing."""
    try:
        written = {_id(image["id"]): PureWindowsPath(_file_name(image)) for image in images}
    except _FAULTS as error:
        raise ValueError(
            f"{path}: each image needs an id and a file_name; {_cause(error)}"
        ) from None
    if len(written) < len(images):
        raise ValueError(f"{path}: two images have the same id")
    # annotations/instances_val2017.json goes with val2017/ or images/val2017/.
    here, above, part = path.parent, parent_of(path.parent), path.stem.rpartition("_")[2]
    places = (part, f"images/{part}", f"{part}/images", "", "images", "data", "JPEGImages")
    folders = [top / place for top in (here, above) for place in places if (top / place).is_dir()]
    index, uses = PictureIndex(), Counter(name.name for name in written.values())
    frames: dict[str, list[Annotation] | None] = {}
    for (key, name), image in zip(written.items(), images, strict=True):
        picture = index.find(str(name), folders)
        if picture is None and uses[name.name] == 1:  # The path is from another machine.
            picture = index.find(name.name, folders)
        if picture is None:
            out.skip("pictures", f"{path}: there is no picture {name.as_posix()} near it")
            frames[key] = None
        else:
            frames[key] = out.add_frame(picture, _side(image, "width"), _side(image, "height"))
    return frames


def _file_name(image: dict[str, Any]) -> str:
    """LVIS gives only an address, which ends in the folder and the file."""
    if "file_name" not in image and "coco_url" in image:
        return "/".join(image["coco_url"].split("/")[-2:])
    name: str = image["file_name"].strip()
    return name


def coco_box(record: dict[str, Any]) -> Box:
    if not record.get("bbox") and isinstance(record.get("segmentation"), list):
        points = [float(value) for polygon in record["segmentation"] for value in polygon]
        if points:
            return min(points[::2]), min(points[1::2]), max(points[::2]), max(points[1::2])
    bbox = record["bbox"]
    try:
        x, y, width, height = map(float, bbox if isinstance(bbox, list) else ())
    except _FAULTS:
        raise ValueError(f"bbox is {bbox!r:.60}, not [x, y, width, height]") from None
    return x, y, x + width, y + height


def _id(value: Any) -> str:
    """Tools write 7, 7.0 and "7"."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()


def _flag(record: dict[str, Any], key: str) -> bool:
    return _id(record.get(key)).lower() in ("1", "true")


def _side(image: dict[str, Any], key: str) -> float:
    try:
        return side if math.isfinite(side := float(image[key])) else 0
    except _FAULTS:
        return 0


def _cause(error: Exception) -> str:
    return f"{error} is missing" if isinstance(error, KeyError) else str(error)
