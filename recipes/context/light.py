"""The light network, which `Light.estimate` runs: regression of a picture's cast on its nodes.

The target undoes a simulated cast. Where a picture has grey or white regions, it also undoes the
cast that they show, since few pictures are neutral to begin with.
"""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from huelex.nn import Network, from_torch
from recipes.context.augmentation import cropped_batch, relit
from recipes.context.data import Picture, boxed_pictures, car_pictures, named_pictures
from recipes.context.model import FEATURES, NODES, SAMPLES, block, read_nodes
from recipes.naming_data import BASIC_TERMS

STEPS = 1200
# The pictures of each kind in a batch.
_KINDS = {"everyday": 7, "ebay": 9, "car": 6, "road": 3, "boxed": 7}


class LightNetwork(nn.Module):
    """Gives four times the logarithms of gains for sRGB levels."""

    def __init__(self) -> None:
        super().__init__()
        self.fine = block(FEATURES, 32, 2, 2)
        self.coarse = nn.Sequential(block(32, 32, 2, 2), block(32, 48, 1))
        self.mean, self.max = nn.AdaptiveAvgPool2d(1), nn.AdaptiveMaxPool2d(1)
        self.head = nn.Sequential(block(160, 64, 1), nn.Conv2d(64, 3, 1))

    def forward(self, features: Tensor) -> Tensor:
        fine = self.fine(features)
        coarse = self.coarse(fine)
        summary = [self.mean(fine), self.max(fine), self.mean(coarse), self.max(coarse)]
        logarithms: Tensor = self.head(torch.cat(summary, 1))
        return logarithms


def _own_cast(picture: Picture) -> Tensor:
    """The logarithm of the mean level of each channel in the neutral regions, if there are any."""
    neutral = np.isin(picture.pixels[:, 2], [BASIC_TERMS.index(t) for t in ("grey", "white")])
    xs, ys, _ = picture.pixels[neutral].T
    levels = picture.versions[0][ys, xs].mean(axis=0) if len(xs) else np.zeros(3)
    return torch.tensor(np.log(levels + 10), dtype=torch.float32)


def train(held_out: int | None = None) -> LightNetwork:
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    pictures = [
        p for p in (*named_pictures(), *boxed_pictures(), *car_pictures()) if p.fold != held_out
    ]
    pools = {kind: [p for p in pictures if p.kind == kind] for kind in _KINDS}
    casts = {picture: _own_cast(picture) for picture in pictures}
    network = LightNetwork()
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.015, STEPS, pct_start=0.1)
    for _ in range(STEPS):
        chosen = [
            pools[kind][number]
            for kind, count in _KINDS.items()
            for number in rng.integers(len(pools[kind]), size=count)
        ]
        samples = cropped_batch(chosen, rng).samples.flatten(2)
        samples, gains = relit(samples, torch.full((len(chosen),), 0.55))
        features = read_nodes(torch.unflatten(samples, 2, (SAMPLES, SAMPLES)))[1]
        error = network(features)[..., 0, 0] / 4 + gains + torch.stack([casts[p] for p in chosen])
        optimizer.zero_grad()
        torch.autograd.backward(
            (error - error.mean(1, True)).square().sum(1).add(4e-4).sqrt().mean()
        )
        optimizer.step()
        schedule.step()
    return network.eval()


def checkpointed(folder: Path, held_out: int | None = None) -> Network:
    """Like `train`, but keep the result in `folder`, and take it from there if it exists."""
    path = folder / f"light_{'all' if held_out is None else held_out}.huelex"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        from_torch(train(held_out), NODES, channels=FEATURES).save(path)
    return Network.load(path)
