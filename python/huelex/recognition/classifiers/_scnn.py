"""The sparse convolutional neural network, after Gepperth (2006)."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from huelex.color import choice
from huelex.nn import Floats, Input, IRprop, Layer, Network, Run, Trainable, convolution, layers_of
from huelex.recognition.classifiers._augmentation import augment, mirrored_share, shuffled_batches
from huelex.recognition.classifiers._classifier import Classifier
from huelex.recognition.classifiers._inputs import check_whole

# The hidden layers, each as (filters, size, overlap).
PRESETS = {"49-16": ((49, 5, 1), (16, 2, 0)), "49": ((49, 5, 1),), "16": ((16, 5, 1),)}
TARGET = 0.9
Examples: TypeAlias = tuple[Floats, Floats]  # encoded crops, and the outputs wanted for them
_CHUNK = 128  # crops in one pass, so that their activations stay in cache
_FEWEST = 256  # in a batch; a smaller data set is repeated
_REDRAW = 8
_PATCHES = 1024  # the sample on which the unsupervised term is measured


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
        Full-batch steps of iRprop+. The batch is drawn and augmented anew every eighth epoch.
    validation : float
        The share of each class that is held out to choose the best epoch; 0 keeps the last.
    beta, mu : float
        The weights of the first layer's unsupervised terms: nonlinear PCA, and orthonormality.
    augmentation : float
        The strength of random shifts, zooms and tints; 0 turns them off.
    balance : float
        From 0 to 1: how far the crops of rare classes are repeated to match the commonest.
    keep_first_layer : bool
        When a fitted model is fitted again, as to add a class, freeze its first layer.
    """

    preset: str | tuple[tuple[int, int, int], ...] = "49-16"
    epochs: int = 160
    validation: float = 0.0
    beta: float = 0.001
    mu: float = 0.001
    augmentation: float = 1.0
    balance: float = 0.5
    keep_first_layer: bool = False

    kind = "scnn"
    input_size = 25

    def _train(
        self, source: Input, images: NDArray[np.uint8], targets: NDArray[np.intp], run: Run
    ) -> Network:
        classes = int(targets.max()) + 1
        layers = scnn_layers(self.preset, source.channels, classes, run.rng)
        frozen = self.keep_first_layer and hasattr(self, "network_")
        if frozen:
            layers[0] = self._first_layer(source, layers[0])
        net = Trainable(source, layers, run.threads)
        held_out = _hold_out(targets, self.validation, run.rng)
        kept = np.flatnonzero(~held_out)
        if not frozen:
            net.whiten(images[kept], floor=0.04, spread=1.5)

        def examples(chosen: NDArray[np.intp], progress: float | None = None) -> Iterator[Examples]:
            for start in range(0, len(chosen), _CHUNK):
                part = chosen[start : start + _CHUNK]
                crops = images[part]
                if progress is not None:
                    mirrored = self.mirror * mirrored_share(progress)
                    crops = augment(crops, run, self.augmentation, mirrored)
                wanted = np.where(targets[part, None] == np.arange(classes), TARGET, -TARGET)
                yield net.encode(crops), wanted.astype(np.float32)

        checks = list(examples(np.flatnonzero(held_out)))
        draws = shuffled_batches(targets[kept], max(len(kept), _FEWEST), self.balance, run.rng)
        optimizer = IRprop(net.parameters, largest_step=0.05)
        # The steps jitter with each new batch, so the model is their running average.
        average = net.parameters.copy()
        best, least = average, np.inf
        batch: list[Examples] = []
        for epoch in run.count(self.epochs, "SCNN", "epoch"):
            if epoch % _REDRAW == 0:
                batch.clear()  # first, or two batches would be held at once
                batch += examples(kept[next(draws)], epoch / self.epochs)
                patches = _sample_patches(batch[0][0], layers[0], run.rng)
            error, gradient = squared_error(net, batch)
            weight_gradient, bias_gradient, _ = net.split(gradient, 0)
            if frozen:
                weight_gradient[:] = bias_gradient[:] = 0
            else:
                filters = net.split(net.parameters, 0)[0]
                weight_gradient += unsupervised_gradient(filters, patches, self.beta, self.mu)
            optimizer.step(gradient, error, comparable=epoch % _REDRAW > 0)
            average += (net.parameters - average) / min(1 + epoch / 10, 20)
            if checks:
                current, net.parameters = net.parameters, average
                if (error := squared_error(net, checks, False)[0]) < least:
                    best, least = average.copy(), error
                net.parameters = current
        net.parameters = best
        return Network(source, net.layers())

    def _first_layer(self, source: Input, wanted: Layer) -> Layer:
        first = layers_of(self.network_)[0]
        same_shape = (first.weights.shape, first.stride) == (wanted.weights.shape, wanted.stride)
        if not same_shape or self.network_.input.planes != source.planes:
            raise ValueError("keep_first_layer needs the color and first layer of the last fit")
        return first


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
    layers: list[Layer] = []
    extent = SCNN.input_size
    for filters, size, overlap in preset:
        check_whole("the number of filters", filters, 1, 1024)
        check_whole("a filter's size", size, 1, extent)
        check_whole("a filter's overlap", overlap, 0, size - 1)
        if (extent - size) % (size - overlap):
            raise ValueError(f"filters of size {size} with overlap {overlap} do not tile {extent}")
        weights = rng.uniform(-0.1, 0.1, (size, size, channels, filters))
        # Without biases the net is an odd function, which cannot answer both signs of an edge.
        bias = None if layers else rng.uniform(-1, 1, filters)
        layers.append(convolution(weights, "softsign", bias=bias, stride=size - overlap))
        channels, extent = filters, (extent - size) // (size - overlap) + 1
    weights = rng.uniform(-0.1, 0.1, (extent, extent, channels, outputs))
    return [*layers, convolution(weights, "softsign")]


def squared_error(
    net: Trainable, batch: Iterable[Examples], with_gradient: bool = True
) -> tuple[float, Floats]:
    """The mean squared error over all crops and outputs, and its gradient."""
    error, count, gradient = 0.0, 0, np.zeros_like(net.parameters)
    for inputs, wanted in batch:
        misses = net.forward(inputs) - wanted
        error, count = error + float(np.vdot(misses, misses)), count + misses.size
        if with_gradient:
            gradient += net.backward(misses)
    return error / count, gradient * np.float32(2 / count)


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


def _sample_patches(inputs: Floats, layer: Layer, rng: np.random.Generator) -> Floats:
    fields = sliding_window_view(inputs, (layer.size, layer.size), axis=(2, 3))
    fields = fields[:, :, :: layer.stride, :: layer.stride].transpose(0, 2, 3, 4, 5, 1)
    patches: Floats = fields[tuple(rng.integers(fields.shape[:3], size=(_PATCHES, 3)).T)]
    return patches.reshape(_PATCHES, -1)
