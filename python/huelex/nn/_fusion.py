"""Operator fusion, which gives a float graph fewer nodes and the same answers.

A node merges into the one that it reads, if nothing else reads that one:

- a gain and offset for each channel, such as batch normalisation, into a convolution's weights;
- a 1 x 1 convolution that only picks channels, likewise;
- an activation into any node that has none;
- a 2 x 2 max pool into a dense convolution.

A gain and offset also merge forwards into a dense convolution, unless zero padding would see the
offset.
"""

from dataclasses import replace

import numpy as np

from huelex.nn._graph import CONVOLUTIONS, Graph, Node, bias_of

# Pooling may come before these, since they never decrease.
_MONOTONIC = ("none", "relu", "relu6", "hard_sigmoid", "sigmoid", "tanh", "softsign")


def fuse(graph: Graph) -> Graph:
    """The graph with its nodes merged where they can be, and without those that no output needs."""
    nodes = {node.name: node for node in graph.in_order() if node.inputs}
    readers = dict.fromkeys(graph.outputs, 1)
    for node in reversed(list(nodes.values())):
        if node.name not in readers:
            del nodes[node.name]
            continue
        for name in node.inputs:
            readers[name] = readers.get(name, 0) + 1
    for node in list(nodes.values()):
        while readers[name := node.inputs[0]] == 1 and name in nodes:
            if (merged := _merged(nodes[name], node)) is None:
                break
            node = nodes[node.name] = replace(merged, name=node.name)
            del nodes[name]
    return Graph(list(graph.inputs), list(nodes.values()), list(graph.outputs))


def _is_pointwise(node: Node, op: str) -> bool:
    return (
        node.op == op
        and node["weights"].shape[:2] == (1, 1)
        and node["stride"] == 1
        and not any(node["padding"])
        and not (op == "convolution" and node["pool"])
    )


def _merged(first: Node, second: Node) -> Node | None:
    """One node that does the work of both, if there is one."""
    if second.op == "max_pool" and first.op == "convolution":
        window = second["size"], second["stride"], any(second["padding"])
        fits = window == (2, 2, False) and not first["pool"] and first["activation"] in _MONOTONIC
        return first.with_attributes(pool=True) if fits else None
    if first["activation"] != "none":
        return None
    if second.op == "activation":
        return first.with_attributes(**second.attributes)
    if first.op not in CONVOLUTIONS or second.op not in CONVOLUTIONS:
        return None
    pooled = first.op == "convolution" and first["pool"]
    weights, bias, later = first["weights"], bias_of(first), second["weights"]
    if _is_pointwise(second, "depthwise_convolution") and not (pooled and (later < 0).any()):
        gain = later[0, 0]
        return first.with_attributes(weights=weights * gain, bias=bias * gain + bias_of(second))
    if second.op != "convolution":
        return None
    if _is_pointwise(first, "depthwise_convolution"):
        if bias.any() and any(second["padding"]) and not second["replicate"]:
            return None
        return replace(second, inputs=first.inputs).with_attributes(
            weights=later * weights[0, 0, :, None],
            bias=bias_of(second) + (bias @ later).sum(axis=(0, 1)),
        )
    if first.op == "convolution" and _is_pointwise(second, "convolution"):
        picked = later[0, 0].argmax(axis=0)
        if np.array_equal(later[0, 0], np.arange(len(bias))[:, None] == picked):
            return first.with_attributes(
                weights=weights[..., picked], bias=bias[picked] + bias_of(second)
            )
    return None
