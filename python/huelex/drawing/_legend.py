"""Text and legends drawn into pictures."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from huelex.color import format_color
from huelex.io import find_font, has_glyphs

Font = ImageFont.FreeTypeFont | ImageFont.ImageFont

_PAPER, _INK = (32, 32, 32), (235, 235, 235)
_MAX_TEXT_SIZE = 64  # pixels; reached at 4K, and keeps a panorama's bar from growing both ways


@lru_cache(maxsize=512)
def font_for(text: str, size: int) -> Font:
    """Return a font of `size` pixels: Pillow's own, unless only another one can write `text`."""
    own = ImageFont.load_default(size)
    if text.isascii() or has_glyphs(own, text) or (file := find_font(text)) is None:
        return own
    return ImageFont.truetype(file, size)


def writable(term: str, color: NDArray[np.uint8], size: int) -> str:
    """Return the term, or its colour's code if no installed font can write it."""
    return term if has_glyphs(font_for(term, size), term) else format_color(color)


def draw_legend(terms: Sequence[str], colors: NDArray[np.uint8], width: int) -> NDArray[np.uint8]:
    """Draw a bar `width` pixels wide, and an even number high, with a swatch beside each term.

    A term that no installed font can write is shown as its colour's code.
    """
    size = min(max(10, round(width / 64)), _MAX_TEXT_SIZE)
    terms = [writable(term, color, size) for term, color in zip(terms, colors, strict=True)]
    gap, line = size // 2, 2 * round(0.8 * size)
    places, x, y = [], gap, gap
    for term in terms:
        length = size + gap + round(font_for(term, size).getlength(term))
        if x > gap and x + length > width:
            x, y = gap, y + line
        places.append((x, y + line // 2))
        x += length + size

    bar = Image.new("RGB", (width, y + line + gap), _PAPER)
    pen = ImageDraw.Draw(bar)
    for term, color, (x, y) in zip(terms, colors.tolist(), places, strict=True):
        pen.rectangle((x, y - gap, x + size, y - gap + size), tuple(color), outline=(128,) * 3)
        pen.text((x + size + gap, y), term, _INK, font_for(term, size), anchor="lm")
    return np.asarray(bar)
