"""An input of the caller's floats."""

from typing import Any

from numpy.typing import NDArray

from huelex.reference.nn.tensors import Node, Tensor


def forward(node: Node, values: NDArray[Any]) -> Tensor:
    return Tensor.stored(values, node)
