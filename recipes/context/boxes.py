"""Rough named regions of dash-cam frames, inferred from their boxes.

A vehicle with a colour word gives its paint, and any large vehicle the road in front of it.
"""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from huelex.color import parse_color
from recipes.describe.examples import Example
from recipes.naming_data import BASIC_TERMS, Bytes
from recipes.shipping import BASIC_COLORS

# A mask, and the terms accepted there with the best one first.
Region = tuple[NDArray[np.bool_], Sequence[int]]

_LEVELS = {"black": (0.15, 0.6), "grey": (0.5, 0.85), "white": (0.68, 0.97), "road": (0.25, 0.75)}


def _part(box: ArrayLike, left: float, top: float, bottom: float) -> tuple[slice, slice]:
    x0, y0, x1, y1 = np.asarray(box)
    ys = (max(0, round(y0 + share * (y1 - y0))) for share in (top, bottom))
    xs = (max(0, round(x0 + share * (x1 - x0))) for share in (left, 1 - left))
    return slice(*ys), slice(*xs)


def _between(values: NDArray[np.float64], low: float, high: float) -> NDArray[np.bool_]:
    least, most = np.quantile(values, (low, high))
    return np.asarray((least <= values) & (values <= most))


def paint(image: Bytes, vehicles: Sequence[Example], scale: float) -> Iterator[Region]:
    """Take the pixels of each box's middle band that are likeliest to be paint of its colour."""
    for vehicle in vehicles:
        band, term = _part(scale * np.array(vehicle.box), 0.1, 0.25, 0.72), vehicle.term
        pixels = image[band].astype(float)
        if pixels.size < 150 or term not in BASIC_TERMS:
            continue
        mask = np.zeros(image.shape[:2], bool)
        if term in _LEVELS:
            mask[band] = _between(pixels.min(axis=2), *_LEVELS[term])
        else:
            typical = np.array(parse_color(BASIC_COLORS[term]))
            mask[band] = _between(pixels @ (typical - typical.mean()), 0.65, 0.95)
        accepted = [term, vehicle.also]
        yield mask, [BASIC_TERMS.index(name) for name in accepted if name in BASIC_TERMS]


def road(image: Bytes, rows: Sequence[Mapping[str, str]], scale: float) -> Iterator[Region]:
    """Take the middling levels below the cars, past their shadows and short of the bonnet."""
    mask = np.zeros(image.shape[:2], bool)
    boxes = [[scale * float(row[key]) for key in ("x0", "y0", "x1", "y1")] for row in rows]
    for row, box in zip(rows, boxes, strict=True):
        if row["label"] == "car":
            mask[_part(box, 0, 1.2, 1.8)] = True
    for box in boxes:
        mask[_part(box, -0.05, 0, 1.2)] = False
    mask[: len(mask) * 2 // 5] = mask[len(mask) * 4 // 5 :] = False
    if mask.sum() >= 800 * scale**2:
        levels = image[mask].mean(axis=1)
        mask[mask] = _between(levels, *_LEVELS["road"])
        level = np.median(levels)
        terms = ["grey"] if level > 50 else ["grey", "black"] if level > 22 else ["black", "grey"]
        yield mask, [BASIC_TERMS.index(term) for term in terms]


def body(image: Bytes, term: str) -> Region:
    """Take the middle of a close-up of a car, less what is least like paint of its colour."""
    ys, xs = np.ogrid[0 : 1 : len(image) * 1j, 0 : 1 : image.shape[1] * 1j]
    mask = np.hypot((xs - 0.5) / 0.32, (ys - 0.52) / 0.17) < 1
    pixels = image[mask].astype(float)
    if term in _LEVELS:
        mask[mask] = _between(pixels.min(axis=1), *((0, 0.88) if term == "black" else (0.42, 1)))
    else:
        typical = np.array(parse_color(BASIC_COLORS[term]))
        mask[mask] = _between(pixels @ (typical - typical.mean()), 0.38, 1)
    return mask, [BASIC_TERMS.index(term)]
