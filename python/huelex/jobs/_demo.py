"""A short clip drawn from nothing, so that a new installation has something to name."""

import math
import time
from collections.abc import Generator
from fractions import Fraction
from itertools import count, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image, ImageDraw

from huelex.color import Frame
from huelex.io import Clip, read_video
from huelex.io.video import VideoWriter
from huelex.jobs._label import Painter, label_media
from huelex.jobs._outputs import Pixels
from huelex.naming import Lexicon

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


def run_demo(
    lexicon: Lexicon, output: Path | None, *, overwrite: bool = False, threads: int | None = None
) -> str:
    """Draw the clip, write it beside its names, and say where that is and how fast it ran.

    Without `output`, the file is the first of huelex-demo.mp4, huelex-demo-2.mp4, ... that is free.
    """
    if output is None:
        names = (Path(f"huelex-demo{f'-{n}' * (n > 1)}.mp4") for n in count(1))
        output = next(name for name in names if overwrite or not name.exists())
    with TemporaryDirectory() as folder:
        source = Path(folder, "clip.mp4")
        draw_clip(source)
        painter = Painter(lexicon, "side", threads=threads)
        report = label_media(
            source,
            lexicon,
            output,
            painter=painter,
            overwrite=overwrite,
            threads=threads,
            progress=True,
        )
        frames = list(islice(read_video(source), RATE))
    started = time.perf_counter()
    for frame in frames:
        lexicon.label(frame, threads=threads)
    naming = (time.perf_counter() - started) / len(frames)
    return (
        f"Wrote {output.absolute()}\n"
        f"Decoding, naming and encoding: {report}\n"
        f"Naming alone: {1000 * naming:.2f} ms for each frame of {WIDTH} x {HEIGHT}"
    )


def draw_clip(path: Path) -> None:
    """Write four seconds of cars passing under a rainbow, as an MP4 file."""
    clip = Clip(_frames(), rate=Fraction(RATE), time_base=Fraction(1, RATE))
    with VideoWriter(path, "mp4", clip, None) as writer:
        for frame in clip:
            writer.write(frame.rgb(), frame.time)


def _frames() -> Generator[Frame, None, None]:
    scenery = Image.fromarray(_scenery())
    cars = [_car(paint, laps) for paint, _, _, laps in _CARS]
    for index in range(FRAMES):
        picture = scenery.copy()
        for car, (_, lane, place, laps) in zip(cars, _CARS, strict=True):
            x = (place + laps * index / FRAMES) % 1 * (WIDTH + car.width) - car.width
            picture.paste(car, (round(x), lane - car.height), car)
        yield Frame.from_rgb(np.asarray(picture), time=index / RATE)


def _scenery() -> Pixels:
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
        for turn in range(5):
            centre = (middle + 26 * math.cos(turn * 1.26), 232 + 24 * math.sin(turn * 1.26))
            pen.circle(centre, 30, (30 + 7 * turn, 110 + 9 * turn, 40))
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
