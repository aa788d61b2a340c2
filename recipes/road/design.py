"""The network: a patch stem, three residual stages, and a top-down path with a head on each level.

It has only what int8 runs fastest: dense convolutions, ReLU, addition and nearest upsampling.
"""

import math
from collections.abc import Sequence

import numpy as np

from huelex import nn

HEIGHT, WIDTH = 360, 640
_PRIOR = 2e-4  # Every score starts here,
_START_SIZE = 3  # and every box at this many cells.


def untrained(
    labels: int,
    stem: int = 32,
    widths: Sequence[int] = (64, 80, 96),
    depths: Sequence[int] = (2, 3, 3),
    neck: Sequence[int] = (48, 64),
) -> nn.Graph:
    """`widths` and `depths` are for strides 8, 16 and 32, and `neck` for strides 8 and 16."""
    graph, rng, channels = nn.Graph(), np.random.default_rng(0), {"image": 3}

    def convolution(
        x: str, size: int, width: int, gain: float = 1, activation: str = "relu"
    ) -> str:
        shape = size, size, channels[x], width
        name = graph.convolution(
            x,
            rng.normal(0, gain * math.sqrt(2 / math.prod(shape[:3])), shape),
            stride=1 if size == 3 else size,
            padding=(0, 0, 1, 1) if size == 2 else int(size == 3),
            activation=activation,
        )
        channels[name] = width
        return name

    def node(op: str, x: str, other: str) -> str:
        name = graph.node(op, x, other)
        channels[name] = channels[x]
        return name

    x, stages = convolution(graph.image((HEIGHT, WIDTH)), 4, stem, gain=4), []
    for width, depth in zip(widths, depths, strict=True):
        x = convolution(x, 2, width)
        for left in range(depth, 0, -2):
            branch = convolution(x, 3, width) if left > 1 else x
            x = node("add", x, convolution(branch, 3, width, gain=0.4, activation="none"))
        stages.append(x)
    bias = [math.log(_PRIOR)] * labels + [0, 0] + [math.log(_START_SIZE)] * 2
    for level in (2, 1, 0):
        if level < 2:
            skip = stages[level]
            above = node("upsample", convolution(x, 1, channels[skip], 0.7, "none"), skip)
            x = convolution(node("add", skip, above), 3, neck[level], gain=0.7)
            x = convolution(x, 3, neck[level])
        weights = rng.normal(0, 0.01, (1, 1, channels[x], len(bias)))
        graph.outputs.insert(0, graph.convolution(x, weights, bias, name=f"stride{8 << level}"))
    return graph
