"""What detectors and trackers write about a video: MOT text, tables, JSON, and YOLO's folder."""

import math
import os
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

from huelex.color import Box
from huelex.datasets._boxes import (
    BOX_LAYOUTS,
    MOT_LAYOUT,
    NAME_COLUMNS,
    NUMBER_COLUMNS,
    layout_box,
    open_box_table,
    row_box,
)
from huelex.datasets._coco import coco_box
from huelex.datasets._json_records import json_records
from huelex.datasets._layout import numbered_lines, parent_of, split_numbers
from huelex.datasets._mot import mot_class_names, parse_mot_line
from huelex.datasets._yolo import yolo_box
from huelex.datasets._yolo_config import find_config
from huelex.io import PICTURE_SUFFIXES, column_key, open_text, read_text, suffix_of

Id = int | str | None

_SUFFIXES = (".txt", ".csv", ".tsv", ".jsonl", ".ndjson", ".json")
# Each in order of preference.
_FRAME_KEYS = (
    *("frame", "frame id", "frame index", "frame idx", "frame number", "frame num", "frame no"),
    "image id",
)
_ID_KEYS = ("track id", "tracker id", "track", "object id", "id")
_SCORE_KEYS = ("score", "confidence", "conf", "probability")
_VIDEO_KEYS = ("video", "video name", "clip", "file", "filename", "path")
_NUMBERED = re.compile(r"(.*?)(\d{1,12})", re.ASCII)
_WHOLE = re.compile(r"(-?[1-9]\d{0,17}|0)(?:[.,]0*)?", re.ASCII)
_SAMPLE_FILES = 200
_FAULTS = (ArithmeticError, LookupError, TypeError, ValueError)


class BoxRow(NamedTuple):
    """One box as it is written. `video` is the name that its row gives, if any."""

    file: Path
    line: int
    frame: int
    id: Id
    label: str | None
    box: Box
    score: float | None
    video: str = ""


class BoxRows(NamedTuple):
    """`first_frame` is the format's number for it. With `fractions`, corners run from 0 to 1."""

    rows: Iterator[BoxRow]
    first_frame: int
    fractions: bool = False


def box_files(path: Path) -> Iterator[Path]:
    """Yield the files that reading `path` may open."""
    yield from (path, *(path.glob("*") if path.is_dir() else ()), *path.glob("labels/*"))


def read_box_rows(path: Path, video: str, shared: bool) -> BoxRows:
    """Tell the format by its content, and start to read it.

    A folder holds YOLO's file for each frame, or a file named after `video`. If `path` is `shared`
    by several videos, it must tell them apart.
    """
    stem = PureWindowsPath(video).stem
    if path.is_dir():
        own = [file for suffix in _SUFFIXES if (file := path / (stem + suffix)).is_file()]
        if len(own) > 1:
            raise ValueError(f"the boxes of {stem} could be {own[0]} or {own[1]}")
        if not own:
            return _yolo(path / "labels" if (path / "labels").is_dir() else path, stem, shared)
        path, shared = own[0], False
    if path.is_file() and not path.stat().st_size:  # A tracker that found nothing.
        return BoxRows(iter(()), 0)
    with open_text(path) as text:
        starts = iter(lambda: text.readline(4096), "")
        first = next((line for _, line in numbered_lines(starts)), "")
    if first.startswith(("[", "{")) or "json" in suffix_of(path):
        found = BoxRows(_json(path, stem), 0)
    elif not first or re.match(r'"?[-+]?\d[\d.eE+-]*"?\s*[,;\s]\s*"?[-+]?\d', first):
        found = BoxRows(_mot(path), 1)
    else:
        found = _table(path, stem)
    return found._replace(rows=_naming_videos(found.rows)) if shared else found


def _naming_videos(rows: Iterator[BoxRow]) -> Iterator[BoxRow]:
    for row in rows:
        if not row.video:
            raise ValueError(
                f"{row.file} does not say which video a box is in: give it a column `file`, or "
                "give a folder with a file named after each video"
            )
        yield row


def _mot(path: Path) -> Iterator[BoxRow]:
    # A tracker's classes are its detector's, which MOTChallenge's names would misname.
    names = mot_class_names(path) if path.name.lower() == "gt.txt" else {}
    with open_text(path) as text:
        for number, line in numbered_lines(text):
            try:
                frame, track, box, score, category, _ = parse_mot_line(line)
            except ValueError as error:
                raise ValueError(f"{path}, line {number}: {error}") from None
            label = None if category < 0 else names.get(category) or str(category)
            yield BoxRow(path, number, frame, _id(track), label, box, _score(score))


def _table(path: Path, stem: str) -> BoxRows:
    table = open_box_table(path)
    frame, track, score, video = (
        next((key for key in keys if column_key(key) in map(column_key, table.header)), None)
        for keys in (_FRAME_KEYS, _ID_KEYS, _SCORE_KEYS, _VIDEO_KEYS)
    )
    if frame is None:
        raise ValueError(f"{path} has no column `frame`, which a box on a video needs")
    if video == "file":  # `open_box_table` has given this name to a column of pictures.
        table.bind(video, list(map(column_key, table.header)).index(video))

    def rows() -> Iterator[BoxRow]:
        for row in table:
            name = _video(row.get(video)) if video else ""
            if name and not _is_named(name, stem):
                continue
            if not (number := row.number(frame)).is_integer():
                raise row.error(f"the frame is {number:g}, which is not a whole number")
            own, label = _id(row.get(track)) if track else None, _label(row.get("label"))
            sure = _score(row.get(score).replace(",", ".")) if score else None
            yield BoxRow(path, row.line, int(number), own, label, row_box(row), sure, name)

    return BoxRows(rows(), int(table.layout == MOT_LAYOUT))


def _json(path: Path, stem: str) -> Iterator[BoxRow]:
    for number, record in json_records(path):
        try:
            cells: list[Any] = [key and record[key] for key in _roles(tuple(record))]
            frame, track, label, score, video = cells
            if (name := _video(str(video or ""))) and not _is_named(name, stem):
                continue
            if not _number(frame, "the frame").is_integer():
                raise ValueError(f"the frame is {frame!r:.40}, which is not a whole number")
            label = None if label is None else _label(str(label))
            box, sure = _box(record), _score(score)
            yield BoxRow(path, number, int(float(frame)), _id(track), label, box, sure, name)
        except _FAULTS as error:
            raise ValueError(f"{path}, record {number}: {error}") from None


@lru_cache(maxsize=16)
def _roles(keys: tuple[str, ...]) -> tuple[str | None, ...]:
    """The keys of a record's frame, id, label, score and video."""
    written = {column_key(key): key for key in keys}
    if "imageid" in written:  # In COCO, `id` numbers the boxes.
        written.pop("id", None)
    roles = tuple(
        next((written[key] for key in map(column_key, role) if key in written), None)
        for role in (
            _FRAME_KEYS,
            _ID_KEYS,
            (*NAME_COLUMNS, *NUMBER_COLUMNS),
            _SCORE_KEYS,
            _VIDEO_KEYS,
        )
    )
    if roles[0] is None:
        raise ValueError("it has no `frame` or `image_id`; each record must be one box")
    return roles


def _box(record: dict[str, Any]) -> Box:
    corners = record.get("box", record.get("xyxy"))
    if isinstance(corners, list) and len(corners) == 4:
        x0, y0, x1, y1 = map(_number, corners)
        return x0, y0, x1, y1
    if "bbox" in record and ("image_id" in record or "category_id" in record):
        return coco_box(record)
    values = {column_key(k): v for k, v in (corners if type(corners) is dict else record).items()}
    for layout in BOX_LAYOUTS:
        if all(column_key(key) in values for key in layout):
            return layout_box(layout, *(_number(values[column_key(key)]) for key in layout))
    if "bbox" in record:
        raise ValueError(
            "`bbox` could be two corners or a corner and a size; call it `box` if it is "
            "x0, y0, x1, y1, or give COCO's `image_id`"
        )
    raise ValueError("it has no `box` of four numbers, x0, y0, x1, y1")


def _number(value: Any, what: str = "a corner") -> float:
    try:
        return float(value)
    except _FAULTS:
        raise ValueError(f"{what} is {value!r:.40}, which is not a number") from None


def _yolo(folder: Path, stem: str, shared: bool) -> BoxRows:
    """Ultralytics writes clip_1.txt for the first frame, and nothing for a frame with no box."""
    names = [name for name in os.listdir(folder) if suffix_of(name) == ".txt"]  # noqa: PTH208
    series: dict[str, list[tuple[int, str]]] = {}
    for name in names:
        if not name.startswith(".") and (match := _NUMBERED.fullmatch(name[:-4])):
            series.setdefault(match[1], []).append((int(match[2]), name))
    files = series.get(f"{stem}_")
    # Frames that were saved as pictures have names such as 0001 or frame_0001.
    plain = [key for key in series if column_key(key) in ("", "frame", "img", "image")]
    if files is None and len(plain) == 1 and not shared:
        files = series[plain[0]]
    if files is None:
        raise ValueError(f"{folder} has no boxes for {stem}, such as {stem}_1.txt or {stem}.csv")
    files.sort()
    return BoxRows(_yolo_rows(folder, files), min(files[0][0], 1), fractions=True)


def _yolo_rows(folder: Path, files: list[tuple[int, str]]) -> Iterator[BoxRow]:
    config = find_config(folder, folder) or find_config(parent_of(folder), folder)
    names, posed = (config.names or {}, config.keypoints) if config else ({}, False)
    # An id ends a line. Only other lines tell the id 1 from a confidence or a corner of 1.
    sample = islice(files, 0, None, len(files) // _SAMPLE_FILES + 1)
    ends = [row[-1] for _, name in sample for _, row in _numbers(folder / name) if len(row) > 5]
    whole = [end for end in ends if end >= 1 and end.is_integer()]
    tracked = any(end > 1 for end in whole) or 2 * len(whole) > len(ends)
    for frame, name in files:
        for line, (category, *values) in _numbers(file := folder / name):
            track = None
            if len(values) > 4 and values[-1].is_integer() and values[-1] >= (1 if tracked else 2):
                track = _id(int(values.pop()))
            try:
                if not (category >= 0 and category.is_integer()):
                    raise ValueError(f"the class {category:g} is not a whole number from 0 up")
                box = yolo_box(values, posed)
            except ValueError as error:
                raise ValueError(f"{file}, line {line}: {error}") from None
            label = names.get(int(category)) or str(int(category))
            score = _score(values[-1]) if len(values) % 2 and not posed else None
            yield BoxRow(file, line, frame, track, label, box, score)


def _numbers(path: Path) -> Iterator[tuple[int, list[float]]]:
    for number, line in numbered_lines(read_text(path)):
        try:
            yield number, split_numbers(line)
        except ValueError:
            raise ValueError(f"{path}, line {number}: {line[:60]!r} is not numbers") from None


def _id(value: Any) -> Id:
    """Tools write 7, 7.0 and "7", and -1 or nothing for a box that is in no track."""
    if type(value) is not int or abs(value) >= 10**18:
        text = "" if value is None else str(value).strip()
        if not (whole := _WHOLE.fullmatch(text)):
            return None if text.lower() in ("", "nan", "none", "null", "na") else text
        value = int(whole[1])
    return None if value == -1 else int(value)


def _score(value: Any) -> float | None:
    """A score only helps to link boxes, so what is no number is no score."""
    try:
        return score if math.isfinite(score := float(value)) else None
    except _FAULTS:
        return None


@lru_cache(maxsize=1024)
def _label(cell: str) -> str | None:
    """A class's number is often written as 2.0."""
    return whole[1] if (whole := _WHOLE.fullmatch(cell)) else cell or None


def _video(cell: str) -> str:
    """The name of a frame's picture is none of a video."""
    return (
        "" if cell and suffix_of(cell) in PICTURE_SUFFIXES and suffix_of(cell) != ".gif" else cell
    )


@lru_cache(maxsize=1024)
def _is_named(name: str, stem: str) -> bool:
    path = PureWindowsPath(name.casefold())
    return stem.casefold() in (path.stem, path.name)
