"""Text and legends drawn into pictures."""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from huelex.color import format_color

Font = ImageFont.FreeTypeFont | ImageFont.ImageFont

# Pillow's own font has little beyond ASCII. These are the usual ones of Linux, macOS and Windows.
_SYSTEM_FONTS = (
    *("DejaVuSans.ttf", "NotoSans-Regular.ttf", "NotoSansCJK-Regular.ttc", "NanumGothic.ttf"),
    *("wqy-microhei.ttc", "Arial Unicode.ttf", "arial.ttf", "malgun.ttf", "msyh.ttc"),
)
_PAPER, _INK = (32, 32, 32), (235, 235, 235)


@lru_cache(maxsize=32)
def font_for(text: str, size: int) -> Font:
    """Return a font of `size` pixels: the first that can write `text`, or else Pillow's own."""
    own = ImageFont.load_default(size)
    if not can_write(own, text):
        for name in _SYSTEM_FONTS:
            with suppress(OSError):
                if can_write(font := ImageFont.truetype(name, size), text):
                    return font
    return own


def can_write(font: Font, text: str) -> bool:
    """Tell whether `font` has every letter of `text`, and so would draw no placeholder."""
    letters = {letter for letter in text if not letter.isascii() and not letter.isspace()}
    placeholder = bytes(font.getmask("\uffff"))
    return all(bytes(font.getmask(letter)) != placeholder for letter in letters)


def draw_legend(terms: Sequence[str], colors: NDArray[np.uint8], width: int) -> NDArray[np.uint8]:
    """Draw a bar `width` pixels wide, and an even number high, with a swatch beside each term.

    A term that no installed font can write is shown as its colour's code.
    """
    size = max(10, round(width / 64))
    font = font_for("".join(terms), size)
    terms = [
        t if can_write(font, t) else format_color(c) for t, c in zip(terms, colors, strict=True)
    ]
    gap, line = size // 2, 2 * round(0.8 * size)
    places, x, y = [], gap, gap
    for term in terms:
        length = size + gap + round(font.getlength(term))
        if x > gap and x + length > width:
            x, y = gap, y + line
        places.append((x, y + line // 2))
        x += length + size

    bar = Image.new("RGB", (width, y + line + gap), _PAPER)
    pen = ImageDraw.Draw(bar)
    for term, color, (x, y) in zip(terms, colors.tolist(), places, strict=True):
        pen.rectangle((x, y - gap, x + size, y - gap + size), tuple(color), outline=(128,) * 3)
        pen.text((x + size + gap, y), term, _INK, font, anchor="lm")
    return np.asarray(bar)
