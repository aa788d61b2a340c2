"""Makes flat graphics, which context must learn to leave alone: charts, plots, pages and ramps."""

import io
import string

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from recipes.naming_data import Bytes, chart


def compressed(image: Bytes, quality: int) -> Bytes:
    """Return `image` after a round trip through JPEG."""
    file = io.BytesIO()
    Image.fromarray(image).save(file, "JPEG", quality=quality)
    with Image.open(file) as picture:
        return np.asarray(picture)


def _palette(rng: np.random.Generator, chips: Bytes) -> Bytes:
    count = int(rng.choice([3, 6, 12, 200]))
    colors = chips if rng.random() < 0.5 else rng.integers(0, 256, (200, 3), np.uint8)
    if rng.random() < 0.25:
        return colors
    greys = rng.integers(0, 256, (1 + count // 4, 1), np.uint8).repeat(3, axis=1)
    return np.vstack([colors[rng.integers(0, len(colors), count)], greys])


def _chart(rng: np.random.Generator, palette: Bytes, width: int, height: int) -> Bytes:
    """Patches from one pixel up, shuffled or in order, with or without gaps."""
    side = int(np.exp(rng.uniform(0, np.log(max(width, height) / 3))))
    rows, columns = np.arange(height)[:, None], np.arange(width)
    order = rng.integers(0, len(palette), (height // side + 1, width // side + 1))
    if rng.random() < 0.3:
        order = np.arange(order.size).reshape(order.shape) % len(palette)
    image = palette[order[rows // side, columns // side]]
    if side > 5 and rng.random() < 0.3:
        image[(rows % side < side // 5) | (columns % side < side // 5)] = rng.choice([0, 128, 255])
    return np.asarray(image)


def _ramp(rng: np.random.Generator, palette: Bytes, width: int, height: int) -> Bytes:
    """A colour bar, or a picker that fades from hues to black or white, smooth or in steps."""
    stops = palette[rng.integers(0, len(palette), rng.integers(2, 8))]
    step = int(rng.choice([1, max(1, width // 40), max(1, width // 12)]))
    across = np.arange(width) // step * step / width * (len(stops) - 1)
    row = np.column_stack([np.interp(across, np.arange(len(stops)), c) for c in stops.T])
    down = (np.arange(height) // step * step / height)[:, None, None] * (len(stops) > 4)
    image = np.rint(row + down * (rng.choice([0, 255]) - row)).astype(np.uint8)
    return np.asarray(image if rng.random() < 0.5 else image.swapaxes(0, 1))


def _page(rng: np.random.Generator, palette: Bytes, width: int, height: int) -> Bytes:
    """Panels, discs, lines and text on a plain ground."""

    def color() -> tuple[int, ...]:
        return tuple(palette[rng.integers(len(palette))].tolist())

    grounds = [(255, 255, 255), (240, 240, 244), (30, 30, 34), color()]
    picture = Image.new("RGB", (width, height), grounds[rng.integers(4)])
    draw = ImageDraw.Draw(picture)
    for _ in range(int(rng.choice([0, 1, 4, 12, 30]))):
        x, y = rng.uniform(-0.1, 1, 2) * (width, height)
        wide, high = rng.uniform(0.1, 0.8, 2) ** 2 * (width, height)
        box, shape = (x, y, x + wide, y + high), rng.random()
        if shape < 0.8:
            (draw.rectangle if shape < 0.6 else draw.ellipse)(box, color())
        else:
            draw.line(box, color(), int(rng.integers(1, 4)))
    size = int(rng.integers(9, 22))
    font = ImageFont.load_default(size)
    for line in range(int(rng.choice([0, 3, 16]))):
        text = "".join(rng.choice(list(string.ascii_lowercase + " " * 6), rng.integers(5, 70)))
        draw.text((size, 1.5 * size * line), text, color(), font)
    return np.asarray(picture)


def graphics(rng: np.random.Generator, count: int) -> list[Bytes]:
    """Return `count` pictures. A third have been through JPEG, and some resized."""
    chips, pictures = chart("berlin_kay").colors, []
    for _ in range(count):
        width = int(rng.choice([48, 100, 320, 480]))
        height = int(width * rng.uniform(0.3, 1.2))
        make = (_chart, _chart, _chart, _page, _page, _ramp)[rng.integers(6)]
        image = np.ascontiguousarray(make(rng, _palette(rng, chips), width, height))
        if rng.random() < 0.15:
            size = (np.array(image.shape[1::-1]) * rng.uniform(0.6, 1.4)).astype(int)
            image = np.asarray(Image.fromarray(image).resize(tuple(size)))
        pictures.append(
            compressed(image, int(rng.integers(70, 96))) if rng.random() < 0.33 else image
        )
    return pictures
