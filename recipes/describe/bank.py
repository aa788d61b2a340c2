"""The pictures of one source, reduced and packed so that crops of them are quick to sample."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from huelex import Lexicon
from recipes.describe import surfaces
from recipes.describe.examples import (
    Example,
    background_files,
    bounding_box,
    load_examples,
    read_rgb,
)
from recipes.describe.sampling import Floats, Integers, scene_samples
from recipes.naming_data import BASIC_TERMS, CHROMATIC_TERMS

# The bytes of a pixel, after R, G and B. Eight in all, so that one look-up fetches them.
SHADING, SURFACE, SILHOUETTE = 3, 4, 5
SHADING_UNIT = 128

# Kinds of catalogue article.
OTHER, TOP, BOTTOM = range(3)
TOPS = ("Tshirts", "Shirts", "Tops", "Sweaters", "Sweatshirts", "Jackets", "Tunics", "Kurtis")
BOTTOMS = ("Jeans", "Shorts", "Trousers", "Track Pants", "Leggings", "Capris", "Skirts")

_MAX_BOX_SIDE = 96
_SURROUNDINGS = 0.5  # of the box, on each side


@dataclass(frozen=True)
class Bank:
    """One row for each picture, but for `pixels`, in which they follow one another."""

    pixels: NDArray[np.uint64]
    starts: Integers
    sizes: Integers  # width, height
    boxes: Floats
    subjects: Floats  # the box around the silhouette
    scenes: NDArray[np.uint8]
    colors: Floats  # NaN unless the object can be repainted
    terms: NDArray[np.bool_]  # those that count as right
    labels: Integers
    folds: Integers
    articles: Integers


def _row(example: Example, lexicon: Lexicon) -> dict[str, Any]:
    whole = example.picture()
    height, width = whole.shape[:2]
    box = np.array(example.box or (0, 0, width, height), np.float32)
    size = box[2:] - box[:2]
    start = np.maximum(box[:2] - _SURROUNDINGS * size, 0).astype(int)
    end = np.minimum(box[2:] + _SURROUNDINGS * size, (width, height)).astype(int)
    counts = np.ceil((end - start) * np.minimum(_MAX_BOX_SIDE / size, 1)).astype(int)
    step = (end - start) / counts
    x, y = ((start[k] + (np.arange(counts[k]) + 0.5) * step[k]).astype(int) for k in (0, 1))
    picture = whole[y][:, x]

    pixels = np.zeros((*picture.shape[:2], 8), np.uint8)
    pixels[..., :3], pixels[..., SURFACE] = picture, surfaces.UNKNOWN
    color = np.full(3, np.nan, np.float32)
    if (region := example.region()) is not None:
        pixels[..., SILHOUETTE] = region[y][:, x]
    elif example.box is None:
        pixels[..., SILHOUETTE] = (
            surfaces.car_silhouette(len(y), len(x))
            if example.source == "vcor"
            else surfaces.catalogue_silhouette(picture, example.term == "white")
        )
    if example.term in CHROMATIC_TERMS and example.source in ("vcor", "myntra", "ebay"):
        car = example.source == "vcor" or example.article == "cars"
        if found := surfaces.find_surface(picture, lexicon.mask(picture, example.term), car):
            color, pixels[..., SURFACE] = found.color, found.map
            pixels[..., SHADING] = SHADING_UNIT * found.shading
    box = (box - np.tile(start, 2)) / np.tile(step, 2)
    silhouette = pixels[..., SILHOUETTE] > 0
    return {
        "pixels": pixels,
        "boxes": box.astype(np.float32),
        "subjects": np.array(bounding_box(silhouette) if silhouette.any() else box, np.float32),
        "scenes": scene_samples(whole),
        "colors": color,
        "terms": np.isin(BASIC_TERMS, (example.term, example.also)),
        "labels": BASIC_TERMS.index(example.term),
        "folds": example.fold,
        "articles": TOP * (example.article in TOPS) + BOTTOM * (example.article in BOTTOMS),
    }


def _background_rows() -> Iterator[dict[str, Any]]:
    for file in background_files(900):
        whole = read_rgb(file)
        picture = whole[::3, ::3]
        yield {"pixels": np.pad(picture, ((0, 0), (0, 0), (0, 5))), "scenes": scene_samples(whole)}


def _columns(rows: Iterable[dict[str, Any]]) -> dict[str, NDArray[Any]]:
    rows = list(rows)
    pictures = [row.pop("pixels") for row in rows]
    sizes = np.array([picture.shape[1::-1] for picture in pictures])
    return {
        **{
            field.name: np.array([row.get(field.name, 0) for row in rows]) for field in fields(Bank)
        },
        "pixels": np.concatenate([picture.ravel() for picture in pictures]).view(np.uint64),
        "starts": np.cumsum(sizes.prod(axis=1)) - sizes.prod(axis=1),
        "sizes": sizes,
    }


def named_shares(bank: Bank, lexicon: Lexicon) -> NDArray[np.float64]:
    """The share of each silhouette's pixels that `lexicon` gives the object's own term."""
    pixels = bank.pixels.view(np.uint8).reshape(1, -1, 8)
    own = np.repeat(bank.labels.astype(np.uint8), bank.sizes.prod(axis=1))
    solid = pixels[0, :, SILHOUETTE] > 0
    named = solid & (lexicon.label(pixels[..., :3])[0] == own)
    counts, areas = (np.add.reduceat(x, bank.starts, dtype=np.int32) for x in (named, solid))
    return np.asarray(counts / np.maximum(areas, 1))


def load_bank(source: str, lexicon: Lexicon, cache: Path) -> Bank:
    """That of a source of examples, or of "backgrounds". It is built once, and kept in `cache`."""
    files = {field.name: cache / f"{source}-{field.name}.npy" for field in fields(Bank)}
    if not all(file.exists() for file in files.values()):
        cache.mkdir(parents=True, exist_ok=True)
        if source == "backgrounds":
            columns = _columns(_background_rows())
        else:
            columns = _columns(_row(example, lexicon) for example in load_examples(source))
        for name, file in files.items():
            np.save(file, columns[name])
    return Bank(**{name: np.asarray(np.load(file, mmap_mode="r")) for name, file in files.items()})
