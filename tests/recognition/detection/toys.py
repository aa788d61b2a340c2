"""Frames with round balls and crossed crates, which a detector learns in moments."""

from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from huelex.recognition.detection import Detector, Scene

# Format version 1, with narrow networks trained on these frames.
SAVED = Path(__file__).with_name("toys_v1.huelex")
PAINTS = {"red": (215, 20, 25), "blue": (25, 70, 225), "yellow": (250, 225, 20)}


def picture(objects, size=(192, 128), seed=0):
    """`objects` lists (label, colour term, box)."""
    rng = np.random.default_rng(seed)
    blotches = rng.integers(70, 170, (size[1] // 8, size[0] // 8, 1)) + rng.integers(0, 20, 3)
    canvas = Image.fromarray(blotches.astype(np.uint8)).resize(size, Image.Resampling.BICUBIC)
    pen = ImageDraw.Draw(canvas)
    for label, term, (x0, y0, x1, y1) in objects:
        corners = (x0, y0, x1 - 1, y1 - 1)
        (pen.ellipse if label == "ball" else pen.rectangle)(corners, PAINTS[term], "black", 1)
        if label == "crate":
            pen.line(corners, "black", 2)
    return np.asarray(canvas)


def scene(seed):
    """One object in each half of the frame."""
    rng = np.random.default_rng(seed)
    objects = []
    for left in (0, 96):
        label, height = str(rng.choice(["ball", "crate"])), int(rng.integers(20, 56))
        width = height if label == "ball" else height * 3 // 2
        x, y = left + int(rng.integers(2, 94 - width)), int(rng.integers(2, 126 - height))
        objects.append((label, str(rng.choice(list(PAINTS))), (x, y, x + width, y + height)))
    labels, _, boxes = zip(*objects, strict=True)
    return Scene(picture(objects, seed=seed), boxes, labels)


@cache
def wide_search():
    """A search network of the size that `Detector.train` makes, hardly trained."""
    return Detector.train([scene(seed) for seed in range(4)], steps=10, threads=1).networks[0]


PAIR = [("ball", "red", (20, 30, 60, 70)), ("crate", "blue", (100, 60, 172, 108))]
