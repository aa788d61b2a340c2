"""Pooling by a separable Gaussian."""

import numpy as np

from huelex.reference.jit import njit
from huelex.reference.nn.operators.activation import finish
from huelex.reference.nn.resizing import resample
from huelex.reference.nn.tensors import Floats, Node, Tensor


@njit
def _weights(inputs: int, size: int, stride: int, sigma: float) -> Floats:
    taps = np.exp(-((np.arange(size) - (size - 1) / 2) ** 2) / (2 * sigma**2))
    weights = np.zeros((inputs // stride, inputs))
    for i in range(len(weights)):
        for j in range(size):
            at = i * stride - int((size - stride) / 2) + j
            if 0 <= at < inputs:
                weights[i, at] = taps[j] / taps.sum()
    return weights


def forward(node: Node, x: Tensor) -> Tensor:
    shape = node["size"], node["stride"], float(node["sigma"])
    down, across = (_weights(side, *shape) for side in x.values.shape[:2])
    return finish(resample(x.values, down, across), node)
