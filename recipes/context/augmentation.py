"""Batches for the context network: crops, other lights and cameras, and other colours."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from recipes.context.data import Picture, thumbnail

# The pixels taken from each picture: those with a name, and others.
NAMED, OTHERS = 112, 64


class Batch(NamedTuple):
    """Thumbnails (B, 3, 64, 64), and pixels as (B, ..., N): `NAMED` with names, then `OTHERS`.

    `terms`, `accepted`, `weights` and `regions` are of the first. `outside` says which of the
    others lie in no named region.
    """

    samples: Tensor
    colors: Tensor
    places: Tensor
    terms: Tensor
    accepted: Tensor
    weights: Tensor
    regions: Tensor
    outside: Tensor


def _cropped(picture: Picture, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    image = picture.versions[-1 if rng.random() < 0.25 else 0]
    size, everyday = np.array(image.shape[1::-1]), picture.kind == "everyday"
    # A close-up of one surface must keep its colour.
    close = picture.kind == "ebay" and rng.random() < 0.15
    zoom = rng.uniform(0.2 if close else 0.35 if everyday else 0.55, 1.2)
    extent = (zoom * np.exp(rng.normal(0, 0.12, 2))).clip(0.1, 1)
    corner = (1 - extent) * (0.5 if close else rng.random(2))
    chosen = rng.integers(0, len(picture.pixels), NAMED)
    others = (corner + extent * rng.random((OTHERS, 2))) * size
    # Half lie near a named pixel, where a region's name could leak out of it.
    near = picture.pixels[chosen[: OTHERS // 2], :2] + rng.normal(0, 0.07, (OTHERS // 2, 2)) * size
    others[: len(near)] = near.clip(corner * size, (corner + extent) * size - 1)
    xy = np.vstack([picture.pixels[chosen, :2], others.astype(int)])
    places = ((xy + 0.5) / size - corner) / extent
    inside = ((places >= 0) & (places <= 1)).all(axis=1)[:NAMED]
    samples = thumbnail(image, (*corner, *extent))
    if rng.random() < 0.5:
        samples, places[:, 0] = samples[:, ::-1], 1 - places[:, 0]
    if everyday and rng.random() < 0.3:
        samples, places = samples.swapaxes(0, 1), places[:, ::-1]
    return (
        samples.transpose(2, 0, 1).astype(np.float32),
        image[xy[:, 1], xy[:, 0]].T.astype(np.float32),
        places.T.astype(np.float32),
        picture.pixels[chosen, 2].astype(np.int64),
        picture.accepted[chosen].T,
        (inside * picture.regions / max(inside.mean(), 0.4)).astype(np.float32),
        chosen * picture.regions // len(picture.pixels),
        ~picture.named[xy[NAMED:, 1], xy[NAMED:, 0]],
    )


def cropped_batch(pictures: Sequence[Picture], rng: np.random.Generator) -> Batch:
    """Crop, mirror and compress pictures. A named pixel that a crop leaves out has no weight."""
    columns = zip(*(_cropped(picture, rng) for picture in pictures), strict=True)
    return Batch(*(torch.from_numpy(np.ascontiguousarray(column)) for column in columns))


def _normal(count: int, spread: float, chance: float = 1, channels: int = 1) -> Tensor:
    return spread * torch.randn(count, channels, 1) * (torch.rand(count, 1, 1) < chance)


def cast_of(warmth: Tensor, tint: Tensor) -> Tensor:
    """Return a light's log gains for sRGB levels, (B, 3, 1). 3000 K has a warmth of 0.78."""
    return warmth * torch.tensor([[0.33], [0], [-0.67]]) + tint * torch.tensor([[0], [1], [0]])


def photographed(colors: Tensor, cast: Tensor, exposure: Tensor | float) -> tuple[Tensor, Tensor]:
    """Put colours (B, 3, N) under a cast and another camera. Also return the log gains in all."""
    count = len(colors)
    stops = exposure * _normal(count, 1, 0.6)
    gains = cast - cast.amax(1, True) * torch.rand(count, 1, 1) + stops
    colors = colors + (colors - colors.mean(1, True)) * _normal(count, 0.08, 0.5)
    colors = colors * gains.exp() + _normal(count, 5, 0.3) + _normal(count, 2, 0.3, 3)
    noisy = torch.rand(count) < 0.2
    colors[noisy] += _normal(count, 3)[noisy] * torch.randn_like(colors[noisy])
    return colors.round().clamp(0, 255), gains[..., 0]


def relit(colors: Tensor, strong: Tensor) -> tuple[Tensor, Tensor]:
    """Like `photographed`, under a random light.

    `strong` (B) is each picture's chance of a strong cast, which runs from blue shade to 3000 K,
    and from green to magenta. A mild one is five times as likely.
    """
    count = len(colors)
    choice, chance = torch.rand(count, 1, 1), strong[:, None, None]
    is_strong, is_mild = choice < chance, (choice >= chance) & (choice < 6 * chance)
    warmth = is_mild * _normal(count, 0.08) + is_strong * (torch.rand(count, 1, 1) * 1.1 - 0.35)
    tint = is_mild * _normal(count, 0.03) + is_strong * _normal(count, 0.1)
    return photographed(colors, cast_of(warmth, tint), (1.7 * chance).clamp(max=0.2))


def recolored(colors: Tensor) -> Tensor:
    """Turn the hues of colours (B, 3, N) about the grey axis, and change saturation and gamma."""
    angle = torch.rand(len(colors), 1, 1) * 2 * torch.pi
    saturation, gamma = (0.2 * torch.randn(2, len(colors), 1, 1)).exp()
    grey = colors.mean(1, True)
    across = (colors.roll(1, 1) - colors.roll(-1, 1)) / 3**0.5
    turned = grey + saturation * (angle.cos() * (colors - grey) + angle.sin() * across)
    return 255 * torch.pow(turned.clamp(0, 255) / 255, gamma)
