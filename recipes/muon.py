"""Muon's step for filters as PyTorch holds them, (outputs, inputs, rows, columns)."""

from torch import Tensor

from huelex.recognition.detection.single_shot import _muon


def orthogonalized(update: Tensor) -> Tensor:
    return _muon.orthogonalized(update.flatten(1).T, steps=5).T.reshape(update.shape)
