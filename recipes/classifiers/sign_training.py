"""The network of `signs`, its batches and its loss.

A 44th class takes all that is none of GTSRB's 43. It is left out of the output, so the
probabilities of such a crop sum to nearly zero.
"""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from recipes.classifiers import augmentation as aug
from recipes.classifiers.crops import UNSURE
from recipes.classifiers.drawn_signs import NONE, draw_signs
from recipes.classifiers.sign_data import MIRRORED, SIZE, boxed, clutter, gtsrb
from recipes.classifiers.training import layer, train

BATCH = 96


class SignNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.logits = nn.Sequential(
            layer(3, 32, 4, stride=2),
            layer(32, 32),
            layer(32, 48, pool=True),
            layer(48, 64, padding=0),
            layer(64, 64, padding=0),
            layer(64, 128, 4, padding=0),
            nn.Flatten(),
            nn.Dropout(0.15),
            nn.Linear(128, NONE + 1),
        )

    def forward(self, planes: Tensor) -> Tensor:
        return functional.log_softmax(self.logits(planes), 1)[:, :NONE]


def encode(x: Tensor) -> Tensor:
    """What the network's input makes of pixels, with `root` and `contrast`."""
    x = x.sqrt()
    x = x - x.mean((1, 2, 3), keepdim=True)
    x = x / (x.square().mean((1, 2, 3), keepdim=True) + 0.02**2).sqrt()
    return x.contiguous(memory_format=torch.channels_last)


def augment(x: Tensor) -> Tensor:
    count = len(x)
    zoom = aug.uniform(count, -0.2, 0.14).exp()
    x = aug.warp(x, (SIZE, SIZE), zoom, stretch=0.06, angle=5, shift=0.03)
    soft = aug.uniform(count, 0, 1.1) * aug.sometimes(count, 0.4)
    shake = aug.uniform(count, 0, 1.5, 2) * (torch.rand(count, 2, 1, 1) < 0.1)
    x = aug.blur(x, soft + shake[:, :1], soft + shake[:, 1:])
    # The warp has blurred every crop a little, which sharpening undoes.
    sharpen = aug.uniform(count, 0, 1.5) * aug.sometimes(count, 0.5)
    x = x + sharpen * (x - aug.blur(x, *torch.full((2, 1, 1, 1, 1), 0.8)))
    x = aug.blur_chroma(x, aug.uniform(count, 0.5, 1.8) * aug.sometimes(count, 0.3))

    mean = x.mean((1, 2, 3), keepdim=True)
    # Branches, stickers and glare hide part of a sign; leaves cast shadows on it.
    blobs = aug.smooth_noise(x, 8)
    hidden = (4 * blobs - 4.5).clamp(0, 1) * aug.sometimes(count, 0.25)
    x = x.lerp(mean * aug.uniform(count, 0, 2.5) * aug.uniform(count, 0.8, 1.2, 3), hidden)
    shadow = (3 * aug.smooth_noise(x, 4)).tanh() * aug.uniform(count, 0, 0.5)
    x = x * (1 + shadow * aug.sometimes(count, 0.3))
    x = x.lerp(mean, aug.uniform(count, 0, 0.5) * aug.sometimes(count, 0.2))
    x = aug.relight(x, gain=0.55, cast=0.12, saturation=(0.6, 1.5))
    noise = mean * aug.uniform(count, 0, 0.1) * aug.sometimes(count, 0.4)
    return aug.as_bytes_would(x + noise * torch.randn(count, 1, SIZE, SIZE))


class Batches:
    """Draws from every source by its share. Fold 0 is left out, but of GTSRB only on request."""

    def __init__(self, work: Path, all_tracks: bool) -> None:
        tracks = gtsrb(work)
        tracks = tracks if all_tracks else tracks[tracks.fold != 0]
        german, close, dash = (
            cuts[(cuts.fold != 0) & (cuts.label != UNSURE)]
            for cuts in (boxed(work, folder) for folder in ("gtsdb", "roadsigns", "bdd"))
        )
        windows, known, others = clutter(), dash[dash.label != NONE], dash[dash.label == NONE]
        sources = (
            (tracks.images, tracks.label, 0.785),
            (german.images, german.label, 0.03),
            (close.images, close.label, 0.01),
            (known.images, known.label, 0.01),
            (others.images, others.label, 0.09),
            (windows, np.full(len(windows), NONE), 0.015),
            (*draw_signs(windows, 6000), 0.06),
        )
        weights = [np.full(len(labels), share / len(labels)) for _, labels, share in sources]
        rarity = np.bincount(tracks.label)[tracks.label] ** -0.5
        weights[0] *= rarity / rarity.mean()
        self.images = np.concatenate([images for images, _, _ in sources])
        self.labels = torch.from_numpy(np.concatenate([labels for _, labels, _ in sources]))
        self.weights = torch.from_numpy(np.concatenate(weights))
        self.source = torch.cat([torch.full((len(w),), i) for i, w in enumerate(weights)])
        # The last loss of each crop. Hard ones are drawn more often.
        self.losses = torch.full((len(self.labels),), 0.5)
        self.mirrored = torch.tensor([MIRRORED.get(label, -1) for label in range(NONE + 1)])

    def loss(self, model: SignNet) -> Tensor:
        odds = self.weights * (0.15 + self.losses.clamp(max=0.6))
        odds *= (self.source.bincount(self.weights) / self.source.bincount(odds))[self.source]
        ends = odds.cumsum(0)
        chosen = torch.searchsorted(ends, torch.rand(BATCH, dtype=ends.dtype) * ends[-1])
        x, labels = aug.as_floats(self.images[chosen.numpy()]), self.labels[chosen]
        flip = (self.mirrored[labels] >= 0) & (torch.rand(BATCH) < 0.5)
        x[flip], labels[flip] = x[flip].flip(3), self.mirrored[labels[flip]]
        logits = model.logits(encode(augment(x)))
        self.losses[chosen] = functional.cross_entropy(logits.detach(), labels, reduction="none")
        return functional.cross_entropy(logits, labels, label_smoothing=0.03)


def fit(model: SignNet, work: Path, all_tracks: bool, steps: int, rate: float) -> None:
    batches = Batches(work, all_tracks)
    checkpoint = work / f"signs-{'all' if all_tracks else 'held'}-{steps}.pt"
    train(model, lambda: batches.loss(model), steps, rate, checkpoint)
