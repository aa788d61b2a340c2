"""Between the scores that training gives and those that a detector reports.

The focal loss crowds scores together: at 0.4 a box is as often right as wrong, and few pass 0.8.
So each stored logit is shifted and stretched, which puts that point at 0.5 and keeps the order.
"""

import math

from huelex import nn

_EVEN = math.log(0.4 / 0.6)
_STRETCH = 2.0


def as_reported(graph: nn.Graph) -> nn.Graph:
    return _with_logits(graph, _STRETCH, -_STRETCH * _EVEN)


def as_trained(graph: nn.Graph) -> nn.Graph:
    return _with_logits(graph, 1 / _STRETCH, _EVEN)


def _with_logits(graph: nn.Graph, gain: float, offset: float) -> nn.Graph:
    graph = graph.copy()
    for name in graph.outputs:
        weights, bias = nn.float_weights(graph[name]).copy(), nn.bias_of(graph[name]).copy()
        weights[..., :-4] *= gain
        bias[:-4] = gain * bias[:-4] + offset
        graph.update(name, weights=weights, bias=bias, weight_scales=None)
    return graph
