"""Cars passing under a rainbow, drawn from nothing, so that a new installation has a clip."""

import math
from collections.abc import Generator
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from huelex.color import Frame
from huelex.io import Clip

WIDTH, HEIGHT, RATE, FRAMES = 960, 540, 30, 120

_HORIZON, _KERB = 310, 370
# Paint, lane (the y of the wheels), place at the start, and laps of the picture in one clip.
_CARS = (
    ((240, 205, 30), 432, 0.10, -1),
    ((115, 45, 160), 432, 0.45, -1),
    ((245, 150, 190), 432, 0.78, -1),
    ((205, 25, 35), 512, 0.20, 1),
    ((245, 125, 20), 512, 0.52, 1),
    ((30, 70, 200), 512, 0.85, 1),
)


def demo_clip() -> Clip:
    """Return the four seconds of the scene."""
    return Clip(_frames(), rate=Fraction(RATE), time_base=Fraction(1, RATE))


def _frames() -> Generator[Frame, None, None]:
    scenery = Image.fromarray(_scenery())
    cars = [_car(paint, laps) for paint, _, _, laps in _CARS]
    for index in range(FRAMES):
        picture = scenery.copy()
        for car, (_, lane, place, laps) in zip(cars, _CARS, strict=True):
            x = (place + laps * index / FRAMES) % 1 * (WIDTH + car.width) - car.width
            picture.paste(car, (round(x), lane - car.height), car)
        yield Frame.from_rgb(np.asarray(picture), time=index / RATE)


def _scenery() -> NDArray[np.uint8]:
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    # Smooth ramps have no edges of their own, so the names show where one colour becomes the next.
    stops = [0, _HORIZON, _HORIZON + 1, _KERB, _KERB + 1, HEIGHT]
    ramp = [(40, 105, 215), (150, 200, 245), (105, 175, 65), (40, 120, 45), (125,) * 3, (105,) * 3]
    pixels = np.stack([np.interp(y, stops, channel) for channel in np.transpose(ramp)], axis=-1)

    across = (330 - np.hypot(x - 0.6 * WIDTH, y - _HORIZON - 50)) / 110
    hues = Image.fromarray((across.clip(0, 1) ** 1.5 * 205).astype(np.uint8))
    vivid = Image.new("L", hues.size, 235)
    rainbow = np.asarray(Image.merge("HSV", (hues, vivid, vivid)).convert("RGB"))
    cover = ((0.55 - np.abs(across - 0.5)) * 20).clip(0, 1) * (y <= _HORIZON)
    pixels += cover[..., None] * (rainbow - pixels)

    picture = Image.fromarray(pixels.round().astype(np.uint8))
    pen = ImageDraw.Draw(picture)
    for left, top in ((70, 60), (120, 40), (165, 65), (800, 35), (845, 50)):
        pen.ellipse((left, top, left + 100, top + 48), (248, 248, 250))
    for middle in (70, 180, 560):
        pen.rectangle((middle - 10, 250, middle + 10, 345), (110, 68, 34))
        for leaf in range(5):
            centre = (middle + 26 * math.cos(leaf * 1.26), 232 + 24 * math.sin(leaf * 1.26))
            pen.circle(centre, 30, (30 + 7 * leaf, 110 + 9 * leaf, 40))
    for left in range(20, WIDTH, 120):
        pen.rectangle((left, 446, left + 60, 453), (245, 245, 245))
    return np.asarray(picture)


def _car(paint: tuple[int, int, int], direction: int) -> Image.Image:
    car = Image.new("RGBA", (360, 140))
    pen = ImageDraw.Draw(car)
    pen.polygon([(50, 55), (95, 4), (225, 4), (285, 55)], paint)
    pen.rounded_rectangle((0, 50, 359, 112), 22, paint)
    pen.polygon([(76, 50), (104, 15), (156, 15), (156, 50)], (22, 24, 28))
    pen.polygon([(168, 50), (168, 15), (219, 15), (259, 50)], (22, 24, 28))
    for middle in (80, 280):
        pen.circle((middle, 108), 31, (16, 16, 16))
        pen.circle((middle, 108), 13, (170, 170, 170))
    car = car.reduce(2)
    return car if direction > 0 else car.transpose(Image.Transpose.FLIP_LEFT_RIGHT)
