"""Badges, stripes and neighbouring things, pasted on a picture's named surfaces.

Every pixel within a product's mask bears the product's word. From that alone the network would
learn to spread a word over all that touches the product.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from recipes.context.augmentation import NAMED, Batch
from recipes.context.model import SAMPLES, Scorer

PATCHES, PIXELS = 2, 4  # in a picture, and taken from each patch
_CANDIDATES = 16


class Patches(NamedTuple):
    """Pixels of the patches: their colours (B, 3, N) and places (B, 2, N)."""

    colors: Tensor
    places: Tensor


def plain_colors(scorer: Scorer) -> Tensor:
    """Return colours (3, N) whose name nobody doubts: vivid ones, whites and blacks."""
    colors = torch.rand(1, 3, 20_000) * 255
    first, second = scorer(colors)[0].topk(2, 0).values
    vivid = (colors[0].amax(0) - colors[0].amin(0) > 70) & (first - second > 1.5)
    count = int(vivid.sum()) // 8
    whites = 235 + 15 * torch.rand(count) + 5 * torch.rand(3, count)
    blacks = 15 * torch.rand(count // 2) + 4 * torch.rand(3, count // 2)
    return torch.cat([colors[0][:, vivid], whites, blacks], 1)


def _patch_colors(batch: Batch, plain: Tensor, scorer: Scorer) -> Tensor:
    """The first is any plain colour. The second is near a named pixel's, but has another name."""
    count = len(batch.samples)
    some = plain[:, torch.randint(plain.shape[1], (count, _CANDIDATES))].transpose(0, 1)
    distances = (some - batch.colors[..., 1:2]).abs().sum(1)
    distances += 1000 * (scorer(some).argmax(1) == batch.terms[:, 1:2])
    nearest = some[torch.arange(count), :, distances.argmin(1)]
    return torch.stack([some[..., 0], nearest], 2)


def paste_patches(batch: Batch, chosen: Tensor, plain: Tensor, scorer: Scorer) -> Patches:
    """Paint ellipses into the chosen thumbnails. The pixels that they hide no longer count."""
    count = len(batch.samples)
    colors = _patch_colors(batch, plain, scorer)
    centres = (batch.places[..., :PATCHES] + 0.12 * torch.randn(count, 2, PATCHES)).clamp(0, 1)
    angles = torch.pi * torch.rand(count, PATCHES)
    turns = torch.stack([angles.cos(), -angles.sin(), angles.sin(), angles.cos()], 2)
    radii = 0.02 * torch.tensor([14, 5]) ** torch.rand(count, PATCHES, 1, 2)
    axes = turns.view(count, PATCHES, 2, 2) * radii
    steps = (torch.arange(SAMPLES) + 0.5) / SAMPLES
    grid = torch.cartesian_prod(steps, steps).T.flip(0)

    def within(patch: int, places: Tensor) -> Tensor:
        offsets = torch.linalg.inv(axes[:, patch]) @ (places - centres[..., patch, None])
        return torch.as_tensor((offsets.square().sum(1) < 1) & chosen[:, None])

    samples = batch.samples.view(count, 3, -1)
    # A patch takes some of the shading and grain of what it covers.
    levels = samples.mean(1, True) + 30
    shading = (levels / levels.mean(2, True)) ** 0.12
    for patch in range(PATCHES):
        painted = (colors[..., patch, None] * shading).clamp(max=255)
        samples[:] = torch.where(within(patch, grid)[:, None], painted, samples)
        shown = ~within(patch, batch.places)
        batch.weights.mul_(shown[:, :NAMED])
        batch.outside.logical_and_(shown[:, NAMED:])
    offsets = axes @ (1.3 * torch.rand(count, PATCHES, 2, PIXELS) - 0.65)
    places = (centres[..., None] + offsets.transpose(1, 2)).flatten(2).clamp(0, 1)
    return Patches(colors.repeat_interleave(PIXELS, 2), places)
