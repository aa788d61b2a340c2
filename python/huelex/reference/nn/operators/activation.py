"""Activations, on their own and at the end of every other operator."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from huelex.reference.jit import njit
from huelex.reference.nn.tensors import Floats, Node, Tensor


@njit
def winner_margins(sums: Floats, gamma: float, theta: float) -> Floats:
    """By how much each unit passes winner-take-most and the threshold; it fires above zero."""
    out = np.empty_like(sums)
    for y, x in np.ndindex(sums.shape[:2]):
        q = np.abs(sums[y, x])
        out[y, x] = (q - gamma * q.max()) / (1 - gamma) - theta
    return out


def activate(x: NDArray[Any], node: Node) -> NDArray[Any]:
    """The node's activation, in the precision of `x`."""

    def sigmoid() -> Any:
        return np.exp(-np.logaddexp(0, -x))

    def hard_sigmoid() -> Any:
        return (x + 3).clip(0, 6) * (1 / 6)

    functions: dict[str, Callable[[], Any]] = {
        "none": lambda: x,
        "relu": lambda: np.maximum(x, 0),
        "relu6": lambda: x.clip(0, 6),
        "leaky_relu": lambda: np.where(x > 0, x, float(node["slope"]) * x),
        "hard_sigmoid": hard_sigmoid,
        "hard_swish": lambda: x * hard_sigmoid(),
        "sigmoid": sigmoid,
        "silu": lambda: x * sigmoid(),
        "tanh": lambda: np.tanh(x),
        "softsign": lambda: x / (1 + np.abs(x)),
        "winner_take_most": lambda: (
            winner_margins(x.astype(float), float(node["gamma"]), float(node["theta"])) > 0
        ),
    }
    return np.asarray(functions[node["activation"]](), x.dtype)


def finish(values: NDArray[Any], node: Node) -> Tensor:
    """What every operator ends with: the activation, and then any quantisation."""
    return Tensor.stored(activate(values.astype(np.float32), node), node)


def forward(node: Node, x: Tensor) -> Tensor:
    return finish(x.values, node)
