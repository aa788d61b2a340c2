"""Post-training quantisation with a scale and a zero point for each tensor (Jacob et al., 2018).

1. Choose the tensors: those that convolutions read, and the branches that lead only to those.
2. Run the float network once over the samples, and keep a histogram of each such tensor.
3. Give each the range with the least expected squared error, from rounding and clipping together.
4. Round each bias to a whole number of its filter's products, as ONNX has to store it.
"""

from collections.abc import Collection, Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from huelex import _core
from huelex.nn._graph import CONVOLUTIONS, RGB, Floats, Graph, Node, bias_of
from huelex.nn._network import Network

HALVED_BYTE_SCALE: float = _core.nn.HALVED_BYTE_SCALE
"""The scale of a plain RGB input in int8: each byte is halved."""

MAX_LEVEL = 127
_MAX_INT8_TAPS = 1 << 16
_PIXELS_PER_RUN = 1 << 17
# These only pick among their input's values, so they keep its scale and zero point.
_SELECTIONS = ("max_pool", "upsample")
# These are cheaper in int8, if their result is int8 too.
_BRANCHES = (*_SELECTIONS, "add", "concatenate")
_GLOBAL_POOLS = ("global_average_pool", "global_max_pool")


def quantize(
    network: Network,
    samples: Any,
    *,
    keep_float: Collection[str] = (),
    threads: int | None = None,
) -> Network:
    """A copy of a network that runs its convolutions in int8.

    Outputs stay in float32 unless a convolution reads them, and so does the result of a global
    pool. Any scales that the network already has are chosen again.

    Parameters
    ----------
    samples : array of shape (N, H, W, C), or an iterable of feeds
        Typical inputs, as `Network.run` takes them; a few dozen pictures will do. For a network of
        several inputs, each item is a tuple.
    keep_float : names of tensors
        These stay in float32, and so do the convolutions that read them.
    """
    graph = without_scales(network.graph)
    if unknown := [name for name in keep_float if name not in graph]:
        raise ValueError(f"keep_float names {unknown[0]!r}, but the graph has no such tensor")
    chosen = _choose_tensors(graph, keep_float)
    if not chosen:
        raise ValueError("the network has no convolution that could run in int8")
    probe = Network(Graph(graph.inputs, graph.nodes, [node.name for node in chosen]))
    histograms = {node.name: _Histogram() for node in chosen}
    for feeds in _batches(samples, len(graph.inputs)):
        for name, values in probe.run(*feeds, threads=threads).items():
            histograms[name].add(values)
    for node in chosen:
        source = graph[node.inputs[0]] if node.op in _SELECTIONS else None
        scale, zero_point = histograms[node.name].best_grid(node.name)
        if is_plain_rgb(node):
            scale, zero_point = HALVED_BYTE_SCALE, 0
        elif source is not None and source["scale"] and node["activation"] == "none":
            scale, zero_point = source["scale"], source["zero_point"]
        graph.update(node.name, scale=scale, zero_point=zero_point)
    _round_biases(graph)
    return Network(graph)


def round_weights(network: Network) -> Network:
    """A copy that stores the weights of its int8 convolutions as int8, in a quarter of the space.

    The float weights are lost, so `quantize` is best done first and once.
    """
    graph = network.graph
    for node in graph.nodes:
        if node.op in CONVOLUTIONS and graph[node.inputs[0]]["scale"]:
            weights, scales = int8_weights(node)
            graph.update(node.name, weights=weights, weight_scales=scales)
    return Network(graph)


def int8_weights(node: Node) -> tuple[NDArray[np.int8], Floats]:
    """A convolution's weights as the core rounds them, and the scale of each filter."""
    weights = node["weights"]
    if weights.dtype == np.int8:
        return weights, node["weight_scales"]
    largest = np.abs(weights).reshape(-1, weights.shape[-1]).max(axis=0).astype(np.float64)
    scales = np.maximum(largest, 1e-20) / MAX_LEVEL
    return np.rint(weights / scales).astype(np.int8), scales.astype(np.float32)


def without_scales(graph: Graph) -> Graph:
    """The graph with every tensor in float32."""
    inputs, nodes = (
        [node.with_attributes(scale=None, zero_point=None) for node in group]
        for group in (graph.inputs, graph.nodes)
    )
    return Graph(inputs, nodes, list(graph.outputs))


def is_plain_rgb(node: Node) -> bool:
    flags = ("exposure", "root", "contrast")
    return node.op == "image" and tuple(node["planes"]) == RGB and not any(node[f] for f in flags)


def _round_biases(graph: Graph) -> None:
    for node in graph.nodes:
        if node.op in CONVOLUTIONS and (scale := graph[node.inputs[0]]["scale"]):
            units = int8_weights(node)[1].astype(np.float64) * scale
            bias = np.rint(bias_of(node) / units) * units
            graph.update(node.name, bias=bias.astype(np.float32))


def _choose_tensors(graph: Graph, keep_float: Collection[str]) -> list[Node]:
    """The tensors to store in int8, each after those that it is made from."""
    order, pooled, chosen = graph.in_order(), set[str](), set[str]()
    for node in order:
        if node.op in _GLOBAL_POOLS or (node.inputs and pooled.issuperset(node.inputs)):
            pooled.add(node.name)
    for node in reversed(order):
        readers = graph.readers(node.name)
        filters = [r["weights"] for r in readers if r.op in CONVOLUTIONS]
        if node.name in keep_float or node.name in pooled:
            continue
        if filters:
            wanted = all(w.size // w.shape[-1] <= _MAX_INT8_TAPS for w in filters)
        else:
            inner = bool(readers) and node.name not in graph.outputs
            wanted = inner and all(r.op in _BRANCHES and r.name in chosen for r in readers)
        if wanted:
            chosen.add(node.name)
    return [node for node in order if node.name in chosen]


def _batches(samples: Any, inputs: int) -> Iterator[tuple[Any, ...]]:
    """The feeds of each run. Large arrays are cut up, because every tensor of a run is kept."""
    whole = hasattr(samples, "shape") or not isinstance(samples, Iterable)
    for item in [samples] if whole or (inputs > 1 and isinstance(samples, tuple)) else samples:
        feeds = item if isinstance(item, tuple) else (item,)
        if not all(len(getattr(feed, "shape", ())) == 4 for feed in feeds):
            yield feeds
            continue
        count, height, width, _ = feeds[0].shape
        step = max(1, _PIXELS_PER_RUN // max(1, height * width))
        for start in range(0, count, step):
            yield tuple(feed[start : start + step] for feed in feeds)


class _Histogram:
    """Counts by the upper half of each float's bits, so the range need not be known beforehand.

    A bin is under 1% of its values wide. The positive bins come first, then the negative ones.
    """

    _FINITE = 0x7F80  # bins of each sign

    def __init__(self) -> None:
        self._counts = np.zeros(1 << 16, np.int64)

    def add(self, values: Floats) -> None:
        self._counts += np.bincount(values.ravel().view(np.uint32) >> 16, minlength=1 << 16)

    def best_grid(self, name: str) -> tuple[float, int]:
        """The scale and the zero point."""
        sides = self._counts.reshape(2, -1)
        if not sides.any():
            raise ValueError("quantize needs some samples, to measure the range of each tensor")
        if sides[:, self._FINITE :].any():
            raise ValueError(f"the samples make the tensor {name!r} infinite or NaN")
        (highs, high_errors), (lows, low_errors) = (_clipping(side) for side in sides)
        scales = np.add.outer(highs, lows) / MAX_LEVEL
        # Zero is a level, so it has no rounding error.
        errors = np.add.outer(high_errors, low_errors) + sides[:, 1:].sum() * scales**2 / 12
        high, low = np.unravel_index(errors.argmin(), errors.shape)
        scale = float(np.float32(np.clip(scales[high, low], 1e-8, 1e11)))
        return scale, min(round(float(lows[low]) / scale), MAX_LEVEL)


def _clipping(counts: NDArray[np.int64]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Limits to try for the magnitudes of one sign, and the squared error of clipping at each."""
    bins = np.flatnonzero(counts)
    magnitudes = (bins.astype(np.uint32) << 16 | 0x8000).view(np.float32).astype(np.float64)
    limits = magnitudes.max(initial=0) * np.geomspace(1, 1 / 16, 65)
    return limits, np.maximum(magnitudes - limits[:, None], 0) ** 2 @ counts[bins]
