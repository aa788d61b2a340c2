"""Nearest-neighbour and bilinear upsampling."""

import numpy as np

from huelex.reference.jit import njit
from huelex.reference.nn.operators.activation import finish
from huelex.reference.nn.resizing import resample
from huelex.reference.nn.tensors import Floats, Node, Tensor


@njit
def _weights(inputs: int, outputs: int, bilinear: bool) -> Floats:
    weights = np.zeros((outputs, inputs))
    for i in range(outputs):
        at = min(max((i + 0.5) * inputs / outputs - 0.5, 0.0), inputs - 1.0)
        before, part = (int(at), at % 1) if bilinear else (i * inputs // outputs, 0.0)
        weights[i, before] = 1 - part
        weights[i, min(before + 1, inputs - 1)] += part
    return weights


def forward(node: Node, x: Tensor, like: Tensor | None = None) -> Tensor:
    sides = x.values.shape[:2]
    wanted = [node["factor"] * n for n in sides] if like is None else like.values.shape[:2]
    down, across = (
        _weights(n, m, node["mode"] == "bilinear") for n, m in zip(sides, wanted, strict=True)
    )
    return finish(resample(x.values, down, across), node)
