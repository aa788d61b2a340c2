"""The training loop of the context network."""

import copy
from pathlib import Path

import numpy as np
import torch

from huelex import Lexicon
from huelex.nn import Network, from_torch
from recipes.context.augmentation import cropped_batch
from recipes.context.data import training_pictures
from recipes.context.model import FEATURES, NODES, ContextNetwork
from recipes.context.objective import KINDS, Objective
from recipes.muon import muon_step

CHECKPOINTS = Path("build", "context")
CYCLES = 1500, 1300  # the steps in each rise and fall of the learning rate
_ADAM_RATE, _MUON_RATE, _MUON_DECAY = 0.015, 0.02, 0.15


def train(lexicon: Lexicon, held_out: int | None = None) -> ContextNetwork:
    """Return a network trained on all pictures outside one fold."""
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    network = ContextNetwork()
    for steps in CYCLES:
        network = _cycle(network, lexicon, held_out, steps)
    return network


def _cycle(
    network: ContextNetwork, lexicon: Lexicon, held_out: int | None, steps: int
) -> ContextNetwork:
    """Train `network` further, and return its running average."""
    rng = np.random.default_rng(steps)
    pictures = training_pictures()
    pools = {name: [p for p in pictures if p.kind == name and p.fold != held_out] for name in KINDS}
    network = network.train().to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    teacher: ContextNetwork = copy.deepcopy(network).eval()
    objective = Objective(lexicon, network, teacher)
    blocks = network.down16, network.down8, network.down4, network.whole, network.up8, network.up16
    momenta = {block[0].weight: torch.zeros_like(block[0].weight) for block in blocks}
    others = [weights for weights in network.parameters() if weights not in momenta]
    optimizer = torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0.05, fused=True)
    pairs = zip(teacher.state_dict().values(), network.state_dict().values(), strict=True)
    averaged = [(mean, value) for mean, value in pairs if value.is_floating_point()]
    for step in range(steps):
        chosen = [
            pools[name][number]
            for name, kind in KINDS.items()
            for number in rng.integers(len(pools[name]), size=kind.pictures)
        ]
        network.zero_grad()
        torch.autograd.backward(objective(cropped_batch(chosen, rng), step / steps))
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
        rate = min((step + 1) / 30, 1, 1.6 * (1.03 - step / steps))
        optimizer.param_groups[0]["lr"] = _ADAM_RATE * rate
        optimizer.step()
        for weights, momentum in momenta.items():
            muon_step(weights, momentum, _MUON_RATE * rate, _MUON_DECAY)
        for mean, value in averaged:
            mean.lerp_(value, min(1, 12 / (step + 1)))
    return teacher


def checkpointed(folder: Path, lexicon: Lexicon, held_out: int | None = None) -> ContextNetwork:
    """Like `train`, but keep the result in `folder`, and take it from there if it exists."""
    path = folder / f"context_{'all' if held_out is None else held_out}.pt"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        torch.save(train(lexicon, held_out).state_dict(), path.with_suffix(".part"))
        path.with_suffix(".part").replace(path)
    network = ContextNetwork().eval()
    network.load_state_dict(torch.load(path))
    return network


def imported(network: ContextNetwork) -> Network:
    """Return the network as the library runs it."""
    outputs = "corrections", "pooling", "picture"
    return from_torch(network, NODES, channels=FEATURES, outputs=outputs)
