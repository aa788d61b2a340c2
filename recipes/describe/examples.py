"""The objects that have a colour word, with the folds that keep their groups whole."""

import csv
import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from recipes.data import data_path, read_rows
from recipes.naming_data import FOLDS

Corners = tuple[float, float, float, float]

# people.csv and vehicles.csv hold model-labelled words for BDD100K's boxes of these classes. `box`
# counts a frame's such boxes from 0. A second word also counts as right.
_CLASSES = {"people": ("person",), "vehicles": ("car", "truck", "bus")}
_PARTS = {"whole": (0, 1), "upper": (0.16, 0.5), "lower": (0.52, 0.85)}  # of the box's height


@dataclass(frozen=True)
class Example:
    source: str
    file: Path
    term: str
    also: str
    fold: int
    box: Corners | None = None
    mask: Path | None = None
    article: str = ""

    def picture(self) -> NDArray[np.uint8]:
        return read_rgb(self.file)

    def region(self) -> NDArray[np.bool_] | None:
        return read_rgb(self.mask)[..., 0] > 127 if self.mask else None


def read_rgb(file: Path) -> NDArray[np.uint8]:
    with Image.open(file) as picture:
        return np.asarray(picture.convert("RGB"))


def bounding_box(mask: NDArray[np.bool_]) -> Corners:
    rows, columns = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
    return int(columns[0]), int(rows[0]), int(columns[-1]) + 1, int(rows[-1]) + 1


def _fold(group: str) -> int:
    return zlib.crc32(group.encode()) % FOLDS


def _listed(row: dict[str, str]) -> Example:
    x0, y0, x1, y1 = (float(row[edge] or 0) for edge in ("x0", "y0", "x1", "y1"))
    return Example(
        source=row["source"],
        file=data_path() / row["file"],
        term=row["term"],
        also=row["also"],
        fold=_fold(row["group"]),
        box=(x0, y0, x1, y1) if row["x1"] else None,
        article=row["note"],
    )


def _ebay() -> Iterator[Example]:
    """In the folds of `recipes.naming_data.load_photographs`."""
    rows = read_rows("naming", "ebay", "index.csv")
    rows.sort(key=lambda row: (row["label"], row["category"], row["image"].rpartition("/")[2]))
    for number, row in enumerate(rows):
        file, mask = (data_path("naming", "ebay", row[key]) for key in ("image", "mask"))
        box = bounding_box(read_rgb(mask)[..., 0] > 127)
        yield Example("ebay", file, row["label"], "", number % FOLDS, box, mask, row["category"])


def _read_own(name: str) -> list[dict[str, str]]:
    with Path(__file__).with_name(f"{name}.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def _own(source: str) -> Iterator[Example]:
    boxes = defaultdict(list)
    for row in read_rows("road", "bdd", "boxes.csv"):
        if row["label"] in _CLASSES[source]:
            boxes[row["file"]].append([float(row[edge]) for edge in ("x0", "y0", "x1", "y1")])
    for row in _read_own(source):
        x0, y0, x1, y1 = boxes[row["file"]][int(row["box"])]
        frame, ride = data_path("road", "bdd", row["file"]), row["file"].partition("-")[0]
        for part, (top, bottom) in _PARTS.items():
            if row.get(part):
                term, _, also = row[part].partition(" ")
                box = x0, y0 + top * (y1 - y0), x1, y0 + bottom * (y1 - y0)
                yield Example(source, frame, term, also, _fold(ride), box, article=part)


def unseen_vehicles() -> list[Example]:
    """From European cameras, for scoring alone. The boxes and the words are model-labelled."""
    return [
        _listed(row | {"source": "unseen", "group": "", "note": ""})
        for row in _read_own("test_vehicles")
    ]


@cache
def load_examples(source: str) -> tuple[Example, ...]:
    """Those of "dashcam", "dashcam_picked", "vcor", "myntra", "ebay", "people" or "vehicles"."""
    if source == "ebay":
        return tuple(_ebay())
    if source in _CLASSES:
        return tuple(_own(source))
    rows = read_rows("objects", "objects.csv")
    return tuple(_listed(row) for row in rows if row["source"] == source)


def background_files(count: int) -> list[Path]:
    """Daylight road frames of rides without a named vehicle, then everyday photographs."""
    named = {row["group"] for row in read_rows("objects", "objects.csv")}
    frames = read_rows("road", "bdd", "frames.csv")
    roads = [row["file"] for row in frames if row["night"] == "0" and row["group"] not in named]
    scenes = read_rows("scenes", "pictures.csv")
    return [
        *(data_path("road", "bdd", file) for file in roads[:: len(roads) // count][:count]),
        *(data_path("scenes", "pictures", f"{row['picture']}.jpg") for row in scenes),
    ]
