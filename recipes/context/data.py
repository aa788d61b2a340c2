"""Training pictures for the context network."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor

import huelex
from recipes.context.boxes import Region, body, paint, road
from recipes.context.graphics import compressed, graphics
from recipes.context.model import SAMPLES
from recipes.context.points import named_points, region_around
from recipes.context.products import products
from recipes.data import data_path, read_rows
from recipes.describe.examples import Example, load_examples
from recipes.naming_data import BASIC_TERMS, Bytes, load_photographs
from recipes.scene_data import load_scenes

UNLABELED_FRAMES, GRAPHICS, CARS_A_TERM = 900, 1500, 500
# The fold of pictures that are never scored.
NO_FOLD = -1
_POOL = 1200


@dataclass(frozen=True, eq=False)
class Picture:
    """Versions of one picture, the original first, and a pool of its named pixels.

    A row of `pixels` holds x, y and the term. The regions have equal parts of the pool, and
    together cover `named`.
    """

    kind: str
    fold: int
    versions: tuple[Bytes, ...]
    pixels: NDArray[np.int16]
    accepted: NDArray[np.bool_]
    regions: int
    named: NDArray[np.bool_]


def _read(*parts: str) -> Bytes:
    with Image.open(data_path(*parts)) as file:
        return np.asarray(file.convert("RGB"))


def _other_rides() -> list[dict[str, str]]:
    """Return the dash-cam frames of the rides that no scored picture comes from."""
    rows, tested = read_rows("road", "bdd", "frames.csv"), named_points("test_points")
    taken = {scene.group.removeprefix("bdd_") for scene in load_scenes()}
    taken |= {row["group"] for row in rows if f"bdd/{row['file']}" in tested}
    return [row for row in rows if row["group"] not in taken]


def _picture(
    kind: str,
    fold: int,
    image: Bytes,
    regions: Sequence[Region],
    rng: np.random.Generator,
) -> Picture:
    pixels, accepted = [], []
    for mask, terms in regions:
        ys, xs = np.divmod(rng.choice(np.flatnonzero(mask), _POOL // len(regions)), mask.shape[1])
        pixels.append(np.column_stack([xs, ys, np.full_like(xs, terms[0])]))
        accepted.append(np.tile(np.isin(np.arange(len(BASIC_TERMS)), terms), (len(xs), 1)))
    versions = (
        (image, compressed(image, int(rng.integers(25, 70)))) if fold != NO_FOLD else (image,)
    )
    named = np.any([mask for mask, _ in regions], axis=0)
    pool = np.vstack(pixels).astype(np.int16)
    return Picture(kind, fold, versions, pool, np.vstack(accepted), len(regions), named)


@cache
def named_pictures() -> tuple[Picture, ...]:
    rng, pictures = np.random.default_rng(0), []
    for scene in load_scenes():
        if regions := [(scene.numbers == r.number, r.accepted) for r in scene.regions]:
            pictures.append(_picture(scene.kind, scene.fold, scene.image, regions, rng))
    for photograph in load_photographs():
        region = photograph.mask, [BASIC_TERMS.index(photograph.label)]
        pictures.append(_picture("ebay", photograph.fold, photograph.image, [region], rng))
    return tuple(pictures)


@cache
def unlabeled_pictures() -> tuple[Picture, ...]:
    rng, rows, pictures = np.random.default_rng(1), _other_rides(), []
    for number in rng.choice(len(rows), UNLABELED_FRAMES, replace=False):
        image = _read("road", "bdd", rows[number]["file"])
        xs, ys = (rng.integers(0, side, _POOL) for side in image.shape[1::-1])
        pixels = np.column_stack([xs, ys, np.zeros_like(xs)]).astype(np.int16)
        accepted = np.zeros((_POOL, len(BASIC_TERMS)), bool)
        pictures.append(
            Picture(
                "unlabeled", NO_FOLD, (image,), pixels, accepted, 1, np.zeros(image.shape[:2], bool)
            )
        )
    return tuple(pictures)


@cache
def boxed_pictures() -> tuple[Picture, ...]:
    """Return the frames whose vehicles have colour words, and a tenth of those taken at night.

    They are halved, to save memory.
    """
    rng = np.random.default_rng(3)
    vehicles: defaultdict[str, list[Example]] = defaultdict(list)
    boxes = defaultdict(list)
    for source in "dashcam", "dashcam_picked", "vehicles":
        for example in load_examples(source):
            vehicles[example.file.name].append(example)
    for row in read_rows("road", "bdd", "boxes.csv"):
        boxes[row["file"]].append(row)
    pictures = []
    for row in _other_rides():
        name = row["file"]
        if not (name in vehicles or (row["night"] == "1" and rng.random() < 0.1)):
            continue
        image = np.ascontiguousarray(_read("road", "bdd", name)[::2, ::2])
        if regions := [*paint(image, vehicles[name], 0.5), *road(image, boxes[name], 0.5)]:
            pictures.append(_picture("boxed", NO_FOLD, image, regions, rng))
    return tuple(pictures)


@cache
def car_pictures() -> tuple[Picture, ...]:
    """Return close-ups of cars, up to `CARS_A_TERM` of each colour."""
    rng, pictures = np.random.default_rng(4), []
    cars = [row for row in read_rows("objects", "objects.csv") if row["source"] == "vcor"]
    for term in BASIC_TERMS:
        own = [row for row in cars if row["term"] == term]
        for number in rng.permutation(len(own))[:CARS_A_TERM]:
            image = np.ascontiguousarray(_read(own[number]["file"])[::2, ::2])
            pictures.append(_picture("car", NO_FOLD, image, [body(image, term)], rng))
    return tuple(pictures)


@cache
def product_pictures() -> tuple[Picture, ...]:
    rng = np.random.default_rng(5)
    staged = products(huelex.load("photo"), rng)
    return tuple(_picture("product", NO_FOLD, image, [region], rng) for image, region in staged)


@cache
def pointed_pictures() -> tuple[Picture, ...]:
    rng, pictures = np.random.default_rng(6), []
    for file, points in named_points("points").items():
        image = _read("road", file)
        regions = [region_around(image, point) for point in points]
        pictures.append(_picture("pointed", NO_FOLD, image, regions, rng))
    return tuple(pictures)


def training_pictures() -> list[Picture]:
    roads = *pointed_pictures(), *unlabeled_pictures(), *boxed_pictures()
    return [*named_pictures(), *roads, *car_pictures(), *product_pictures()]


def thumbnail(image: Bytes, window: Sequence[float] = (0, 0, 1, 1)) -> Bytes:
    """Pick 64 x 64 pixels from a window: its left, top, width and height, as fractions."""
    steps = (np.arange(SAMPLES) + 0.5) / SAMPLES
    xs = ((window[0] + window[2] * steps) * image.shape[1]).astype(int)
    ys = ((window[1] + window[3] * steps) * image.shape[0]).astype(int)
    return np.asarray(image.take(ys, axis=0).take(xs, axis=1))


@cache
def graphic_thumbnails() -> Tensor:
    thumbnails = [thumbnail(image) for image in graphics(np.random.default_rng(2), GRAPHICS)]
    return torch.tensor(np.array(thumbnails)).permute(0, 3, 1, 2)
