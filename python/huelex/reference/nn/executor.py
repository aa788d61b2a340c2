"""Runs a graph by recursion from its outputs, and keeps every tensor."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from huelex.reference.nn.operators import (
    activation,
    append_means,
    arithmetic,
    concatenate,
    convolution,
    depthwise_convolution,
    gaussian_pool,
    image,
    log_softmax,
    maxout,
    pool,
    tensor,
    upsample,
)
from huelex.reference.nn.tensors import Node, Tensor

INPUTS: dict[str, Callable[..., Tensor]] = {"image": image.forward, "tensor": tensor.forward}
OPERATORS: dict[str, Callable[..., Tensor]] = {
    "activation": activation.forward,
    "add": arithmetic.add,
    "append_means": append_means.forward,
    "average_pool": pool.average_pool,
    "concatenate": concatenate.forward,
    "convolution": convolution.forward,
    "depthwise_convolution": depthwise_convolution.forward,
    "gaussian_pool": gaussian_pool.forward,
    "global_average_pool": pool.global_average_pool,
    "global_max_pool": pool.global_max_pool,
    "log_softmax": log_softmax.forward,
    "max_pool": pool.max_pool,
    "maxout": maxout.forward,
    "multiply": arithmetic.multiply,
    "upsample": upsample.forward,
}


def run_node(node: Node, inputs: Sequence[Tensor]) -> Tensor:
    """The result of one node that is not an input."""
    return OPERATORS[node.op](node, *inputs)


def run_graph(graph: Any, *feeds: NDArray[Any]) -> dict[str, NDArray[np.float32]]:
    """Each output of a `huelex.nn.Graph`, for one uint8 picture or float map for each input."""
    fed = {node.name: feed for node, feed in zip(graph.inputs, feeds, strict=True)}

    @cache
    def result(name: str) -> Tensor:
        node = graph[name]
        if name in fed:
            return INPUTS[node.op](node, fed[name])
        return run_node(node, [result(source) for source in node.inputs])

    return {name: result(name).values for name in graph.outputs or [graph.last]}
