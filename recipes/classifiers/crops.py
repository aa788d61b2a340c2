"""Cuts the boxed lights and signs out of the road frames, and keeps them between runs."""

import csv
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from recipes.data import data_path, read_rows

Bytes = NDArray[np.uint8]
CORNERS = ("x0", "y0", "x1", "y1")
FOLDS = 5
UNSURE = -1  # the class of a crop that is neither trained on nor scored


@dataclass
class Cuts:
    """Crops of one size, and what is known of each.

    `source` is the frame's file, and `row` counts the rows of its boxes.csv from 0. For GTSRB they
    are the track and the place in it.
    """

    images: Bytes
    label: NDArray[Any]
    fold: NDArray[np.int64]
    night: NDArray[np.bool_]
    box: NDArray[np.float64]
    source: NDArray[np.str_]
    row: NDArray[np.int64]

    def __getitem__(self, chosen: Any) -> Self:
        return type(self)(*(getattr(self, field.name)[chosen] for field in fields(self)))

    def __len__(self) -> int:
        return len(self.images)

    @property
    def sides(self) -> NDArray[np.float64]:
        """The width and the height of each box."""
        return self.box[:, 2:] - self.box[:, :2]


def cached(path: Path, make: Callable[[], Cuts]) -> Cuts:
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        np.savez(path, **vars(make()))
    with np.load(path) as stored:
        return Cuts(**stored)


def cut(picture: Image.Image, box: Sequence[float], context: float, size: tuple[int, int]) -> Bytes:
    """`context` times the box, at `size` (height, width). Outside, the border is repeated."""
    first, last = np.array(box[:2]), np.array(box[2:])
    margin = (context - 1) / 2 * (last - first)
    first, last = first - margin, last + margin
    left, top, right, bottom = map(int, (*np.floor(first) - 1, *np.ceil(last) + 1))
    inside = max(left, 0), max(top, 0), min(right, picture.width), min(bottom, picture.height)
    pads = (inside[1] - top, bottom - inside[3]), (inside[0] - left, right - inside[2]), (0, 0)
    part = Image.fromarray(np.pad(np.asarray(picture.crop(inside)), pads, "edge"))
    view = first[0] - left, first[1] - top, last[0] - left, last[1] - top
    return np.asarray(part.resize(size[::-1], Image.Resampling.BILINEAR, view))


def cut_boxes(
    folder: str, labels: Collection[str] | None, context: float, size: tuple[int, int], least: int
) -> Cuts:
    """A frame folder's boxes with these labels, whose longer side has at least `least` pixels."""
    frames = {row["file"]: row for row in read_rows("road", folder, "frames.csv")}
    wanted = defaultdict(list)
    for index, row in enumerate(read_rows("road", folder, "boxes.csv")):
        box = [float(row[corner]) for corner in CORNERS]
        sides = box[2] - box[0], box[3] - box[1]
        if (labels is None or row["label"] in labels) and max(sides) >= least and min(sides) >= 2:
            wanted[row["file"]].append((index, row["label"], box))
    rows = []
    for file, boxes in wanted.items():
        with Image.open(data_path("road", folder, file)) as opened:
            picture = opened.convert("RGB")
        fold, night = int(frames[file]["fold"]), frames[file].get("night") == "1"
        for index, label, box in boxes:
            rows.append((cut(picture, box, context, size), label, fold, night, box, file, index))
    return Cuts(*(np.array(column) for column in zip(*rows, strict=True)))


def model_labels(name: str, folder: str) -> dict[int, int]:
    """The classes that a table beside this file gives to rows of a folder's boxes.csv."""
    with Path(__file__).with_name(name).open(encoding="utf-8", newline="") as file:
        return {int(r["row"]): int(r["class"]) for r in csv.DictReader(file) if r["set"] == folder}
