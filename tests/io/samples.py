"""The sample files, their right values, and the chart that they all show."""

import csv
from collections import defaultdict
from pathlib import Path

import numpy as np

INPUTS = Path(__file__).parent / "inputs"

EXPECTED = defaultdict(list)
with (INPUTS / "expected.csv").open(encoding="utf-8", newline="") as file:
    for row in csv.DictReader(file):
        EXPECTED[row["file"]].append(row)

DAMAGED = [name for name, rows in EXPECTED.items() if rows[0]["result"] == "error"]
INTACT = [name for name in EXPECTED if name not in DAMAGED]
VIDEOS = [name for name in INTACT if name.lower().endswith((".mp4", ".mov", ".mkv", ".webm"))]
PICTURES = [name for name in INTACT if name not in VIDEOS]

COLORS = np.array([[int(row[c]) for c in "rgb"] for row in EXPECTED["plain.png"]], np.uint8)


def chart(patch=16, shift=0):
    """4 x 3 flat patches, with the colours moved on by `shift`."""
    return np.roll(COLORS, -shift, axis=0).reshape(3, 4, 3).repeat(patch, 0).repeat(patch, 1)


def centres(pixels, columns=4, rows=3):
    """The pixel in the middle of each patch."""
    height, width = pixels.shape[:2]
    ys = ((np.arange(rows) + 0.5) * height / rows).astype(int)
    xs = ((np.arange(columns) + 0.5) * width / columns).astype(int)
    return pixels[np.ix_(ys, xs)].astype(int)


def chart_error(pixels, shift=0):
    """The largest difference in any channel between `pixels` and the chart."""
    return np.abs(centres(pixels)[..., :3] - chart(1, shift)).max()


def check_row(pixels, row):
    assert pixels.dtype == np.uint8
    assert pixels.shape[:2] == (int(row["height"]), int(row["width"]))
    pixel = pixels[int(row["y"]), int(row["x"])].astype(int)
    if row["result"] == "transparent":
        assert pixel[3] == 0
    else:
        assert np.abs(pixel[:3] - [int(row[c]) for c in "rgb"]).max() <= int(row["tolerance"]), row
        assert list(pixel[3:]) in ([], [255])
