"""Appends area means of another tensor's channels, such as VH's colour maps."""

import numpy as np

from huelex.reference.nn.operators.activation import activate
from huelex.reference.nn.resizing import resize
from huelex.reference.nn.tensors import Node, Tensor


def forward(node: Node, x: Tensor, y: Tensor) -> Tensor:
    rows, columns, _ = x.values.shape
    means = resize(y.values[:, :, node["first_channel"] :], columns, rows)
    return Tensor.stored(np.dstack([x.values, activate(means, node)]), node)
