"""The sparse convolutional neural network, after Gepperth (2006)."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from huelex.color.checks import choice
from huelex.recognition.classifier import Classifier
from huelex.recognition.inputs import check_real, check_whole
from huelex.recognition.layers import Floats, Input, Layer, Network, convolution
from huelex.recognition.optimizers import IRprop
from huelex.recognition.training import Run, Trainable

# The hidden layers, each as (filters, size, overlap).
PRESETS = {"49-16": ((49, 5, 1), (16, 2, 0)), "49": ((49, 5, 1),), "16": ((16, 5, 1),)}
TARGET = 0.9
_CHUNK = 128  # crops in one pass, so that their activations stay in cache
_PATCHES = 2048  # the sample on which the unsupervised term is measured


@dataclass(eq=False, repr=False, kw_only=True)
class SCNN(Classifier):
    """Unpadded convolutions on a 25 x 25 input, with colour from the first layer on.

    It is the smallest and fastest model, and can score every window of a picture at once.
    See `Classifier` for the common parameters.

    Parameters
    ----------
    preset : "49-16", "49", "16", or a sequence of (filters, size, overlap)
        The hidden layers.
    epochs : int
        Full-batch steps of iRprop+.
    validation : float
        The share of each class that is held out to choose the best epoch; 0 keeps the last.
    beta, mu : float
        The weights of the first layer's unsupervised terms: nonlinear PCA, and orthonormality.
    """

    preset: str | tuple[tuple[int, int, int], ...] = "49-16"
    epochs: int = 200
    validation: float = 0.2
    beta: float = 0.1
    mu: float = 0.1

    kind = "scnn"
    input_size = 25

    def _check_settings(self) -> None:
        check_whole("epochs", self.epochs, 1, 10**6)
        check_real("validation", self.validation, 0, 0.9)
        check_real("beta", self.beta, 0, 1e3)
        check_real("mu", self.mu, 0, 1e3)

    def _train(
        self, source: Input, images: NDArray[np.uint8], targets: NDArray[np.intp], run: Run
    ) -> Network:
        classes = int(targets.max()) + 1
        layers = scnn_layers(self.preset, source.channels, classes, run.rng)
        net = Trainable(source, layers, run.threads)
        held_out = _hold_out(targets, self.validation, run.rng)
        order = np.concatenate([np.flatnonzero(~held_out), np.flatnonzero(held_out)])
        training = int(np.sum(~held_out))
        wanted = np.where(targets[order, None] == np.arange(classes), TARGET, -TARGET)
        wanted = wanted.astype(np.float32)
        inputs = net.encode(images[order])
        center, scale = _standardize(inputs, training)
        patches = _sample_patches(inputs[:training], layers[0], run.rng)

        optimizer = IRprop(net.parameters)
        best, least = net.parameters.copy(), np.inf
        for _ in run.count(self.epochs, "SCNN", "epoch"):
            error, gradient = squared_error(net, inputs[:training], wanted[:training])
            filters = net.split(net.parameters, 0)[0]
            net.split(gradient, 0)[0][:] += unsupervised_gradient(
                filters, patches, self.beta, self.mu
            )
            optimizer.step(gradient, error)
            if training < len(inputs):
                error, _ = squared_error(net, inputs[training:], wanted[training:], False)
                if error < least:
                    best[:], least = net.parameters, error
        if training < len(inputs):
            net.parameters[:] = best

        first, *rest = net.layers()
        weights = first.weights * scale[:, None]
        bias = first.bias - np.einsum("yxcf,c->f", weights, center)
        return Network(source, [replace(first, weights=weights, bias=bias), *rest])


def scnn_layers(
    preset: str | tuple[tuple[int, int, int], ...],
    channels: int,
    outputs: int,
    rng: np.random.Generator,
) -> list[Layer]:
    """The layers of an SCNN, with small random weights."""
    if isinstance(preset, str | int):
        preset = list(PRESETS.values())[choice("preset", str(preset), list(PRESETS))]
    if np.ndim(preset) != 2 or np.shape(preset)[1] != 3:
        raise ValueError(f"a preset's layers are each (filters, size, overlap), not {preset!r}")
    layers, extent = [], SCNN.input_size
    for filters, size, overlap in preset:
        check_whole("the number of filters", filters, 1, 1024)
        check_whole("a filter's size", size, 1, extent)
        check_whole("a filter's overlap", overlap, 0, size - 1)
        if (extent - size) % (size - overlap):
            raise ValueError(f"filters of size {size} with overlap {overlap} do not tile {extent}")
        weights = rng.uniform(-0.01, 0.01, (size, size, channels, filters))
        layers.append(convolution(weights, "softsign", stride=size - overlap))
        channels, extent = filters, (extent - size) // (size - overlap) + 1
    weights = rng.uniform(-0.01, 0.01, (extent, extent, channels, outputs))
    return [*layers, convolution(weights, "softsign")]


def squared_error(
    net: Trainable, inputs: Floats, wanted: Floats, with_gradient: bool = True
) -> tuple[float, Floats]:
    """The mean squared error over all crops and outputs, and its gradient."""
    error, gradient = 0.0, np.zeros_like(net.parameters)
    for start in range(0, len(inputs), _CHUNK):
        misses = net.forward(inputs[start : start + _CHUNK]) - wanted[start : start + _CHUNK]
        error += float(np.vdot(misses, misses))
        if with_gradient:
            gradient += net.backward(misses)
    return error / wanted.size, gradient * np.float32(2 / wanted.size)


def unsupervised_gradient(filters: Floats, patches: Floats, beta: float, mu: float) -> Floats:
    """Oja's nonlinear subspace rule and the pull towards orthonormality. Filters are columns."""
    responses = patches @ filters
    responses /= 1 + np.abs(responses)
    oja = (patches.T @ responses - filters @ (responses.T @ responses)) / len(patches)
    gradient: Floats = mu * (filters @ (filters.T @ filters) - filters) - beta * oja
    return gradient


def _hold_out(
    targets: NDArray[np.intp], share: float, rng: np.random.Generator
) -> NDArray[np.bool_]:
    held_out = np.zeros(len(targets), bool)
    for target in np.unique(targets):
        members = rng.permutation(np.flatnonzero(targets == target))
        held_out[members[: int(share * len(members))]] = True
    return held_out


def _standardize(inputs: Floats, training: int) -> tuple[Floats, Floats]:
    """Centre and scale each plane in place, alike for every crop."""
    sample = inputs[: training : training // 1000 + 1]
    center = sample.mean(axis=(0, 2, 3))
    scale = 0.5 / (sample.std(axis=(0, 2, 3)) + 0.02)
    inputs -= center[:, None, None]
    inputs *= scale[:, None, None]
    return center, scale


def _sample_patches(inputs: Floats, layer: Layer, rng: np.random.Generator) -> Floats:
    fields = sliding_window_view(inputs, (layer.size, layer.size), axis=(2, 3))
    fields = fields[:, :, :: layer.stride, :: layer.stride].transpose(0, 2, 3, 4, 5, 1)
    patches: Floats = fields[tuple(rng.integers(fields.shape[:3], size=(_PATCHES, 3)).T)]
    return patches.reshape(_PATCHES, -1)
