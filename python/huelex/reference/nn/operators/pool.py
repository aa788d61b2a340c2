"""Maxima and means, of windows and of whole maps. Padding takes no part in either."""

import numpy as np

from huelex.reference.jit import njit
from huelex.reference.nn.operators.activation import finish
from huelex.reference.nn.tensors import Floats, Node, Tensor


@njit
def _pool(maps: Floats, size: int, stride: int, padding: tuple[int, ...], mean: bool) -> Floats:
    top, left, bottom, right = padding
    rows = (top + maps.shape[0] + bottom - size) // stride + 1
    columns = (left + maps.shape[1] + right - size) // stride + 1
    out = np.empty((rows, columns, maps.shape[2]))
    for y, x, c in np.ndindex(out.shape):
        v, u = y * stride - top, x * stride - left
        window = maps[max(v, 0) : v + size, max(u, 0) : u + size, c]
        out[y, x, c] = window.mean() if mean else window.max()
    return out


def max_pool(node: Node, x: Tensor) -> Tensor:
    return finish(
        _pool(x.floats, node["size"], node["stride"], tuple(node["padding"]), False), node
    )


def average_pool(node: Node, x: Tensor) -> Tensor:
    return finish(_pool(x.floats, node["size"], node["stride"], tuple(node["padding"]), True), node)


def global_max_pool(node: Node, x: Tensor) -> Tensor:
    return finish(x.values.max(axis=(0, 1), keepdims=True), node)


def global_average_pool(node: Node, x: Tensor) -> Tensor:
    return finish(x.floats.mean(axis=(0, 1), keepdims=True), node)
