"""Drawn signs, which teach that a known shape with other content is none of the 43.

Known signs are drawn the same way, so that being drawn says nothing about the class.
"""

from functools import cache
from pathlib import Path

import matplotlib
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from recipes.classifiers.crops import Bytes

NONE = 43
LIMITS = {"20": 0, "30": 1, "50": 2, "60": 3, "70": 4, "80": 5, "100": 7, "120": 8}
OTHER_LIMITS = (
    "5",
    "10",
    "15",
    "25",
    "35",
    "40",
    "40",
    "45",
    "90",
    "90",
    "110",
    "130",
    "3.5t",
    "4m",
)
SYMBOLS = "↰↱↶↷↑⇅P♞✈☎♿⚓✂HAT%↔"
SIDE = 64

Color = tuple[int, ...]


@cache
def _glyphs(text: str, font: int, stroke: int) -> Image.Image:
    folder = Path(matplotlib.get_data_path(), "fonts", "ttf")
    names = ("DejaVuSans.ttf", "DejaVuSans-Bold.ttf", "cmss10.ttf")
    face = ImageFont.truetype(folder / names[font], 48) if font < 3 else ImageFont.load_default(48)
    mask = Image.new("L", (160, 80))
    ImageDraw.Draw(mask).text((8, 8), text, 255, face, stroke_width=stroke)
    return mask.crop(mask.getbbox())


def _draw(picture: Image.Image, rng: np.random.Generator) -> int:
    """Draws one sign in the middle of the picture, and gives its class."""

    def shade(*color: int) -> Color:
        return tuple(np.clip(color + rng.normal(0, 12, 3), 0, 255).astype(int).tolist())

    def write(text: str, width: float, height: float, color: Color, down: float = 0) -> None:
        mask = _glyphs(text, int(rng.integers(2 if text in SYMBOLS else 4)), int(rng.integers(2)))
        size = (radius * np.array([width, height]) * rng.uniform(0.9, 1.1, 2)).round().astype(int)
        corner = (middle - size / 2 + (0, down * radius)).round().astype(int)
        picture.paste(color, tuple(corner.tolist()), mask.resize(tuple(size.tolist())))

    red, white, black = shade(200, 40, 45), shade(225, 225, 225), shade(35, 35, 35)
    blue, pen = shade(30, 80, 190), ImageDraw.Draw(picture)
    middle, radius = SIDE / 2, SIDE * rng.uniform(0.35, 0.42)
    inner = radius * rng.uniform(0.74, 0.82)
    kind = rng.choice(
        ["limit", "other limit", "ban", "parking", "order", "warning"],
        p=[0.36, 0.3, 0.08, 0.08, 0.06, 0.12],
    )
    if kind == "warning":
        for size, color in ((1.2 * radius, red), (1.05 * inner, white)):
            pen.regular_polygon((middle, middle + 0.3 * radius, size), 3, fill=color)
        text = "!" if rng.random() < 0.5 else str(rng.choice(list("T%+HY✈♞")))
        write(text, *((0.15, 0.75) if text == "!" else (0.6, 0.55)), black, 0.28)
        return 18 if text == "!" else NONE
    pen.circle((middle, middle), radius, blue if kind == "order" else red)
    if kind == "order":
        write(str(rng.choice(["30", "60", "80", *"P♞♿HAT"])), 1.1, 1.0, white)
        return NONE
    pen.circle((middle, middle), inner, blue if kind == "parking" else white)
    if kind in ("limit", "other limit"):
        text = str(rng.choice(list(LIMITS) if kind == "limit" else OTHER_LIMITS))
        write(text, (0.55, 1.1, 1.3, 1.3)[len(text) - 1], 0.8 if len(text) < 3 else 0.7, black)
        return LIMITS.get(text, NONE)
    if kind == "ban":
        write(str(rng.choice(list(SYMBOLS))), 0.9, 1.0, black)
    low, high = middle - 0.6 * radius, middle + 0.6 * radius
    bars = [(low, low, high, high), (low, high, high, low)]
    for bar in bars[: rng.integers(1, 3) if kind == "parking" else 1]:
        pen.line(bar, red, round(0.18 * radius))
    return NONE


def draw_signs(backgrounds: Bytes, count: int) -> tuple[Bytes, NDArray[np.int64]]:
    """Crops of the backgrounds' size, and their classes."""
    rng, images, labels = np.random.default_rng(0), [], []
    for background in backgrounds[rng.integers(len(backgrounds), size=count)]:
        picture = Image.fromarray(background).resize((SIDE, SIDE))
        labels.append(_draw(picture, rng))
        small = np.asarray(picture.resize(background.shape[:2], Image.Resampling.BILINEAR))
        images.append((small * rng.uniform(0.3, 1)).astype(np.uint8))
    return np.array(images), np.array(labels)
