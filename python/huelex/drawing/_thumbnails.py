"""A small picture of one object, and a contact sheet of many."""

import math
from collections.abc import Sequence

from PIL import Image, ImageDraw

from huelex.color import Box, Frame
from huelex.drawing._legend import font_for

_MAX_SIDE = 256
_MARGIN = 0.1  # of the box's side
_TILE, _TEXT_SIZE, _GAP = (200, 150), 12, 6
_LINE = _TEXT_SIZE + 3


def draw_thumbnail(frame: Frame, box: Box, threads: int | None = None) -> Image.Image:
    """The box with a margin, shrunk to at most 256 pixels a side."""
    (height, width), (x0, y0, x1, y1) = frame.shape, box
    across, down = _MARGIN * (x1 - x0), _MARGIN * (y1 - y0)
    left, top = min(max(int(x0 - across), 0), width - 1), min(max(int(y0 - down), 0), height - 1)
    right, bottom = max(math.ceil(x1 + across), left + 1), max(math.ceil(y1 + down), top + 1)
    picture = Image.fromarray(frame.rgb(threads=threads)[top:bottom, left:right])
    picture.thumbnail((_MAX_SIDE, _MAX_SIDE))
    return picture


def draw_contact_sheet(tiles: Sequence[tuple[Image.Image, str, str]]) -> Image.Image:
    """A grid of pictures, each over two lines of text. A line that is too long loses its start."""
    columns = max(1, math.ceil(math.sqrt(len(tiles))))
    width, height = _TILE[0] + _GAP, _TILE[1] + 2 * _LINE + _GAP
    size = columns * width + _GAP, max(1, math.ceil(len(tiles) / columns)) * height + _GAP
    sheet = Image.new("RGB", size, (32, 32, 32))
    pen = ImageDraw.Draw(sheet)
    if not tiles:
        pen.text((_GAP, _GAP), "nothing found", "white", font_for("", _TEXT_SIZE))
    for index, (picture, *lines) in enumerate(tiles):
        x, y = _GAP + index % columns * width, _GAP + index // columns * height
        scale = min(_TILE[0] / picture.width, _TILE[1] / picture.height)
        fitted = picture.resize(
            (math.ceil(picture.width * scale), math.ceil(picture.height * scale))
        )
        sheet.paste(fitted, (x, y + _TILE[1] - fitted.height))
        for row, line in enumerate(lines):
            text = " ".join(line.encode(errors="replace").decode().split())[-80:]
            font = font_for(text, _TEXT_SIZE)
            while font.getlength(text) > _TILE[0]:
                text = text[1:]
            pen.text((x, y + _TILE[1] + 2 + row * _LINE), text, "white", font)
    return sheet
