"""Catalogue products on other backdrops, with the shop's word for their main surface."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from huelex import Lexicon
from recipes.context.boxes import Region
from recipes.data import data_path, read_rows
from recipes.describe.bank import BOTTOMS, TOPS
from recipes.describe.examples import bounding_box, load_examples, read_rgb
from recipes.describe.surfaces import catalogue_silhouette
from recipes.naming_data import BASIC_TERMS, Bytes

# Articles that are shown without a model.
_THINGS = (
    *("Casual Shoes", "Formal Shoes", "Sports Shoes", "Heels", "Flats", "Flip Flops", "Sandals"),
    *("Handbags", "Backpacks", "Wallets", "Clutches", "Caps", "Ties", "Socks"),
)
# Where a model wears each kind of garment: left, top, right and bottom, in parts of the outline.
_WORN = {
    **dict.fromkeys((*TOPS, "Kurtas", "Dresses"), (0.28, 0.42, 0.72, 0.8)),
    **dict.fromkeys(BOTTOMS, (0.1, 0.25, 0.9, 0.55)),
}
# With a smaller share of pixels in its own term, a product is taken to be patterned.
_PLAIN = 0.35
_SCENERY = 200


def products(lexicon: Lexicon, rng: np.random.Generator) -> Iterator[tuple[Bytes, Region]]:
    frames = read_rows("road", "roadsigns", "frames.csv")[:_SCENERY]
    scenery = [read_rgb(data_path("road", "roadsigns", row["file"]))[::2, ::2] for row in frames]
    for example in load_examples("myntra"):
        if example.article not in (*_THINGS, *_WORN):
            continue
        picture, term = example.picture(), BASIC_TERMS.index(example.term)
        solid = catalogue_silhouette(picture, example.term == "white")
        if not 0.12 < solid.mean() < 0.8:
            continue
        x0, y0, x1, y1 = bounding_box(solid)
        picture, solid = picture[y0:y1, x0:x1], solid[y0:y1, x0:x1]
        part = np.array(_WORN.get(example.article, (0, 0, 1, 1))) * (solid.shape[::-1] * 2)
        left, top, right, bottom = part.round().astype(int)
        surface = np.zeros_like(solid)
        surface[top:bottom, left:right] = solid[top:bottom, left:right]
        named = surface & (lexicon.label(picture) == term)
        if named.sum() > max(_PLAIN * surface.sum(), 50):
            surface &= named | _shade_or_gloss(picture, np.median(picture[named], axis=0))
            behind = scenery[int(rng.integers(len(scenery)))]
            image, mask = _staged(picture, solid, surface, behind, rng)
            yield image, (mask, [term])


def _shade_or_gloss(picture: Bytes, color: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Pixels that are a part of `color` plus some grey. A print or a trim keeps its own name."""
    gray = picture.mean(axis=2, keepdims=True)
    tints, own = picture - gray, color - color.mean()
    part = (tints @ own / (own @ own + 1)).clip(0.3, 1.5)[..., None]
    near = np.linalg.norm(tints - part * own, axis=2) < 20
    return np.asarray(near & (np.abs(gray[..., 0] - color.mean()) < 85))


def _staged(
    picture: Bytes,
    solid: NDArray[np.bool_],
    surface: NDArray[np.bool_],
    scenery: Bytes,
    rng: np.random.Generator,
) -> tuple[Bytes, NDArray[np.bool_]]:
    """In front of white, a plain wall or `scenery`, lit from one side, and with some flare."""
    size = np.array(solid.shape)
    height, width = (size * rng.uniform(1.03, (1.5, 1.9))).astype(int) + 1
    canvas = np.array(Image.fromarray(scenery).resize((width, height)), np.float32)
    if (draw := rng.random()) < 0.75:
        paint = rng.uniform(0, 255) + rng.normal(0, 70 * rng.random() ** 2, 3)
        canvas = paint + rng.uniform(0, 0.3) * (canvas - canvas.mean(axis=(0, 1)))
    if draw < 0.2:
        canvas[:] = 255
    top, left = (rng.uniform(0.2, 0.8, 2) * ((height, width) - size)).astype(int)
    place = np.s_[top : top + size[0], left : left + size[1]]
    canvas[place][solid] = picture[solid]
    mask = np.zeros((height, width), bool)
    mask[place] = surface

    ys, xs = np.ogrid[-1 : 1 : height * 1j, -1 : 1 : width * 1j]
    down, across = rng.normal(0, 0.13, 2)
    light = np.exp(down * ys + across * xs - rng.uniform(0, 0.2) * (xs**2 + ys**2))
    light *= rng.uniform(0.7, 1.1)
    flare = 0.15 * rng.random() ** 2
    lit = (canvas + flare * (255 - canvas)) * (light[..., None] if draw > 0.15 else 1)
    return lit.clip(0, 255).astype(np.uint8), mask
