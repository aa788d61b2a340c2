"""Convolution with one filter for each channel."""

import numpy as np

from huelex.reference.jit import njit
from huelex.reference.nn.operators.convolution import convolve, pad
from huelex.reference.nn.tensors import Floats, Node, Tensor


@njit
def _correlate(maps: Floats, weights: Floats, stride: int, dilation: int) -> Floats:
    high, wide, channels = weights.shape
    rows = (maps.shape[0] - (high - 1) * dilation - 1) // stride + 1
    columns = (maps.shape[1] - (wide - 1) * dilation - 1) // stride + 1
    out = np.zeros((rows, columns, channels))
    for y, x, v, u, c in np.ndindex(rows, columns, high, wide, channels):
        value = maps[y * stride + v * dilation, x * stride + u * dilation, c]
        out[y, x, c] += value * weights[v, u, c]
    return out


def forward(node: Node, x: Tensor) -> Tensor:
    def sums(maps: Floats, weights: Floats, padding: float) -> Floats:
        filters = np.ascontiguousarray(weights)
        return _correlate(pad(maps, node, padding), filters, node["stride"], node["dilation"])

    return convolve(node, x, sums)
