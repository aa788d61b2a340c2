"""Log-probabilities over the channels of each pixel."""

import numpy as np

from huelex.reference.nn.operators.activation import finish
from huelex.reference.nn.tensors import Floats, Node, Tensor


def log_softmax(z: Floats) -> Floats:
    return np.asarray(z - np.logaddexp.reduce(z, axis=-1, keepdims=True))


def forward(node: Node, x: Tensor) -> Tensor:
    return finish(log_softmax(x.floats), node)
