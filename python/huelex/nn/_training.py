"""Gradient training on the core's forward and backward passes. The loss is the caller's."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from huelex import _core
from huelex.io import as_pixels
from huelex.nn._layers import Floats, Input, Layer, Network
from huelex.nn._optimizers import AdamW, one_cycle

Batch: TypeAlias = tuple[NDArray[np.uint8], Callable[[Floats], Floats]]
"""Crops, and the function from their outputs to the gradient of the loss."""

# Batch normalisation is folded with the statistics of up to this many batches.
_STATISTICS_BATCHES = 40
_WHITENING_CROPS = 256


@dataclass(frozen=True)
class Run:
    """The circumstances of one fit. `threads` is 0 for the default."""

    rng: np.random.Generator
    threads: int = 0
    progress: bool = False

    def count(self, total: int, title: str, unit: str) -> Iterable[int]:
        """`range(total)`, with a progress bar if it takes a while."""
        if not self.progress:
            return range(total)
        from tqdm import tqdm

        return tqdm(range(total), title, unit=unit, leave=False, delay=1, mininterval=0.25)


class Trainable:
    """A network's parameters as one vector, with its forward and backward passes.

    `layers` gives the shapes and starting values. ReLU layers are batch-normalised.
    """

    def __init__(self, source: Input, layers: Sequence[Layer], threads: int = 0) -> None:
        self._layers, self._threads = list(layers), threads
        self._shapes = Network(source, layers)
        self._trainer = _core.nn.Trainer(self._shapes)
        self._blocks = self._trainer.blocks
        self._inputs = np.empty(0, np.float32)
        self._whitening: tuple[Floats, Floats] | None = None
        self.parameters = np.zeros(self._trainer.parameter_count, np.float32)
        self.convolutions = [i for i, layer in enumerate(layers) if layer.kind == "convolution"]
        for i in self.convolutions:
            weights, bias, gain = self.split(self.parameters, i)
            weights[:] = layers[i].weights.reshape(weights.shape)
            bias[:], gain[:] = layers[i].bias, 1

    def split(self, vector: Floats, layer: int) -> tuple[Floats, Floats, Floats]:
        """A layer's weights (taps, outputs), bias and gain: views of a parameter vector."""
        start, taps, depth = self._blocks[layer]
        block = vector[start : start + (taps + 2) * depth].reshape(taps + 2, depth)
        block = block[:, : len(self._layers[layer].bias)]
        return block[:taps], block[taps], block[taps + 1]

    def encode(self, crops: NDArray[np.uint8]) -> Floats:
        """What `forward` takes: (N, planes, rows, columns), with the first layer's padding."""
        planes = _core.nn.encode(self._shapes, [as_pixels(crops)], self._threads)
        if self._whitening is None:
            return planes
        mixing, center = self._whitening
        flat = planes.reshape(len(planes), len(mixing), -1)
        if center.any():
            flat -= center[:, None]
        return (mixing @ flat).reshape(planes.shape)

    def whiten(self, crops: NDArray[np.uint8], floor: float, spread: float = 1.0) -> None:
        """Learn on decorrelated planes, as measured on `crops`. `layers` folds this in.

        Colour differences are small beside those of brightness, and would be learned slowly. A
        direction with the deviation d is scaled by spread / (d + floor).
        """
        self._whitening = None
        planes = self.encode(crops[:: len(crops) // _WHITENING_CROPS + 1])
        values = np.moveaxis(planes, 1, 0).reshape(planes.shape[1], -1)
        variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(values)))
        mixing = (axes * (spread / (np.sqrt(variances.clip(0)) + floor))) @ axes.T
        # A shift of the planes would not reach their padding.
        padded = self._layers[0].pad_before or self._layers[0].pad_after
        self._whitening = mixing.astype(np.float32), values.mean(axis=1) * (not padded)

    def forward(self, inputs: Floats) -> Floats:
        """The outputs, (N, outputs)."""
        self._inputs = inputs
        return self._trainer.forward(self.parameters, inputs, self._threads)

    def backward(self, output_gradient: NDArray[np.floating]) -> Floats:
        """The gradient of `parameters`, from that of the outputs that `forward` just gave."""
        gradient = np.ascontiguousarray(output_gradient, np.float32)
        return self._trainer.backward(self._inputs, gradient, self._threads)

    def layers(self, batches: Iterable[Floats] = ()) -> list[Layer]:
        """The layers as trained. Batch normalisation is folded in, as measured on `batches`."""
        seen = []
        for inputs in batches:
            self.forward(inputs)
            seen.append(self._trainer.statistics())
        layers = list(self._layers)
        for i in self.convolutions:
            weights, bias, gain = self.split(self.parameters, i)
            if layers[i].activation == "relu":
                means, variances = np.stack([self.split(s, i)[1:] for s in seen], axis=1)
                variance = variances.mean(axis=0) + means.var(axis=0)
                scale = gain / np.sqrt(variance + _core.nn.VARIANCE_FLOOR)
                weights, bias = weights * scale, bias - means.mean(axis=0) * scale
            shape = layers[i].weights.shape
            layers[i] = replace(layers[i], weights=weights.reshape(shape).copy(), bias=bias.copy())
        if self._whitening is not None:
            mixing, center = self._whitening
            weights = mixing.T @ layers[0].weights
            bias = layers[0].bias - (center @ weights).sum(axis=(0, 1))
            layers[0] = replace(layers[0], weights=weights, bias=bias)
        return layers


def count_steps(epochs: int | None, steps_per_epoch: float, *, usual: int, fewest: int) -> int:
    """Steps for the epochs asked for. A small data set needs more than the usual epochs give."""
    steps = math.ceil((epochs or usual) * steps_per_epoch)
    return steps if epochs else max(steps, fewest)


def descend(
    net: Trainable,
    next_batch: Callable[[], Batch],
    steps: int,
    run: Run,
    *,
    rate: float,
    decay: float,
    title: str,
) -> list[Layer]:
    """Train with AdamW on one cycle of learning rates, and return the finished layers."""
    decays = np.zeros_like(net.parameters)
    for i in net.convolutions:
        net.split(decays, i)[0][:] = decay
    gains = [net.split(net.parameters, i)[2] for i in net.convolutions]
    optimizer = AdamW(net.parameters, decays)
    for step in run.count(steps, title, "step"):
        crops, loss_gradient = next_batch()
        gradient = net.backward(loss_gradient(net.forward(net.encode(crops))))
        optimizer.step(gradient, one_cycle(step / steps, rate))
        for gain in gains:
            # Pooling comes before the gain in training and after it once folded.
            np.maximum(gain, 0.01, out=gain)
    if not np.isfinite(net.parameters).all():
        raise ValueError("training diverged; lower the learning rate")
    batches = min(steps // 10 + 1, _STATISTICS_BATCHES)
    return net.layers(net.encode(next_batch()[0]) for _ in range(batches))


def softmax(logits: Floats) -> Floats:
    """Along the last axis."""
    powers: Floats = np.exp(logits - logits.max(axis=-1, keepdims=True))
    powers /= powers.sum(axis=-1, keepdims=True)
    return powers
