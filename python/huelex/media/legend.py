"""Text and legends drawn into pictures."""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

Font = ImageFont.FreeTypeFont | ImageFont.ImageFont

# Pillow's own font has little beyond ASCII. These are tried in turn for other text.
_SYSTEM_FONTS = ("DejaVuSans.ttf", "NotoSans-Regular.ttf", "Arial Unicode.ttf", "arial.ttf")
_CJK_FONTS = ("NotoSansCJK-Regular.ttc", "wqy-microhei.ttc", "Arial Unicode.ttf", "msyh.ttc")
_PAPER, _INK = (32, 32, 32), (235, 235, 235)


@lru_cache(maxsize=32)
def font_for(text: str, size: int) -> Font:
    """Return a font of `size` pixels that is likely to have the letters of `text`."""
    if not text.isascii():
        for name in (_CJK_FONTS if max(text) >= "\u2e80" else ()) + _SYSTEM_FONTS:
            with suppress(OSError):
                return ImageFont.truetype(name, size)
    return ImageFont.load_default(size)


def draw_legend(terms: Sequence[str], colors: NDArray[np.uint8], width: int) -> NDArray[np.uint8]:
    """Draw a bar `width` pixels wide, and an even number high, with a swatch beside each term."""
    size = max(10, round(width / 64))
    font = font_for("".join(terms), size)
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
