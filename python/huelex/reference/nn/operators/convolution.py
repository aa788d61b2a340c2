"""Dense convolution, and the arithmetic in float32 and int8 that the depthwise one shares."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from huelex.reference.jit import njit
from huelex.reference.nn.operators.activation import finish
from huelex.reference.nn.tensors import MAX_LEVEL, Floats, Node, Tensor

Correlate = Callable[[Floats, Floats, float], Floats]
"""The weighted sums, from maps, weights and the value of the padding."""


@njit
def _correlate(maps: Floats, weights: Floats, stride: int, dilation: int) -> Floats:
    high, wide, inputs, outputs = weights.shape
    rows = (maps.shape[0] - (high - 1) * dilation - 1) // stride + 1
    columns = (maps.shape[1] - (wide - 1) * dilation - 1) // stride + 1
    out = np.zeros((rows, columns, outputs))
    for y, x, v, u, c in np.ndindex(rows, columns, high, wide, inputs):
        value = maps[y * stride + v * dilation, x * stride + u * dilation, c]
        for n in range(outputs):
            out[y, x, n] += value * weights[v, u, c, n]
    return out


def pad(maps: Floats, node: Node, value: float | Literal["edge"]) -> Floats:
    top, left, bottom, right = node["padding"]
    widths = (top, bottom), (left, right), (0, 0)
    padded = (
        np.pad(maps, widths, "edge")
        if value == "edge"
        else np.pad(maps, widths, constant_values=value)
    )
    return np.ascontiguousarray(padded, float)


def weighted_sums(node: Node, maps: Floats, weights: Floats, padding: float = 0.0) -> Floats:
    """Padding, filters and any 2 x 2 pooling."""
    padded = pad(maps[:, :, : weights.shape[2]], node, "edge" if node["replicate"] else padding)
    sums = _correlate(
        padded, np.ascontiguousarray(weights, float), node["stride"], node["dilation"]
    )
    if not node["pool"]:
        return sums
    rows, columns = sums.shape[0] // 2, sums.shape[1] // 2
    blocks = sums[: 2 * rows, : 2 * columns].reshape(rows, 2, columns, 2, -1)
    return np.asarray(blocks.max(axis=(1, 3)))


def convolve(node: Node, x: Tensor, correlate: Correlate) -> Tensor:
    """A convolution whose sums `correlate` gives."""
    stored = np.asarray(node["weights"])
    weights, taps = stored.astype(float), tuple(range(stored.ndim - 1))
    bias = np.asarray(node["bias"], np.float32).astype(float) if np.size(node["bias"]) else 0.0
    units = np.asarray(node["weight_scales"], float) if stored.dtype == np.int8 else 1.0
    if not x.scale:
        return finish(correlate(x.floats, weights * units, 0.0) + bias, node)

    if stored.dtype != np.int8:
        units = np.maximum(np.abs(weights).max(axis=taps), 1e-20) / MAX_LEVEL
        weights = np.rint(weights / units)
    fused = bool(node["scale"]) and node["activation"] in ("none", "relu")
    scale, zero_point = (float(np.float32(node["scale"])), node["zero_point"]) if fused else (1, 0)
    multiplier = units * x.scale / scale
    offset = (bias - units * x.scale * x.zero_point * weights.sum(axis=taps)) / scale + zero_point
    sums = correlate(x.levels, weights, x.zero_point).astype(np.float32)
    y = sums * np.asarray(multiplier, np.float32) + np.asarray(offset, np.float32)
    if not fused:
        return finish(y, node)
    lowest = zero_point if node["activation"] == "relu" else 0
    return Tensor.from_levels(np.rint(y.clip(lowest, MAX_LEVEL)), node)


def forward(node: Node, x: Tensor) -> Tensor:
    return convolve(node, x, lambda *arguments: weighted_sums(node, *arguments))
