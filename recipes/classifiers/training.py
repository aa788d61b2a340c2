"""Trains a classifier in PyTorch, and turns it into an int8 network."""

from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor, nn

import huelex.nn
from recipes.classifiers.crops import Bytes
from recipes.muon import muon_step

MODELS = Path(__file__).parents[2] / "python" / "huelex" / "recognition" / "classifiers" / "models"


def layer(
    inputs: int,
    outputs: int,
    size: int = 3,
    *,
    stride: int = 1,
    padding: int = 1,
    pool: bool = False,
) -> nn.Sequential:
    """Pooling before the normalisation is cheaper to train, and folds to the same convolution."""
    convolution = nn.Conv2d(inputs, outputs, size, stride, padding, bias=False)
    norm = nn.BatchNorm2d(outputs)
    norm.weight.requires_grad_(False)  # a negative scale would turn the maximum into a minimum
    return nn.Sequential(
        convolution, nn.MaxPool2d(2) if pool else nn.Identity(), norm, nn.ReLU(True)
    )


def train(
    model: nn.Module, loss: Callable[[], Tensor], steps: int, rate: float, checkpoint: Path
) -> None:
    """Muon for the hidden filters and AdamW for the rest, at a rate that falls to zero.

    It goes on from `checkpoint`, if there is one.
    """
    model.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    hidden = [p for p in model.parameters() if p.ndim == 4][1:]
    others = [p for p in model.parameters() if p.requires_grad and all(p is not q for q in hidden)]
    adam = torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0.01)
    momenta = [torch.zeros(p.shape) for p in hidden]
    first, total = 0, 0.0
    if checkpoint.exists():
        state = torch.load(checkpoint)
        model.load_state_dict(state["model"])
        adam.load_state_dict(state["adam"])
        momenta, first = state["momenta"], state["step"]
    model.train()
    for step in range(first, steps):
        torch.manual_seed(steps + step)
        model.zero_grad()
        value = loss()
        value.backward()  # type: ignore[no-untyped-call]
        now = rate * min((step + 1) / 30, 1, (steps - step) / (0.8 * steps))
        adam.param_groups[0]["lr"] = 0.3 * now
        adam.step()
        for weights, momentum in zip(hidden, momenta, strict=True):
            muon_step(weights, momentum, now, decay=0.04)
        total += value.item()
        if (step + 1) % 250 == 0 or step + 1 == steps:
            print(f"step {step + 1} of {steps}: loss {total / (step % 250 + 1):.3f}", flush=True)
            state = {"model": model.state_dict(), "adam": adam.state_dict(), "momenta": momenta}
            torch.save({**state, "step": step + 1}, checkpoint)
            total = 0.0
    model.eval()


def to_int8(model: nn.Module, inputs: huelex.nn.Graph, samples: Bytes) -> huelex.nn.Network:
    network = huelex.nn.from_torch(model, inputs)
    scores = [node.name for node in network.graph.nodes if node.op == "log_softmax"]
    return huelex.nn.round_weights(huelex.nn.quantize(network, samples, keep_float=scores))
