"""Backpropagation with batch normalisation (Ioffe and Szegedy, 2015), for chains of convolutions.

The core does the forward and backward passes, and the loss is the caller's. After training, the
normalisation and any whitening of the input are folded into the weights.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from huelex import _core
from huelex.io import as_pixels
from huelex.nn._graph import Floats, Graph, bias_of
from huelex.nn._network import Network
from huelex.nn._optimizers import AdamW, one_cycle

Batch: TypeAlias = tuple[NDArray[np.uint8], Callable[[Floats], Floats]]
"""Crops, and the function from their outputs to the gradient of the loss."""

# Batch normalisation is folded with the statistics of up to this many batches.
_STATISTICS_BATCHES = 40
_WHITENING_CROPS = 256


@dataclass(frozen=True)
class FitContext:
    """The random numbers, threads and progress bar of one fit. `threads` is 0 for the default."""

    rng: np.random.Generator
    threads: int = 0
    progress: bool = False

    def count(self, total: int, title: str, unit: str) -> Iterable[int]:
        """`range(total)`, with a progress bar if it takes a while."""
        if not self.progress:
            return range(total)
        from huelex._progress import progress_bar

        return progress_bar(True, unit, range(total), title=title)


class Trainer:
    """A network's parameters as one vector, with its forward and backward passes.

    `graph` gives the shapes and starting values. It is a chain of convolutions and global average
    pools, listed in order, on an image of a declared size. ReLU layers are batch-normalised.

    Attributes
    ----------
    parameters : float32 vector
    convolutions : list of int
        The positions of the convolutions in ``graph.nodes``.
    """

    def __init__(self, graph: Graph, threads: int = 0) -> None:
        self._graph, self._threads = graph.copy(), threads
        self._shapes = Network(graph).native
        self._native = _core.nn.Trainer(self._shapes)
        self._blocks = self._native.blocks
        self._inputs = np.empty(0, np.float32)
        self._whitening: tuple[Floats, Floats] | None = None
        self.parameters = np.zeros(self._native.parameter_count, np.float32)
        self.convolutions = [i for i, node in enumerate(graph.nodes) if node.op == "convolution"]
        for i in self.convolutions:
            weights, bias, gain = self.split(self.parameters, i)
            weights[:] = graph.nodes[i]["weights"].reshape(weights.shape)
            bias[:], gain[:] = bias_of(graph.nodes[i]), 1

    def split(self, vector: Floats, node: int) -> tuple[Floats, Floats, Floats]:
        """A node's weights (taps, outputs), bias and gain: views of a parameter vector."""
        start, taps, padded = self._blocks[node]
        block = vector[start : start + (taps + 2) * padded].reshape(taps + 2, padded)
        block = block[:, : self._graph.nodes[node]["weights"].shape[-1]]
        return block[:taps], block[taps], block[taps + 1]

    def encode(self, crops: NDArray[np.uint8]) -> Floats:
        """What `forward` takes: (N, planes, rows, columns), with the first node's padding."""
        planes = _core.nn.encode(self._shapes, [as_pixels(crops)], self._threads)
        if self._whitening is None:
            return planes
        mixing, center = self._whitening
        flat = planes.reshape(len(planes), len(mixing), -1)
        if center.any():
            flat -= center[:, None]
        return (mixing @ flat).reshape(planes.shape)

    def whiten(self, crops: NDArray[np.uint8], floor: float, spread: float = 1.0) -> None:
        """Learn on planes that ZCA decorrelates, as measured on `crops`. `graph` folds this in.

        Colour differences are small beside those of brightness, and would be learned slowly. A
        direction with the deviation d is scaled by spread / (d + floor).
        """
        self._whitening = None
        planes = self.encode(crops[:: len(crops) // _WHITENING_CROPS + 1])
        values = np.moveaxis(planes, 1, 0).reshape(planes.shape[1], -1)
        variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(values)))
        mixing = (axes * (spread / (np.sqrt(variances.clip(0)) + floor))) @ axes.T
        # A shift of the planes would not reach their padding.
        padded = any(self._graph.nodes[0]["padding"])
        self._whitening = mixing.astype(np.float32), values.mean(axis=1) * (not padded)

    def forward(self, inputs: Floats) -> Floats:
        """The outputs, (N, outputs)."""
        self._inputs = inputs
        return self._native.forward(self.parameters, inputs, self._threads)

    def backward(self, output_gradient: NDArray[np.floating]) -> Floats:
        """The gradient of `parameters`, from that of the outputs that `forward` just gave."""
        gradient = np.ascontiguousarray(output_gradient, np.float32)
        return self._native.backward(self._inputs, gradient, self._threads)

    def graph(self, batches: Iterable[Floats] = ()) -> Graph:
        """The graph as trained. Batch normalisation is folded in, as measured on `batches`."""
        seen = []
        for inputs in batches:
            self.forward(inputs)
            seen.append(self._native.statistics())
        graph = self._graph.copy()
        for i in self.convolutions:
            node, (weights, bias, gain) = graph.nodes[i], self.split(self.parameters, i)
            if node["activation"] == "relu":
                if not seen:
                    raise ValueError("folding batch normalisation needs at least one batch")
                means, variances = np.stack([self.split(s, i)[1:] for s in seen], axis=1)
                variance = variances.mean(axis=0) + means.var(axis=0)
                scale = gain / np.sqrt(variance + _core.nn.VARIANCE_FLOOR)
                weights, bias = weights * scale, bias - means.mean(axis=0) * scale
            weights = weights.reshape(node["weights"].shape)
            if i == 0 and self._whitening is not None:
                mixing, center = self._whitening
                weights = mixing.T @ weights
                bias = bias - (center @ weights).sum(axis=(0, 1))
            graph.update(node.name, weights=weights.copy(), bias=bias.copy())
        return graph


def count_steps(epochs: int | None, steps_per_epoch: float, *, usual: int, fewest: int) -> int:
    """Steps for the epochs asked for. A small data set needs more than the usual epochs give."""
    steps = math.ceil((epochs or usual) * steps_per_epoch)
    return steps if epochs else max(steps, fewest)


def train(
    trainer: Trainer,
    next_batch: Callable[[], Batch],
    steps: int,
    context: FitContext,
    *,
    learning_rate: float,
    weight_decay: float,
    title: str = "training",
) -> Graph:
    """Train with AdamW on one cycle of learning rates, and return the finished graph."""
    decays = np.zeros_like(trainer.parameters)
    for i in trainer.convolutions:
        trainer.split(decays, i)[0][:] = weight_decay
    gains = [trainer.split(trainer.parameters, i)[2] for i in trainer.convolutions]
    optimizer = AdamW(trainer.parameters, decays)
    for step in context.count(steps, title, "step"):
        crops, loss_gradient = next_batch()
        gradient = trainer.backward(loss_gradient(trainer.forward(trainer.encode(crops))))
        optimizer.step(gradient, one_cycle(step / steps, learning_rate))
        for gain in gains:
            # Pooling comes before the gain in training and after it once folded.
            np.maximum(gain, 0.01, out=gain)
    if not np.isfinite(trainer.parameters).all():
        raise ValueError("training diverged; lower the learning rate")
    batches = min(steps // 10 + 1, _STATISTICS_BATCHES)
    return trainer.graph(trainer.encode(next_batch()[0]) for _ in range(batches))


def softmax(logits: Floats) -> Floats:
    """Along the last axis."""
    powers: Floats = np.exp(logits - logits.max(axis=-1, keepdims=True))
    powers /= powers.sum(axis=-1, keepdims=True)
    return powers
