"""Classifiers that a recipe has trained, such as the shipped `lamps` and `signs`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NoReturn, Self

import numpy as np

from huelex.color import Layout
from huelex.nn import Floats, Network, softmax
from huelex.recognition.classifiers._classifier import Classifier
from huelex.recognition.classifiers._inputs import Crops, check_real


@dataclass(eq=False, repr=False, kw_only=True)
class Pretrained(Classifier):
    """A network that comes trained, and cannot be fitted again. `load` gives one.

    Its scores are log-probabilities, and its classes need not be sorted. A network that has also
    learned what is none of its classes gives such a crop probabilities that sum to nearly zero.

    Attributes
    ----------
    context : float
        `classify` and the detector cut this many times a box's width and height.
    min_height, min_probability : float
        The detector gives no state to a lower box, or if the best class is less likely.
    """

    context: float = 1.0
    min_height: float = 0.0
    min_probability: float = 0.0

    kind = "pretrained"

    @classmethod
    def from_network(cls, network: Network, classes: Sequence[str], **reading: Any) -> Self:
        """Wrap a network that gives a log-probability for each class."""
        model = cls(**reading)
        model.network_, model.classes_, model.lexicon_ = network, np.array(classes), None
        return model

    @property
    def input_size(self) -> int:  # type: ignore[override]
        """The longer side of `input_shape_`."""
        return max(self.input_shape_)

    def fit(self, *_: Any, **__: Any) -> NoReturn:
        raise ValueError("a pretrained classifier cannot be fitted again; train a CompactNet")

    def predict_proba(
        self, crops: Crops, *, layout: Layout = "rgb", threads: int | None = None
    ) -> Floats:
        """The probability of each class, (N, K), given that the crop shows one of them."""
        return softmax(self.class_scores(crops, layout=layout, threads=threads))

    def _context(self) -> float:
        check_real("context", self.context, 0.25, 4)
        return self.context

    def _confidences(self, scores: Floats) -> Floats:
        return np.exp(scores)

    def _recognized(self, confidences: Floats) -> list[bool]:
        none_of_them = 1 - confidences.sum(axis=1)
        return list(confidences.max(axis=1) > none_of_them)

    def _entries(self) -> dict[str, Any]:
        reading = np.array([self.context, self.min_height, self.min_probability], float)
        return {**super()._entries(), "reading": reading}
