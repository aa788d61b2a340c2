"""Muon's step for filters as PyTorch holds them, (outputs, inputs, rows, columns)."""

import torch
from torch import Tensor

from huelex.recognition.detection.single_shot._muon import orthogonalized


@torch.no_grad()
def muon_step(weights: Tensor, momentum: Tensor, rate: float, decay: float) -> None:
    """Step along the orthogonalised momentum (Jordan et al., 2024), with weight decay."""
    assert weights.grad is not None
    momentum.lerp_(weights.grad, 0.1)
    ahead = weights.grad.lerp(momentum, 0.9).flatten(1)
    update = orthogonalized(ahead.T, steps=5).T.reshape(weights.shape)
    weights.mul_(1 - decay * rate).sub_(update, alpha=rate)
