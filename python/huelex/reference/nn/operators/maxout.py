"""The largest of each group of consecutive channels."""

from huelex.reference.nn.operators.activation import finish
from huelex.reference.nn.tensors import Node, Tensor


def forward(node: Node, x: Tensor) -> Tensor:
    return finish(x.values.reshape(*x.values.shape[:2], -1, node["size"]).max(axis=3), node)
