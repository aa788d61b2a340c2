"""Telling which format a source of labelled frames is in, and reading it."""

from collections import defaultdict
from pathlib import Path

from huelex.datasets._annotations import AnnotationSet
from huelex.datasets._box_tables import read_box_table
from huelex.datasets._coco import read_coco, read_coco_folder
from huelex.datasets._layout import files_under, in_split, numbered_lines, parent_of
from huelex.datasets._mot import parse_mot_line, read_mot, read_mot_folder
from huelex.datasets._voc import read_voc, read_voc_folder, read_voc_list
from huelex.datasets._yolo import read_yolo_config, read_yolo_folder, read_yolo_list
from huelex.datasets._yolo_config import CONFIG_SUFFIXES
from huelex.io import PICTURE_SUFFIXES, read_text, suffix_of

_TABLE_NAMES = ("boxes.csv", "_annotations.csv")  # The second is Roboflow's.


def read_source(source: Path, split: str | None) -> AnnotationSet:
    """Read a file or a folder. The result is still to be checked by its `finish`."""
    out = AnnotationSet(source)
    if source.is_dir():
        _read_folder(source, split, out)
    else:
        _read_file(source, split, out)
    return out


def _read_file(path: Path, split: str | None, out: AnnotationSet) -> None:
    path.stat()
    suffix = suffix_of(path)
    if suffix in CONFIG_SUFFIXES:
        read_yolo_config(path, split, out)
    elif suffix == ".json":
        read_coco(path, out)
    elif suffix == ".xml":
        if not read_voc([path], out):
            raise ValueError(f"{path} is not Pascal VOC XML, whose root is <annotation>")
    elif suffix != ".txt":
        read_box_table(path, out)
    elif parent_of(path.parent).name == "ImageSets":
        read_voc_list(path, out)
    else:
        _read_text_file(path, out)


def _read_text_file(path: Path, out: AnnotationSet) -> None:
    """A .txt file is MOT text, a list of pictures or a table."""
    _, line = next(numbered_lines(read_text(path)), (0, ""))
    try:
        parse_mot_line(line)
    except ValueError:
        if path.name.lower() != "gt.txt":
            listed = suffix_of(line) in PICTURE_SUFFIXES
            return read_yolo_list(path, out) if listed else read_box_table(path, out)
    return read_mot(path, out)


def _read_folder(folder: Path, split: str | None, out: AnnotationSet) -> None:
    for path in sorted(folder.iterdir()):
        if path.name.lower() == "boxes.csv":
            return read_box_table(path, out)
    files = defaultdict(list)
    for path in files_under(folder):
        files[suffix_of(path)].append(path)
    if (
        read_yolo_folder(folder, split, out)
        or read_mot_folder(folder, files[".txt"], split, out)
        or read_voc_folder(folder, files[".xml"], split, out)
    ):
        return None
    if tables := [path for path in files[".csv"] if path.name.lower() in _TABLE_NAMES]:
        for path in in_split(tables, folder, split):
            read_box_table(path, out)
    elif not read_coco_folder(folder, files[".json"], split, out):
        raise ValueError(
            f"{folder} holds neither boxes.csv nor YOLO labels, COCO JSON, Pascal VOC XML or a MOT "
            "gt.txt; if the labels are kept elsewhere, give their file or the set's top folder"
        )
    return None
