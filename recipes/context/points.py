"""Named points of road pictures. The words are model-labelled, and a second one also counts.

points.csv is for training: its points were spread over each picture's colours and thin lines.
Those of test_points.csv lie at random, in pictures that are neither trained nor tuned on.
"""

import csv
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from recipes.context.boxes import Region
from recipes.naming_data import BASIC_TERMS, Bytes

_RADIUS, _ALIKE = 6, 24  # in pixels, and in levels summed over the channels


class Point(NamedTuple):
    x: int
    y: int
    terms: list[int]


@cache
def named_points(name: Literal["points", "test_points"]) -> dict[str, list[Point]]:
    """By each picture's path within the data's road folder."""
    points = defaultdict(list)
    with Path(__file__).with_name(f"{name}.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            terms = [BASIC_TERMS.index(word) for word in row["words"].split()]
            points[row["file"]].append(Point(int(row["x"]), int(row["y"]), terms))
    return dict(points)


def region_around(image: Bytes, point: Point) -> Region:
    """The nearby pixels of about the point's own colour."""
    x, y, terms = point
    near = np.s_[max(y - _RADIUS, 0) : y + _RADIUS + 1, max(x - _RADIUS, 0) : x + _RADIUS + 1]
    mask = np.zeros(image.shape[:2], bool)
    mask[near] = np.abs(image[near].astype(int) - image[y, x]).sum(axis=2) <= _ALIKE
    return mask, terms
