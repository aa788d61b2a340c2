"""CompactNet: a small VGG-style network (Simonyan and Zisserman, 2015) with a pooled head.

1. Each crop is brought to zero mean and unit contrast.
2. Four convolutions with batch normalisation and ReLU, and max pooling between them.
3. Global average pooling, a linear layer and log-softmax.
4. AdamW minimises the cross-entropy over one cycle of learning rates, on augmented crops.
"""

import copy
import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from huelex.color import Layout, as_threads
from huelex.nn import (
    Batch,
    FitContext,
    Floats,
    Graph,
    Network,
    Trainer,
    count_steps,
    quantize,
    softmax,
    train,
)
from huelex.recognition.classifiers._augmentation import augment, mirrored_share, shuffled_batches
from huelex.recognition.classifiers._classifier import Classifier
from huelex.recognition.classifiers._inputs import Crops, as_crops, check_whole, resized

WIDTHS = (16, 32, 48, 64)
BATCH = 64
_CALIBRATION_CROPS = 512


@dataclass(eq=False, repr=False, kw_only=True)
class CompactNet(Classifier):
    """Four convolutions on a 64 x 64 crop of normalised contrast. The most accurate model.

    Its scores are log-probabilities. See `Classifier` for the common parameters.

    Parameters
    ----------
    bits : 32 or 8
        The precision of inference. Training is always in float32.
    epochs : int, optional
        By default 60, or as many as make 600 steps.
    learning_rate, weight_decay : float
        Of AdamW; the rate is the peak of one cycle.
    augmentation : float
        The strength of random shifts, zooms and tints; 0 turns them off.
    widths : numbers of filters
        One for each convolution.
    balance : float
        From 0 to 1: how far the crops of rare classes are repeated to match the commonest.
    """

    bits: int = 32
    epochs: int | None = None
    learning_rate: float = 0.01
    weight_decay: float = 0.1
    augmentation: float = 1.5
    widths: Sequence[int] = WIDTHS
    balance: float = 0.5

    kind = "compact"
    input_size = 64

    def predict_proba(
        self, crops: Crops, *, layout: Layout = "rgb", threads: int | None = None
    ) -> Floats:
        """The probability of each class, (N, K)."""
        return np.exp(self.class_scores(crops, layout=layout, threads=threads))

    def _confidences(self, scores: Floats) -> Floats:
        return np.exp(scores)

    def _normalization(self) -> dict[str, bool]:
        return {"root": True, "contrast": True}

    def _train(
        self,
        graph: Graph,
        images: NDArray[np.uint8],
        targets: NDArray[np.intp],
        context: FitContext,
    ) -> Network:
        if self.bits not in (8, 32):
            raise ValueError(f"bits must be 32 or 8, not {self.bits!r}")
        classes = int(targets.max()) + 1
        add_compact_net(graph, classes, context.rng, self.widths)
        steps = count_steps(self.epochs, len(images) / BATCH, usual=60, fewest=600)
        picks = shuffled_batches(targets, BATCH, self.balance, context.rng)
        drawn = itertools.count()

        def next_batch() -> Batch:
            chosen = next(picks)
            wanted = targets[chosen, None] == np.arange(classes)
            mirrored = self.mirror * mirrored_share(next(drawn) / steps)
            crops = augment(images[chosen], context, self.augmentation, mirrored)
            return crops, lambda logits: (softmax(logits) - wanted) / BATCH

        trainer = Trainer(graph, context.threads)
        trainer.whiten(images, floor=0.3)
        trained = train(
            trainer,
            next_batch,
            steps,
            context,
            learning_rate=self.learning_rate,
            weight_decay=self.weight_decay,
            title="CompactNet",
        )
        trained.outputs = [trained.node("log_softmax", trained.last)]
        network = Network(trained)
        return _in_int8(network, images, context.threads) if self.bits == 8 else network

    def quantize(self, crops: Crops, *, layout: Layout = "rgb", threads: int | None = None) -> Self:
        """A copy that runs in int8, calibrated on `crops`; the training crops will do."""
        network, limit = self.network_, as_threads(threads)
        images = resized(as_crops(crops, layout), self.input_size, limit)
        if not len(images):
            raise ValueError("quantize needs some crops, to measure the range of each layer")
        model = copy.copy(self).set_params(bits=8)
        model.network_ = _in_int8(network, images, limit)
        return model


def _in_int8(network: Network, images: NDArray[np.uint8], threads: int) -> Network:
    return quantize(network, images[:: len(images) // _CALIBRATION_CROPS + 1], threads=threads)


def add_compact_backbone(
    graph: Graph, rng: np.random.Generator, widths: Sequence[int] = WIDTHS
) -> None:
    """Append CompactNet's convolutions to a chain, with random weights."""
    if np.ndim(widths) != 1 or not len(widths):
        raise ValueError(f"widths must be a number of filters for each layer, not {widths!r}")
    channels = Network(graph).output_ports[0].channels
    for i, width in enumerate(widths):
        check_whole("each width", width, 1, 512)
        size, stride = (4, 2) if i == 0 else (3, 1)
        weights = rng.normal(0, (size * size * channels) ** -0.5, (size, size, channels, width))
        pool = i < len(widths) - 1
        graph.convolution(
            graph.last, weights, stride=stride, padding=1, pool=pool, activation="relu"
        )
        channels = width


def add_compact_net(
    graph: Graph, outputs: int, rng: np.random.Generator, widths: Sequence[int] = WIDTHS
) -> None:
    """Append CompactNet up to its logits, with random weights."""
    add_compact_backbone(graph, rng, widths)
    pooled = graph.node("global_average_pool", graph.last)
    graph.convolution(pooled, rng.normal(0, 0.5 * widths[-1] ** -0.5, (1, 1, widths[-1], outputs)))
