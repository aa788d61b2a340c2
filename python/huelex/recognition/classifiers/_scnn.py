"""The sparse convolutional neural network (SCNN), after Gepperth (2006).

1. Unpadded, strided convolutions with softsign reduce a 25 x 25 crop to one value for each class.
2. Full-batch iRprop+ minimises their squared error. The first layer also follows Oja's nonlinear
   PCA rule and a pull towards orthonormal filters.
3. The model is the running (Polyak) average of the weights.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from huelex.color import choice
from huelex.nn import FitContext, Floats, Graph, IRprop, Network, Node, Trainer
from huelex.recognition.classifiers._augmentation import augment, mirrored_share, shuffled_batches
from huelex.recognition.classifiers._classifier import Classifier
from huelex.recognition.classifiers._inputs import check_whole

# The hidden layers, each as (filters, size, overlap).
PRESETS = {"49-16": ((49, 5, 1), (16, 2, 0)), "49": ((49, 5, 1),), "16": ((16, 5, 1),)}
TARGET = 0.9
Examples: TypeAlias = tuple[Floats, Floats]  # encoded crops, and the outputs wanted for them
_CHUNK = 128  # crops in one pass, so that their activations stay in cache
_EPOCHS = 160
_MIN_BATCH = 256  # a smaller data set is repeated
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
    epochs : int, optional
        Full-batch steps of iRprop+, by default 160. The batch is drawn and augmented anew every
        eighth epoch.
    beta, mu : float
        The weights of the first layer's unsupervised terms: nonlinear PCA, and orthonormality.
    augmentation : float
        The strength of random shifts, zooms and tints; 0 turns them off.
    balance : float
        From 0 to 1: how far the crops of rare classes are repeated to match the commonest.
    """

    preset: str | tuple[tuple[int, int, int], ...] = "49-16"
    epochs: int | None = None
    beta: float = 0.001
    mu: float = 0.001
    augmentation: float = 1.0
    balance: float = 0.5

    kind = "scnn"
    input_size = 25

    def _train(
        self,
        graph: Graph,
        images: NDArray[np.uint8],
        targets: NDArray[np.intp],
        context: FitContext,
    ) -> Network:
        classes = int(targets.max()) + 1
        add_scnn(graph, self.preset, classes, context.rng)
        trainer = Trainer(graph, context.threads)
        trainer.whiten(images, floor=0.04, spread=1.5)

        def examples(chosen: NDArray[np.intp], progress: float) -> Iterator[Examples]:
            mirrored = self.mirror * mirrored_share(progress)
            for start in range(0, len(chosen), _CHUNK):
                part = chosen[start : start + _CHUNK]
                crops = augment(images[part], context, self.augmentation, mirrored)
                wanted = np.where(targets[part, None] == np.arange(classes), TARGET, -TARGET)
                yield trainer.encode(crops), wanted.astype(np.float32)

        epochs = self.epochs or _EPOCHS
        draws = shuffled_batches(targets, max(len(targets), _MIN_BATCH), self.balance, context.rng)
        optimizer = IRprop(trainer.parameters, largest_step=0.05)
        # The steps jitter with each new batch, so the model is their running average.
        average = trainer.parameters.copy()
        batch: list[Examples] = []
        for epoch in context.count(epochs, "SCNN", "epoch"):
            if epoch % _REDRAW == 0:
                batch.clear()  # first, or two batches would be held at once
                batch += examples(next(draws), epoch / epochs)
                patches = _sample_patches(batch[0][0], graph.nodes[0], context.rng)
            error, gradient = squared_error(trainer, batch)
            filters, filter_gradient = (
                trainer.split(trainer.parameters, 0)[0],
                trainer.split(gradient, 0)[0],
            )
            filter_gradient += unsupervised_gradient(filters, patches, self.beta, self.mu)
            optimizer.step(gradient, error, comparable=epoch % _REDRAW > 0)
            average += (trainer.parameters - average) / min(1 + epoch / 10, 20)
        trainer.parameters = average
        return Network(trainer.graph())


def add_scnn(
    graph: Graph,
    preset: str | tuple[tuple[int, int, int], ...],
    outputs: int,
    rng: np.random.Generator,
    activation: str = "softsign",
) -> None:
    """Append an SCNN to a chain, with small random weights."""
    if isinstance(preset, str | int):
        preset = list(PRESETS.values())[choice("preset", str(preset), list(PRESETS))]
    if np.ndim(preset) != 2 or np.shape(preset)[1] != 3:
        raise ValueError(f"a preset's layers are each (filters, size, overlap), not {preset!r}")
    _, extent, _, channels = Network(graph).output_ports[0]
    for i, (filters, size, overlap) in enumerate(preset):
        check_whole("the number of filters", filters, 1, 1024)
        check_whole("a filter's size", size, 1, extent)
        check_whole("a filter's overlap", overlap, 0, size - 1)
        if (extent - size) % (size - overlap):
            raise ValueError(f"filters of size {size} with overlap {overlap} do not tile {extent}")
        weights = rng.uniform(-0.1, 0.1, (size, size, channels, filters))
        # Without biases the net is an odd function, which cannot answer both signs of an edge.
        bias = None if i else rng.uniform(-1, 1, filters)
        graph.convolution(graph.last, weights, bias, stride=size - overlap, activation=activation)
        channels, extent = filters, (extent - size) // (size - overlap) + 1
    weights = rng.uniform(-0.1, 0.1, (extent, extent, channels, outputs))
    graph.convolution(graph.last, weights, activation=activation)


def squared_error(trainer: Trainer, batch: Iterable[Examples]) -> tuple[float, Floats]:
    """The mean squared error over all crops and outputs, and its gradient."""
    error, count, gradient = 0.0, 0, np.zeros_like(trainer.parameters)
    for inputs, wanted in batch:
        residuals = trainer.forward(inputs) - wanted
        error, count = error + float(np.vdot(residuals, residuals)), count + residuals.size
        gradient += trainer.backward(residuals)
    return error / count, gradient * np.float32(2 / count)


def unsupervised_gradient(filters: Floats, patches: Floats, beta: float, mu: float) -> Floats:
    """Oja's nonlinear subspace rule and the pull towards orthonormality. Filters are columns."""
    responses = patches @ filters
    responses /= 1 + np.abs(responses)
    oja = (patches.T @ responses - filters @ (responses.T @ responses)) / len(patches)
    gradient: Floats = mu * (filters @ (filters.T @ filters) - filters) - beta * oja
    return gradient


def _sample_patches(inputs: Floats, first: Node, rng: np.random.Generator) -> Floats:
    fields = sliding_window_view(inputs, first["weights"].shape[:2], axis=(2, 3))
    fields = fields[:, :, :: first["stride"], :: first["stride"]].transpose(0, 2, 3, 4, 5, 1)
    patches: Floats = fields[tuple(rng.integers(fields.shape[:3], size=(_PATCHES, 3)).T)]
    return patches.reshape(_PATCHES, -1)
