"""Addition and multiplication, which broadcast a 1 x 1 map or a single channel."""

from huelex.reference.nn.operators.activation import finish
from huelex.reference.nn.tensors import Node, Tensor


def add(node: Node, x: Tensor, y: Tensor) -> Tensor:
    return finish(x.values + y.values, node)


def multiply(node: Node, x: Tensor, y: Tensor) -> Tensor:
    return finish(x.values * y.values, node)
