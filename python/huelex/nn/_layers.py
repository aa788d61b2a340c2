"""The description of layers that every network shares; network.hpp defines each field."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from huelex import _core

Floats: TypeAlias = NDArray[np.float32]
Input: TypeAlias = _core.nn.Input
Network: TypeAlias = _core.nn.Network
Kind = Literal[
    "convolution", "gaussian_pool", "average", "append_color", "strongest", "log_softmax"
]
Activation = Literal["none", "relu", "softsign", "tanh", "sigmoid", "compete"]


def _nothing() -> Floats:
    return np.empty(0, np.float32)


@dataclass(frozen=True, eq=False)
class Layer:
    """One layer. `weights` has the shape (size, size, inputs, outputs)."""

    kind: Kind
    activation: Activation = "none"
    size: int = 1
    stride: int = 1
    sigma: float = 0.0
    dilation: int = 1
    pad_before: int = 0
    pad_after: int = 0
    replicate: bool = False
    pool: bool = False
    gamma: float = 0.0
    theta: float = 0.0
    step: float = 0.0
    zero_point: int = 0
    weights: Floats = field(default_factory=_nothing, repr=False)
    bias: Floats = field(default_factory=_nothing, repr=False)


def convolution(
    weights: NDArray[np.floating],
    activation: Activation = "none",
    *,
    bias: NDArray[np.floating] | None = None,
    stride: int = 1,
    pad: int = 0,
    pool: bool = False,
) -> Layer:
    """A convolution with these weights, and a bias of zero unless one is given."""
    return Layer(
        "convolution",
        activation,
        size=len(weights),
        stride=stride,
        pad_before=pad,
        pad_after=pad,
        pool=pool,
        weights=weights.astype(np.float32),
        bias=(np.zeros(weights.shape[-1]) if bias is None else bias).astype(np.float32),
    )


def layers_of(network: Network) -> list[Layer]:
    """Copies of a network's layers."""
    return [Layer(**fields) for fields in network.layer_fields()]
