"""The light network: regression of a picture's cast on its nodes, and the odds that it is strong.

The target undoes a simulated cast. Where a picture has grey or white regions, it also undoes the
cast that they show, since few pictures are neutral to begin with. `Light.estimate`
gives the cast, and context undoes it as far as the odds go.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from huelex.nn import Network, from_torch
from recipes.context.augmentation import cast_of, cropped_batch, photographed, recolored
from recipes.context.data import Picture, boxed_pictures, car_pictures, named_pictures
from recipes.context.model import FEATURES, NODES, SAMPLES, block, read_nodes
from recipes.naming_data import BASIC_TERMS

STEPS = 1500
# The pictures of each kind in a batch.
_KINDS = {"everyday": 9, "ebay": 10, "car": 6, "road": 3, "boxed": 6}
_STRONG, _RECOLORED = 0.5, 0.3


class LightNetwork(nn.Module):
    """Gives four times the logarithms of gains for sRGB levels, and the logit of a strong cast."""

    def __init__(self) -> None:
        super().__init__()
        self.fine = block(FEATURES, 32, 2, 2)
        self.coarse = nn.Sequential(block(32, 32, 2, 2), block(32, 48, 1))
        self.mean, self.max = nn.AdaptiveAvgPool2d(1), nn.AdaptiveMaxPool2d(1)
        self.head = nn.Sequential(block(160, 64, 1), nn.Conv2d(64, 4, 1))

    def forward(self, features: Tensor) -> Tensor:
        fine = self.fine(features)
        coarse = self.coarse(fine)
        summary = [self.mean(fine), self.max(fine), self.mean(coarse), self.max(coarse)]
        outputs: Tensor = self.head(torch.cat(summary, 1))
        return outputs


def _own_grey(picture: Picture) -> Tensor:
    """The mean level of each channel in the neutral regions, or a true grey if there are none."""
    neutral = np.isin(picture.pixels[:, 2], [BASIC_TERMS.index(t) for t in ("grey", "white")])
    xs, ys, _ = picture.pixels[neutral].T
    levels = picture.versions[0][ys, xs].mean(axis=0) if len(xs) else np.full(3, 128)
    return torch.tensor(levels, dtype=torch.float32)


def _casts(strong: Tensor) -> Tensor:
    """Strong casts are warm, cool, or green or magenta alone. The others are slight."""
    choice, size = torch.rand(2, len(strong), 1, 1)
    slight = 0.04 * torch.randn_like(size), 0.012 * torch.randn_like(size)
    is_tint = choice > 0.65
    warmth = torch.where(choice < 0.5, 0.2 + 0.7 * size, -0.15 - 0.25 * size)
    tint = (0.08 + 0.14 * size) * torch.randn_like(size).sign()
    cast = cast_of(
        torch.where(is_tint, 2 * slight[0], warmth), torch.where(is_tint, tint, 4 * slight[1])
    )
    return torch.where(strong[:, None, None], cast, cast_of(*slight))


def _examples(samples: Tensor, greys: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Return the network's input, the log gains that it should undo, and which casts are strong.

    Some pictures get other hues first, so that a scene of one colour is not taken for a cast.
    """
    both = torch.cat([samples.flatten(2), greys[..., None]], 2)
    turned, strong = torch.rand(2, len(both)) < torch.tensor([[_RECOLORED], [_STRONG]])
    both[turned] = recolored(both[turned])
    samples, gains = photographed(both[..., :-1], _casts(strong), 0.2)
    features = read_nodes(torch.unflatten(samples, 2, (SAMPLES, SAMPLES)))[1]
    return features, gains + (both[..., -1] + 10).log(), strong.float()


def _loss(outputs: Tensor, gains: Tensor, strong: Tensor) -> Tensor:
    error = outputs[:, :3] / 4 + gains
    distance = (error - error.mean(1, True)).square().sum(1).add(4e-4).sqrt().mean()
    return distance + 0.15 * functional.binary_cross_entropy_with_logits(outputs[:, 3], strong)


def train(held_out: Sequence[int | None]) -> list[LightNetwork]:
    """Return a network for each fold that is held out. They share the work of making batches."""
    pictures = [*named_pictures(), *boxed_pictures(), *car_pictures()]
    pools = {kind: [p for p in pictures if p.kind == kind] for kind in _KINDS}
    greys = {picture: _own_grey(picture) for picture in pictures}
    runs = []
    for fold in held_out:
        torch.manual_seed(0)
        network = LightNetwork().to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.015, STEPS, pct_start=0.1)
        runs.append((fold, network, optimizer, schedule))
    rng = np.random.default_rng(0)
    for _ in range(STEPS):
        chosen = [
            pools[kind][number]
            for kind, count in _KINDS.items()
            for number in rng.integers(len(pools[kind]), size=count)
        ]
        batch = _examples(
            cropped_batch(chosen, rng).samples, torch.stack([greys[p] for p in chosen])
        )
        for fold, network, optimizer, schedule in runs:
            seen = torch.tensor([picture.fold != fold for picture in chosen])
            features, gains, strong = (part[seen] for part in batch)
            optimizer.zero_grad()
            torch.autograd.backward(_loss(network(features)[..., 0, 0], gains, strong))
            optimizer.step()
            schedule.step()
    return [network.eval() for _, network, _, _ in runs]


def checkpointed(folder: Path, held_out: Sequence[int | None]) -> list[Network]:
    """Like `train`, but keep the results in `folder`, and take them from there if they exist."""
    paths = {fold: folder / f"light_{'all' if fold is None else fold}.huelex" for fold in held_out}
    if missing := [fold for fold, path in paths.items() if not path.exists()]:
        folder.mkdir(parents=True, exist_ok=True)
        for fold, network in zip(missing, train(missing), strict=True):
            from_torch(network, NODES, channels=FEATURES).save(paths[fold])
    return [Network.load(path) for path in paths.values()]
