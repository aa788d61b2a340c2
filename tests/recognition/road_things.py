"""Drawn lights and signs, each filling its picture but for a small margin."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

SKY, RED, WHITE, BLUE = (150, 180, 215), (200, 30, 40), (235, 235, 235), (20, 70, 190)
LAMPS = {"red": (255, 50, 50), "yellow": (255, 200, 40), "green": (40, 240, 190)}


def light(state, height=60):
    picture = Image.new("RGB", (96, 240), SKY)
    pen = ImageDraw.Draw(picture)
    pen.rectangle((8, 20, 88, 220), (30, 30, 32))
    for place, (name, color) in enumerate(LAMPS.items()):
        pen.circle((48, 55 + 65 * place), 27, color if name == state else (42, 42, 42))
    return np.asarray(picture.resize((round(0.4 * height), height), Image.Resampling.BOX))


def sign(meaning, side=48):
    picture = Image.new("RGB", (200, 200), SKY)
    pen = ImageDraw.Draw(picture)

    def write(text, size, color):
        pen.text((100, 100), text, color, ImageFont.load_default(size), "mm", stroke_width=2)

    if meaning.startswith("speed limit"):
        pen.circle((100, 100), 80, WHITE, RED, 18)
        write(meaning.split()[-1], 80, (20, 20, 20))
    elif meaning == "no entry":
        pen.circle((100, 100), 80, RED)
        pen.rectangle((38, 86, 162, 114), WHITE)
    elif meaning == "give way":
        pen.polygon([(20, 25), (180, 25), (100, 175)], WHITE, RED, 16)
    elif meaning.startswith("keep"):
        pen.circle((100, 100), 80, BLUE)
        pen.line((58, 58, 125, 125), WHITE, 22)
        pen.polygon([(143, 143), (143, 85), (85, 143)], WHITE)
        if meaning == "keep left":
            picture = picture.transpose(Image.Transpose.FLIP_LEFT_RIGHT)
    else:
        pen.rectangle((20, 20, 180, 180), (20, 110, 60), WHITE, 4)
        write(meaning, 44, WHITE)
    return np.asarray(picture.resize((side, side), Image.Resampling.BOX))


def street():
    """A picture with a red light, a green one and a sign, and their boxes."""
    picture = np.full((120, 200, 3), SKY, np.uint8)
    picture[10:70, 10:34], picture[10:70, 50:74] = light("red"), light("green")
    picture[20:80, 120:180] = sign("no entry", 60)
    return picture, [(12, 15, 32, 65), (52, 15, 72, 65), (126, 26, 174, 74)]
