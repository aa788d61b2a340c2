"""The network of `lamps`, and its training: noisy student (Xie et al., 2020).

1. A teacher learns from the labelled lights.
2. It labels the rest of BDD's, and those of which it is sure are kept.
3. Training goes on with both, under strong augmentation.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from recipes.classifiers import augmentation as aug
from recipes.classifiers.crops import UNSURE, Bytes, Cuts
from recipes.classifiers.lamp_data import (
    CLASSES,
    CONTEXT,
    OFF,
    STORED_CONTEXT,
    YELLOW,
    boxed,
    close,
    given_states,
)
from recipes.classifiers.training import layer, train

SIZE = (24, 16)
BATCH = 128
SURE = 0.9


def lamp_net() -> nn.Module:
    return nn.Sequential(
        layer(3, 16, pool=True),
        layer(16, 32, pool=True),
        layer(32, 32),
        layer(32, 48, stride=2),
        nn.Flatten(),
        nn.Dropout(0.1),
        nn.Linear(48 * 3 * 2, len(CLASSES)),
        nn.LogSoftmax(1),
    )


def view(images: Bytes, context: float = CONTEXT, error: float = 0) -> Tensor:
    """Stored crops as the network sees them, from boxes that are off by `error` of their sides."""
    zoom = torch.full((len(images),), context / STORED_CONTEXT)
    return aug.warp(aug.as_floats(images), SIZE, zoom, stretch=error, angle=0, shift=error / 2)


def augment(images: Bytes, labels: Tensor) -> Tensor:
    count = len(images)
    zoom = aug.uniform(count, -0.25, 0.25).exp() * CONTEXT / STORED_CONTEXT
    x = aug.warp(aug.as_floats(images), SIZE, zoom, stretch=0.1, angle=3, shift=0.055)
    # Some countries hang their lights sideways.
    turned = (labels != OFF) & (torch.rand(count) < 0.05)
    x[turned] = functional.interpolate(x[turned].mT, SIZE, mode="bilinear")
    x = torch.where(aug.sometimes(count, 0.5), x.flip(3), x)
    soft = aug.uniform(count, 0, 1.2) * aug.sometimes(count, 0.25)
    x = aug.blur(x, soft, soft)
    x = x.lerp(aug.uniform(count, 0.3, 1), aug.uniform(count, 0, 0.4) * aug.sometimes(count, 0.15))
    x = aug.relight(x, gain=0.3, cast=0.07, saturation=(0.65, 1.35))
    noise = aug.uniform(count, 0, 0.03) * aug.sometimes(count, 0.3)
    return (x + noise * torch.randn(count, 1, *SIZE)).clamp_(0, 1)


def _train(
    model: nn.Module, sources: list[tuple[Cuts, float]], steps: int, rate: float, checkpoint: Path
) -> None:
    """Each source has its share of a batch, within which rare states are drawn more often."""
    images = np.concatenate([cuts.images for cuts, _ in sources])
    labels = torch.from_numpy(np.concatenate([cuts.label for cuts, _ in sources]))
    rarities = [(np.bincount(cuts.label)[cuts.label] ** -0.5, share) for cuts, share in sources]
    odds = torch.from_numpy(np.concatenate([share * r / r.sum() for r, share in rarities]))

    def loss() -> Tensor:
        chosen = torch.multinomial(odds, BATCH, replacement=True)
        x = augment(images[chosen.numpy()], labels[chosen])
        scores = model(x.contiguous(memory_format=torch.channels_last))
        return functional.cross_entropy(scores, labels[chosen], label_smoothing=0.02)

    train(model, loss, steps, rate, checkpoint)


def probabilities(model: nn.Module, images: Bytes) -> Tensor:
    """The mean over each crop and its mirror image."""
    with torch.no_grad():
        views = (view(images[start : start + BATCH]) for start in range(0, len(images), BATCH))
        return torch.cat([(model(x).exp() + model(x.flip(3)).exp()) / 2 for x in views])


def fit(work: Path, fold: int, steps: tuple[int, int]) -> nn.Module:
    """Trains on all but `fold`."""
    dash, near, posed = (
        cuts[cuts.fold != fold]
        for cuts in (boxed(work, "bdd"), close(work), boxed(work, "roadsigns"))
    )
    given = given_states(dash)
    dash.label = np.where(given == UNSURE, dash.label, given)
    labelled, rest = dash[dash.label != UNSURE], dash[dash.label == UNSURE]
    others = [(near, 0.22), (posed[posed.label != UNSURE], 0.04)]
    torch.manual_seed(fold)
    model = lamp_net()
    _train(model, [(labelled, 0.74), *others], steps[0], 0.05, work / f"lamps-{fold}-teacher.pt")
    if steps[1]:
        sureness, states = probabilities(model, rest.images).max(1)
        # What the teacher calls yellow is too often a pedestrian signal.
        guessed = replace(rest, label=states.numpy())[
            ((sureness > SURE) & (states != YELLOW)).numpy()
        ]
        sources = [(labelled, 0.42), (guessed, 0.32), *others]
        _train(model, sources, steps[1], 0.04, work / f"lamps-{fold}-student.pt")
    return model
