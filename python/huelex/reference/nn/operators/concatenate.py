"""Concatenation of channels, which broadcasts a 1 x 1 map."""

import numpy as np

from huelex.reference.nn.operators.activation import finish
from huelex.reference.nn.tensors import Node, Tensor


def forward(node: Node, *inputs: Tensor) -> Tensor:
    size = np.broadcast_shapes(*(x.values.shape[:2] for x in inputs))
    parts = [np.broadcast_to(x.values, (*size, x.values.shape[2])) for x in inputs]
    return finish(np.dstack(parts), node)
