"""The visual hierarchy (VH), after Wersing and Körner (2003).

1. S1: four Gabor filters, with winner-take-most among the orientations. C1: Gaussian pooling.
2. S2: combination features learned by sparse coding, with winner-take-most. C2: pooling again.
3. Coarse colour maps are appended, as in Gepperth, Mersch, Fritsch and Goerick (2007).
4. View-tuned units read the result, and a class's most active unit gives its score.
"""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from huelex.nn import FitContext, Floats, Graph, Network, count_steps
from huelex.recognition.classifiers._augmentation import augment
from huelex.recognition.classifiers._classifier import Classifier
from huelex.recognition.classifiers._sparse_coding import learn_features, sample_patches
from huelex.recognition.classifiers._view_units import BATCH, fit_view_units

_C2_SIDE = 8
_PATCHES, _PATCH_SOURCES = 1500, 1000
_MIN_EXAMPLES = 2000  # a small data set gets more than one augmented copy
_CHUNK = 256


@dataclass(eq=False, repr=False, kw_only=True)
class VisualHierarchy(Classifier):
    """Edges and their combinations from the intensity of a 64 x 64 crop; colour joins at the end.

    See `Classifier` for the common parameters. Besides the usual five, `color` may be "hs" (hue
    and saturation maps) or "lch" (chroma and hue maps).

    Parameters
    ----------
    gamma1, theta1, sigma1, gamma2, theta2, sigma2 : float
        Of the two stages: the strength of competition, the threshold and the pooling width.
    features : int
        The number of combination features in S2.
    sparsity, iterations
        Of the sparse coding that learns them.
    views : int
        View-tuned units for each class. The most active one gives the score, from 0 to 1.
    epochs : int, optional
        Passes over the crops and their copies. By default 8, or as many as make 400 steps.
    learning_rate, weight_decay : float
        Of AdamW; the rate is the peak of one cycle.
    augmentation : float
        The strength of the random shifts, zooms and tints in the copies that join the crops.
    normalize : bool
        Bring each crop to the same exposure first.
    """

    gamma1: float = 0.9
    theta1: float = 0.02
    sigma1: float = 2.5
    gamma2: float = 0.8
    theta2: float = 0.5
    sigma2: float = 1.25
    features: int = 50
    sparsity: float = 0.1
    iterations: int = 30
    views: int = 4
    epochs: int | None = None
    learning_rate: float = 0.006
    weight_decay: float = 0.3
    augmentation: float = 1.0
    normalize: bool = True

    kind = "vh"
    input_size = 64
    # The first plane gives the shape features, and the rest are the coarse colour maps.
    planes: ClassVar[dict[str, tuple[str, ...]]] = {
        "grey": ("intensity",),
        "rgb": ("intensity", "red", "green", "blue"),
        "hsv": ("value", "saturation", "value"),
        "lab": ("lightness", "a", "b"),
        "names": ("intensity", "terms"),
        "hs": ("value", "hue_x", "hue_y", "saturation"),
        "lch": ("lightness", "chroma", "lab_hue_x", "lab_hue_y"),
    }

    def _normalization(self) -> dict[str, bool]:
        return {"exposure": bool(self.normalize)}

    def _train(
        self,
        graph: Graph,
        images: NDArray[np.uint8],
        targets: NDArray[np.intp],
        context: FitContext,
    ) -> Network:
        self._add_features(graph, images, context)
        network = Network(graph)
        # Augmenting smooths a crop's noise, which the thresholds notice, so half stay as they are.
        copies = 2 * math.ceil(_MIN_EXAMPLES / 2 / len(images))
        mirrored = 0.5 * self.mirror  # a quarter of all examples: too few to outvote the rest
        c2 = np.empty((copies, len(images), network.outputs), np.float32)
        for copy in context.count(copies, "C2 maps", "copy"):
            for start in range(0, len(images), _CHUNK):
                crops = images[start : start + _CHUNK]
                crops = augment(crops, context, self.augmentation, mirrored) if copy % 2 else crops
                c2[copy, start : start + _CHUNK] = network.score(crops, threads=context.threads)
        weights, bias = fit_view_units(
            c2.reshape(copies * len(images), _C2_SIDE**2, -1),
            np.tile(targets, copies),
            self.features,
            self.views,
            count_steps(self.epochs, copies * len(images) / BATCH, usual=8, fewest=400),
            context,
            learning_rate=self.learning_rate,
            weight_decay=self.weight_decay,
        )
        weights = weights.reshape(_C2_SIDE, _C2_SIDE, -1, len(bias))
        units = graph.convolution(graph.last, weights, bias, name="views", activation="sigmoid")
        if self.views > 1:
            graph.node("maxout", units, size=self.views)
        return Network(graph)

    def _add_features(self, graph: Graph, images: NDArray[np.uint8], context: FitContext) -> None:
        """S1 to C2, and the colour maps."""
        image = graph.last
        s1 = graph.convolution(
            image,
            gabor_filters(),
            name="s1",
            input_channels=1,
            padding=2,
            replicate=True,
            activation="winner_take_most",
            gamma=self.gamma1,
            theta=self.theta1,
        )
        c1 = _add_pooling(graph, s1, "c1", self.sigma1, 4)
        network = Network(graph)
        some = images[context.rng.permutation(len(images))[:_PATCH_SOURCES]]
        maps = network.run(some, threads=context.threads)[c1]
        patches = sample_patches(maps, _PATCHES, context.rng)
        s2 = graph.convolution(
            c1,
            learn_features(patches, self.features, self.sparsity, self.iterations, context),
            name="s2",
            padding=(1, 1, 2, 2),
            activation="winner_take_most",
            gamma=self.gamma2,
            theta=self.theta2,
        )
        c2 = _add_pooling(graph, s2, "c2", self.sigma2, 2)
        if network.input_ports[0].channels > 1:
            graph.node("append_means", c2, image, first_channel=1)


def gabor_filters() -> Floats:
    """Four odd filters (5, 5, 1, 4), scaled so that a vertical step of height h responds with h."""
    v, u = np.mgrid[-2:3, -2:3][..., None]
    angles = np.arange(4) * np.pi / 4
    wave = np.sin(2 * np.pi * (u * np.cos(angles) + v * np.sin(angles)) / 5)
    filters = np.exp(-(u * u + v * v) / (2 * 1.2**2)) * wave
    filters /= np.linalg.norm(filters, axis=(0, 1))
    filters /= filters[..., 0].clip(0).sum()
    return np.asarray(filters[:, :, None], np.float32)


def _add_pooling(graph: Graph, x: str, name: str, sigma: float, stride: int) -> str:
    """The kernel reaches at least 2.4 sigma either way, and covers its block."""
    size = max(stride, 2 * int(np.ceil(2.4 * sigma - 1e-9)))
    return graph.node(
        "gaussian_pool", x, name=name, size=size, stride=stride, sigma=sigma, activation="tanh"
    )
