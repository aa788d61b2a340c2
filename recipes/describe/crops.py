"""Batches of sampled crops, and the changes that make new examples of them."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from recipes.describe import surfaces
from recipes.describe.bank import SHADING, SHADING_UNIT, SILHOUETTE, SURFACE, Bank
from recipes.describe.sampling import (
    BOX,
    MARGIN,
    SCENE_SIDE,
    SIDE,
    Floats,
    Integers,
    box_points,
    whole_pixels,
)

LUMA = np.array([0.299, 0.587, 0.114], np.float32)
Chosen = NDArray[np.bool_]


@dataclass
class Crops:
    """N crops. Colours are sRGB from 0 to 1, and maps are (N, SIDE, SIDE)."""

    rgb: Floats  # (N, 3, SIDE, SIDE)
    inside: NDArray[np.bool_]  # the box or the mask
    scene: Floats  # (N, 3, SCENE_SIDE ** 2)
    shading: NDArray[np.uint8]
    surface: NDArray[np.uint8]
    silhouette: NDArray[np.bool_]
    color: Floats  # the object's own; NaN if unknown
    terms: NDArray[np.bool_]
    label: Integers
    painted: Chosen  # named by the lexicon, from `color`
    mixed: Floats  # 1 if it has several colours, 0 if one, NaN if unknown
    footage: Chosen  # from a camera in the street
    snapshot: Chosen  # a product in an amateur's photograph

    def __len__(self) -> int:
        return len(self.rgb)

    def part(self, first: int, step: int) -> "Crops":
        return Crops(*(getattr(self, f.name)[first::step] for f in fields(self)))


def join(parts: Sequence[Crops]) -> Crops:
    return Crops(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(Crops)))


def _sample(bank: Bank, rows: Integers, boxes: NDArray[np.floating]) -> NDArray[np.uint8]:
    sizes = bank.sizes[rows]
    x, y = box_points(whole_pixels(boxes, sizes), sizes)
    words = bank.pixels.take(bank.starts[rows, None, None] + y * sizes[:, :1, None] + x)
    return words[..., None].view(np.uint8).transpose(0, 3, 1, 2)


def _unit(levels: NDArray[np.uint8]) -> Floats:
    return levels.astype(np.float32, order="C") * np.float32(1 / 255)


def cut(bank: Bank, rows: Integers, boxes: NDArray[np.floating]) -> Crops:
    samples = _sample(bank, rows, boxes)
    inside = np.zeros((len(rows), SIDE, SIDE), np.bool_)
    inside[:, BOX, BOX] = True
    return Crops(
        rgb=_unit(samples[:, :3]),
        inside=inside,
        scene=_unit(bank.scenes[rows]),
        shading=samples[:, SHADING].copy(),
        surface=samples[:, SURFACE].copy(),
        silhouette=samples[:, SILHOUETTE] > 0,
        color=bank.colors[rows],
        terms=bank.terms[rows],
        label=bank.labels[rows],
        painted=np.zeros(len(rows), np.bool_),
        mixed=np.full(len(rows), np.nan, np.float32),
        footage=np.zeros(len(rows), np.bool_),
        snapshot=np.zeros(len(rows), np.bool_),
    )


def uniform(rng: Generator, low: float, high: float, *shape: int) -> Floats:
    return rng.uniform(low, high, shape).astype(np.float32)


def log_normal(rng: Generator, spread: float, *shape: int) -> Floats:
    return np.exp(rng.normal(0, spread, shape)).astype(np.float32)


def jitter(rng: Generator, boxes: Floats, low: float, high: float, shift: float = 0.04) -> Floats:
    """Scales each box about its centre, and moves each edge by about `shift` of its size."""
    centre, size = np.tile(boxes[:, :2] + boxes[:, 2:], 2) / 2, boxes[:, 2:] - boxes[:, :2]
    moves = rng.normal(0, shift, boxes.shape) * np.tile(size, 2)
    scaled = centre + (boxes - centre) * uniform(rng, low, high, len(boxes), 1)
    return np.asarray(scaled + moves, np.float32)


def mirror(rng: Generator, crops: Crops) -> None:
    """Mirrors half of the crops."""
    chosen = rng.random(len(crops)) < 0.5
    for maps in crops.rgb, crops.inside, crops.shading, crops.surface, crops.silhouette:
        maps[chosen] = maps[chosen][..., ::-1]


def _pattern(rng: Generator, count: int) -> Integers:
    """Stripes or a split at any angle, as parts 0 and 1, and sometimes 2."""
    angle = np.where(rng.random(count) < 0.75, rng.integers(0, 4, count) / 4, rng.random(count))
    y, x = np.ogrid[:SIDE, :SIDE]
    period = np.exp(rng.uniform(np.log(1.5), np.log(45), count))
    across, down = ((f(2 * np.pi * angle) / period)[:, None, None] for f in (np.cos, np.sin))
    phase = (across * x + rng.random((count, 1, 1))) + down * y
    phase -= np.floor(phase)
    second = rng.uniform(0.2, 0.48, (count, 1, 1))
    third = rng.uniform(0.15, 0.3, (count, 1, 1)) * (rng.random((count, 1, 1)) < 0.2)
    return np.asarray(np.where(phase < second, 1, 2 * (phase > 1 - third)))


def repaint(rng: Generator, crops: Crops, chosen: Chosen, paints: Floats, mixed: float) -> None:
    """Gives chosen objects a colour from `paints`, and the share `mixed` of them two or three."""
    rows = np.flatnonzero(chosen & np.isfinite(crops.color[:, 0]))
    count = len(rows)
    colors = paints[rng.integers(0, len(paints), (count, 3))]
    parts = np.zeros((count, SIDE, SIDE), np.int64)
    several = np.flatnonzero(rng.random(count) < mixed)
    parts[several] = _pattern(rng, len(several))
    paint = colors[np.arange(count)[:, None, None], parts].transpose(0, 3, 1, 2)
    shading = crops.shading[rows, None] * np.float32(1 / SHADING_UNIT)
    repainted = crops.rgb[rows] + shading * (paint - crops.color[rows, :, None, None])
    crops.rgb[rows] = repainted.clip(0, 1)

    surface = (crops.surface[rows] == surfaces.ON) & crops.inside[rows]
    areas = np.column_stack([(surface & (parts == k)).sum(axis=(1, 2)) for k in range(3)])
    main = colors[np.arange(count), areas.argmax(axis=1)]
    distinct = np.abs(colors - main[:, None]).max(axis=2) > 0.25
    others = (areas * distinct).sum(axis=1) / np.maximum(areas.sum(axis=1), 1)
    plain = np.count_nonzero(areas, axis=1) < 2
    crops.mixed[rows] = np.where(others > 0.15, 1, np.where(plain, 0, np.nan))
    crops.color[rows], crops.painted[rows] = main, True


def paste(rng: Generator, crops: Crops, chosen: Chosen, backgrounds: Bank) -> None:
    """Puts the chosen silhouettes into other pictures, in roughly the light of those."""
    rows = np.flatnonzero(chosen)
    count = len(rows)
    places = rng.integers(0, len(backgrounds.sizes), count)
    sizes = backgrounds.sizes[places]
    side = sizes * rng.uniform(0.06, 0.35, (count, 2))
    corner = (sizes - side) * rng.uniform((0, 0.3), 1, (count, 2))
    behind = _unit(_sample(backgrounds, places, np.hstack([corner, corner + side]))[:, :3])
    scene = _unit(backgrounds.scenes[places])
    mean = scene.mean(axis=2) + 0.02
    level = (mean @ LUMA)[:, None]
    cast = np.clip(mean / level, 0.75, 1.3) ** uniform(rng, 0, 0.9, count, 1)
    exposure = np.minimum(np.sqrt(level / 0.55) * log_normal(rng, 0.14, count, 1), 1.1)
    lit = crops.rgb[rows] * (cast * exposure)[..., None, None]
    crops.rgb[rows] = np.where(crops.silhouette[rows, None], lit, behind)
    crops.scene[rows] = scene


def _blur(maps: Floats, strength: Floats) -> Floats:
    """The filter (s, 1 - 2 s, s) down and across."""
    for _ in range(2):
        step = (maps[..., 1:, :] - maps[..., :-1, :]) * strength
        maps[..., :-1, :] += step
        maps[..., 1:, :] -= step
        maps = np.ascontiguousarray(maps.swapaxes(-1, -2))
    return maps


def film(rng: Generator, crops: Crops, harshness: Floats) -> None:
    """Imitates a poor camera: wrong exposure and white, faded colour, haze, blur and noise.

    `harshness` runs from 0, which changes nothing, to 1.
    """
    rows = np.flatnonzero(harshness)
    count, amount = len(rows), harshness[rows, None]
    warmth = rng.normal(0, 0.045, (count, 1)) * (1, 0, -1)
    tint = warmth + rng.normal(0, 0.022, (count, 3)) + rng.normal(-0.08, 0.2, (count, 1))
    gains = np.exp(amount * tint).astype(np.float32)
    saturation = (1 + amount * uniform(rng, -0.5, 0.15, count, 1))[..., None]
    haze = (
        amount * (0.24 * uniform(rng, 0, 1, count, 1) ** 2 - 0.03) * log_normal(rng, 0.1, count, 3)
    )
    matrix = saturation * np.eye(3, dtype=np.float32) + (1 - saturation) * LUMA
    matrix = matrix * (gains * (1 - haze))[..., None]

    rgb = matrix @ crops.rgb[rows].reshape(count, 3, SIDE * SIDE) + haze[..., None]
    rgb = _blur(
        rgb.reshape(count, 3, SIDE, SIDE),
        (amount * uniform(rng, 0, 0.33, count, 1))[..., None, None],
    )
    grain = rng.standard_normal((8, 3, SIDE, SIDE), np.float32)
    grain = (0.4 * grain + grain[:, :1])[rng.integers(0, 8, count)]
    rgb += grain * (amount * uniform(rng, 0, 0.015, count, 1))[..., None, None]
    crops.rgb[rows] = rgb
    crops.scene[rows] = matrix @ crops.scene[rows] + haze[..., None]
    np.clip(crops.rgb, 0, 1, out=crops.rgb)
    np.clip(crops.scene, 0, 1, out=crops.scene)


def take_home(rng: Generator, crops: Crops, paints: Floats) -> None:
    """Moves objects from a white backdrop to a plain wall, in a lamp's light or a window's.

    The camera's exposure follows the scene in part, so dark objects come out lighter.
    """
    count = len(crops)
    paint = paints[rng.integers(0, len(paints), count)]
    wall = 1 + (paint - 1) * uniform(rng, -0.4, 1.3, count, 1).clip(0, 1) ** 2
    wall = (wall * uniform(rng, 0.7, 1.15, count, 1).clip(0, 1))[..., None]
    rgb = crops.rgb * np.where(crops.silhouette[:, None], 1, wall[..., None])
    scene = crops.scene * np.where(crops.scene.min(axis=1, keepdims=True) > 0.92, wall, 1)

    warmth = rng.normal(0.02, 0.05, (count, 1)) * (1, 0, -1.3) + rng.normal(0, 0.015, (count, 3))
    level = rgb.mean(axis=(1, 2, 3))[:, None] + 0.05
    exposure = (0.5 / level) ** uniform(rng, 0, 0.5, count, 1) * log_normal(rng, 0.12, count, 1)
    gains = (np.exp(warmth) * exposure.clip(0.55, 1.3)).astype(np.float32)[..., None]
    flare = 0.14 * uniform(rng, 0, 1, count, 1, 1) ** 2
    crops.snapshot[:] = True
    crops.scene[:] = (gains * (scene + flare * (1 - scene))).clip(0, 1)
    crops.rgb[:] = (gains[..., None] * (rgb + flare[..., None] * (1 - rgb))).clip(0, 1)


def isolate(crops: Crops, chosen: Chosen, margin: int = 0) -> None:
    """Makes each chosen box, with `margin` samples around it, the whole picture."""
    first, last = MARGIN - margin, SIDE - 1 - MARGIN + margin
    rgb = crops.rgb[chosen]
    rgb[..., :first], rgb[..., last:] = rgb[..., first, None], rgb[..., last, None]
    rgb[:, :, :first], rgb[:, :, last:] = rgb[:, :, first, None], rgb[:, :, last, None]
    crops.rgb[chosen] = rgb
    grid = first + (2 * np.arange(SCENE_SIDE) + 1) * (last + 1 - first) // (2 * SCENE_SIDE)
    crops.scene[chosen] = rgb[:, :, grid][..., grid].reshape(-1, 3, SCENE_SIDE**2)


def use_masks(crops: Crops, chosen: Chosen, masks: NDArray[np.bool_]) -> None:
    """Marks the chosen objects by `masks` in place of boxes."""
    masks = masks & crops.inside
    chosen = chosen & (masks.sum(axis=(1, 2)) > 20)
    crops.inside[chosen] = masks[chosen]
