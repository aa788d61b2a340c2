"""The training loop: Muon for the hidden filters, and AdamW for the rest."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from recipes.describe.batches import Batches
from recipes.describe.crops import Crops, join
from recipes.describe.losses import Objective
from recipes.describe.network import Describer, Estimate
from recipes.muon import muon_step

STEPS_PER_DRAW = 4


class Schedule(NamedTuple):
    steps: int
    rate: float
    # After this many steps each crop comes with two boxes, which should get the same word.
    unpaired: int = 0


def run(model: Describer, crops: Crops) -> Estimate:
    estimate: Estimate = model(*map(torch.from_numpy, (crops.rgb, crops.inside, crops.scene)))
    return estimate


def train(
    model: Describer,
    batches: Batches,
    mix: Mapping[str, int],
    objective: Objective,
    schedule: Schedule,
    checkpoint: Path,
) -> None:
    """Trains on `mix`, the crops of each kind in a step. It goes on from `checkpoint`, if any."""
    steps, rate, unpaired = schedule
    last = model.surface_net.coefficients.weight, model.correction_net[-1].weight
    hidden = [p for p in model.parameters() if p.ndim == 4 and all(p is not q for q in last)]
    others = [p for p in model.parameters() if all(p is not q for q in hidden)]
    adam = torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0.01, fused=True)
    momenta = [torch.zeros(p.shape) for p in hidden]
    first = 0
    if checkpoint.exists():
        state = torch.load(checkpoint)
        model.load_state_dict(state["model"])
        adam.load_state_dict(state["adam"])
        momenta, first = state["momenta"], state["step"]
        batches.rng.bit_generator.state = state["random"]

    model.train()
    drawn: tuple[Crops, ...]
    totals: defaultdict[str, list[float]] = defaultdict(list)
    for step in range(first, steps):
        if step % STEPS_PER_DRAW == 0:
            counts = {kind: STEPS_PER_DRAW * count // 2 for kind, count in mix.items()}
            paired = step >= unpaired
            if paired:
                drawn = batches.draw_twice(counts)
            else:
                drawn = (batches.draw({kind: 2 * count for kind, count in counts.items()}),)
        crops = join([half.part(step % STEPS_PER_DRAW, STEPS_PER_DRAW) for half in drawn])
        losses = objective(run(model, crops), crops, paired)
        model.zero_grad()
        torch.stack(list(losses.values())).sum().backward()  # type: ignore[no-untyped-call]
        torch.nn.utils.clip_grad_norm_(model.parameters(), 2)
        now = rate * min((step + 1) / 30, 1, (steps - step) / (0.7 * steps))
        adam.param_groups[0]["lr"] = 0.3 * now
        adam.step()
        for weights, momentum in zip(hidden, momenta, strict=True):
            muon_step(weights, momentum, now, decay=0.04)
        for name, loss in losses.items():
            totals[name].append(loss.item())
        if (step + 1) % 400 == 0 or step + 1 == steps:
            print(step + 1, *(f"{k} {np.mean(v):.3f}" for k, v in totals.items()), flush=True)
            totals.clear()
            state = {"model": model.state_dict(), "adam": adam.state_dict(), "momenta": momenta}
            torch.save(
                {**state, "step": step + 1, "random": batches.rng.bit_generator.state}, checkpoint
            )
    model.eval()
