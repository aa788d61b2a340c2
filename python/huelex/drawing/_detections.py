"""Boxes and captions drawn onto a frame."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from huelex import naming
from huelex._typing import StrPath
from huelex.color import ImageLike, Layout, to_rgb
from huelex.drawing._legend import font_for
from huelex.recognition.detection import Detections

Color = tuple[int, int, int]
_BLACK, _WHITE, _GREY = (0, 0, 0), (255, 255, 255), (128, 128, 128)
_MAX_TEXT_SIZE = 128  # pixels


def draw_detections(
    image: ImageLike,
    found: Detections,
    lexicon: StrPath | naming.Lexicon = "photo",
    *,
    layout: Layout = "rgb",
    threads: int | None = None,
) -> NDArray[np.uint8]:
    """An RGB copy of `image` with each object framed and captioned, as "red car".

    A frame has the object's colour, or that of its state if the state is a term, as a light's is.
    """
    lexicon = naming.load(lexicon)
    canvas = to_rgb(image, layout=layout, threads=threads)
    if isinstance(image, np.ndarray) and np.may_share_memory(canvas, image):
        canvas = canvas.copy()
    height, width = canvas.shape[:2]
    size = max(11, min(round(max(width, height) / 70), min(width, height) // 2, _MAX_TEXT_SIZE))
    palette = dict(zip(lexicon.terms, map(tuple, lexicon.colors.tolist()), strict=True))
    captions = []
    for item in found:
        color = palette.get(item.state or "") or palette.get(item.color or "", _GREY)
        x0, y0, x1, y1 = (round(corner) for corner in item.box.tolist())
        _outline(canvas, x0 - 1, y0 - 1, x1 + 1, y1 + 1, size // 6 + 2, _ink_on(color))
        _outline(canvas, x0, y0, x1, y1, size // 6, color)
        captions.append((x0 - 1, y0 - 1, _caption(item.caption, color, size)))
    for x, y, caption in reversed(captions):
        rows, columns = min(len(caption), height), min(caption.shape[1], width)
        x, y = max(0, min(x, width - columns)), max(0, min(y - rows, height - rows))
        canvas[y : y + rows, x : x + columns] = caption[:rows, :columns]
    return canvas


def _ink_on(color: Color) -> Color:
    return _BLACK if 3 * color[0] + 6 * color[1] + color[2] > 1400 else _WHITE


def _outline(
    canvas: NDArray[np.uint8], x0: int, y0: int, x1: int, y1: int, thickness: int, color: Color
) -> None:
    inside = canvas[max(y0, 0) : max(y1, 0), max(x0, 0) : max(x1, 0)]
    inside[:thickness] = inside[-thickness:] = color
    inside[:, :thickness] = inside[:, -thickness:] = color


@lru_cache(maxsize=256)
def _caption(text: str, color: Color, size: int) -> NDArray[np.uint8]:
    text = " ".join(text.split())[:80]
    font = font_for(text, size)
    tag = Image.new("RGB", (round(font.getlength(text)) + size // 2, size * 4 // 3), color)
    ImageDraw.Draw(tag).text((size // 4, tag.height // 2), text, _ink_on(color), font, anchor="lm")
    return np.asarray(tag)
