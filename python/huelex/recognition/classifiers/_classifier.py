"""What the classifiers share: scikit-learn's conventions, input checks and saving."""

import json
from dataclasses import KW_ONLY, dataclass, fields
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, NoReturn, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from huelex._typing import StrPath
from huelex.color import ImageLike, Layout, as_threads, choice
from huelex.naming import Lexicon, load
from huelex.nn import FitContext, Floats, Graph, Network, write_archive
from huelex.recognition.classifiers._inputs import (
    Crops,
    as_column,
    as_crops,
    check_real,
    check_whole,
    cut_boxes,
    resized,
)

COLORS = ("grey", "rgb", "hsv", "lab", "names")

# Of every model's numeric settings. Whole limits mean a whole number.
_RANGES: dict[str, tuple[float, float]] = {
    "random_state": (0, 2**64 - 1),
    "epochs": (1, 10**6),
    "iterations": (0, 10**5),
    "features": (1, 512),
    "views": (1, 16),
    "augmentation": (0.0, 5.0),
    "learning_rate": (1e-6, 1.0),
    "sparsity": (1e-6, 100.0),
    **dict.fromkeys(("weight_decay", "balance"), (0.0, 1.0)),
    **dict.fromkeys(("beta", "mu", "theta1", "theta2"), (0.0, 100.0)),
    **dict.fromkeys(("gamma1", "gamma2"), (0.0, 0.999)),
    **dict.fromkeys(("sigma1", "sigma2"), (0.1, 16.0)),
}


class NotFittedError(ValueError, AttributeError):
    """A classifier was used before `fit`."""


class Prediction(NamedTuple):
    """What `Classifier.classify` makes of a picture or a box.

    Attributes
    ----------
    label : str, int or None
        The best class. None if the box holds no pixel, or the model knows that it is none of them.
    confidence : float or None
        The best class's score: a probability, but from 0 to 1 for VH and from -1 to 1 for SCNN.
    runner_up : str, int or None
    scores : dict
        The same for every class.
    """

    label: Any
    confidence: float | None
    runner_up: Any
    scores: dict[Any, float]


class _Unfitted:
    """Stands for an attribute until `fit` sets it on the instance."""

    def __get__(self, model: object, kind: type) -> NoReturn:
        raise NotFittedError(f"this {kind.__name__} is not fitted; call fit")


@dataclass(eq=False, repr=False)
class Classifier:
    """A classifier of crops. After `fit` it is safe to share between threads.

    Parameters
    ----------
    color : "grey", "rgb", "hsv", "lab" or "names"
    lexicon : Lexicon, name or path, optional
        The terms for ``color="names"``, saved with the model; by default those of `huelex.load()`.
    mirror : bool
        Also learn from mirror images. Classes that mirror each other are still told apart,
        but are learned better without.
    random_state : int or None
        The same seed and crops give the same model.

    Attributes
    ----------
    classes_ : array of shape (K,)
        The labels. `fit` sorts them.
    network_ : huelex.nn.Network
        What was learned.
    lexicon_ : Lexicon or None
        The lexicon that it uses.
    """

    color: str = "rgb"
    _: KW_ONLY
    lexicon: Lexicon | StrPath | None = None
    mirror: bool = True
    random_state: int | None = 0

    kind: ClassVar[str]
    input_size: ClassVar[int]
    planes: ClassVar[dict[str, tuple[str, ...]]] = {
        "grey": ("intensity",),
        "rgb": ("red", "green", "blue"),
        "hsv": ("hue", "saturation", "value"),
        "lab": ("lightness", "chroma", "lab_hue"),
        "names": ("intensity", "terms"),
    }

    if TYPE_CHECKING:

        def __post_init__(self) -> None:
            self.classes_: NDArray[Any]
            self.network_: Network
            self.lexicon_: Lexicon | None

    else:
        classes_ = network_ = lexicon_ = _Unfitted()

    def fit(
        self,
        crops: Crops,
        labels: ArrayLike,
        *,
        layout: Layout = "rgb",
        threads: int | None = None,
        progress: bool = True,
    ) -> Self:
        """Learn from crops and their labels.

        Parameters
        ----------
        crops : array (N, H, W, 3), grey array (N, H, W), or a list of pictures of any sizes
        labels : N strings or whole numbers, of at least two classes
        progress : bool
            Show a bar on stderr once training has taken a second.
        """
        for name, value in self.get_params().items():
            if name in _RANGES and not (value is None and name in ("epochs", "random_state")):
                low, high = _RANGES[name]
                (check_whole if isinstance(high, int) else check_real)(name, value, low, high)
        color = "grey" if str(self.color).lower() == "gray" else self.color
        planes = list(self.planes.values())[choice("color", color, list(self.planes))]
        lexicon = None
        if "terms" in planes:
            lexicon = load() if self.lexicon is None else load(self.lexicon)
        context = FitContext(
            np.random.default_rng(self.random_state), as_threads(threads), progress
        )
        images = resized(as_crops(crops, layout), self.input_size, context.threads)
        classes, targets = np.unique(as_column(labels, len(images), "labels"), return_inverse=True)
        if len(classes) < 2:
            raise ValueError(f"training needs at least two classes, but got {classes.tolist()}")

        graph = Graph()
        graph.image(self.input_size, planes, lexicon=lexicon, **self._normalization())
        # Imported here because it loads SciPy, which scoring does not need.
        from huelex._blas import serial_blas

        with serial_blas():  # BLAS's waiting threads would take the cores from the kernels
            self.network_ = self._train(graph, images, targets, context)
        self.classes_, self.lexicon_ = classes, lexicon
        return self

    @property
    def input_shape_(self) -> tuple[int, int]:
        """The height and the width to which crops are stretched."""
        port = self.network_.input_ports[0]
        return port.height, port.width

    def class_scores(
        self, crops: Crops, *, layout: Layout = "rgb", threads: int | None = None
    ) -> Floats:
        """A score for each crop and class, (N, K) even for two classes. Higher is likelier."""
        network, limit = self.network_.native, as_threads(threads)
        # For one small crop, `as_crops` would take a quarter of the time.
        if layout == "rgb" and type(crops) is np.ndarray:
            scores = network.score_packed(crops, limit)
            if scores is not None:
                return scores
        return network.score(as_crops(crops, layout), limit)

    def decision_function(
        self, crops: Crops, *, layout: Layout = "rgb", threads: int | None = None
    ) -> Floats:
        """Scores (N, K) in the order of `classes_`; for two, (N,) and positive for the second."""
        scores = self.class_scores(crops, layout=layout, threads=threads)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def predict(
        self, crops: Crops, *, layout: Layout = "rgb", threads: int | None = None
    ) -> NDArray[Any]:
        """The label of each crop."""
        best = self.class_scores(crops, layout=layout, threads=threads).argmax(axis=1)
        labels: NDArray[Any] = self.classes_[best]
        return labels

    def classify(
        self,
        image: ImageLike,
        boxes: ArrayLike | None = None,
        *,
        layout: Layout = "rgb",
        threads: int | None = None,
    ) -> list[Prediction]:
        """A `Prediction` for each box in one picture, or without boxes for the whole of it.

        Parameters
        ----------
        boxes : (N, 4), optional
            x0, y0, x1, y1 in pixels. A shipped classifier adds the margin that it was trained with.
        """
        crops = as_crops([image], layout)
        if boxes is None:
            return self.classify_crops(crops, threads=threads)
        shape, limit = self.input_shape_, as_threads(threads)
        parts, inside = cut_boxes(crops[0], boxes, self._context(), shape, limit)
        found = iter(self.classify_crops(parts, threads=threads))
        return [next(found) if seen else Prediction(None, None, None, {}) for seen in inside]

    def classify_crops(
        self, crops: Crops, *, layout: Layout = "rgb", threads: int | None = None
    ) -> list[Prediction]:
        """A `Prediction` for the whole of each crop."""
        scores = self.class_scores(crops, layout=layout, threads=threads)
        classes, confidences = self.classes_.tolist(), self._confidences(scores)
        ranks = np.argsort(-scores, axis=1, kind="stable")[:, :2].tolist()
        predictions = []
        for row, (best, second), known in zip(
            confidences.tolist(), ranks, self._recognized(confidences), strict=True
        ):
            label, runner_up = (classes[best], classes[second]) if known else (None, None)
            by_class = dict(zip(classes, row, strict=True))
            predictions.append(Prediction(label, row[best], runner_up, by_class))
        return predictions

    def score(
        self, crops: Crops, labels: ArrayLike, *, layout: Layout = "rgb", threads: int | None = None
    ) -> float:
        """The share of crops that `predict` gets right."""
        predicted = self.predict(crops, layout=layout, threads=threads)
        return float(np.mean(predicted == as_column(labels, len(predicted), "labels")))

    def save(self, path: StrPath, overwrite: bool = False) -> None:
        """Write the model to one file, which `load` and the C++ core read."""
        write_archive(path, self._entries(), overwrite)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's arguments."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self, **parameters: Any) -> Self:
        """Change settings for the next `fit`."""
        if unknown := sorted(parameters.keys() - self.get_params().keys()):
            raise ValueError(
                f"{type(self).__name__} has no setting {unknown[0]}; "
                f"it has {', '.join(self.get_params())}"
            )
        vars(self).update(parameters)
        return self

    def __repr__(self) -> str:
        changed = (
            f"{field.name}={getattr(self, field.name)!r}"
            for field in fields(self)
            if repr(getattr(self, field.name)) != repr(field.default)
        )
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_tags__(self) -> Any:
        # Only scikit-learn calls this.
        from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags

        return Tags(
            estimator_type="classifier",
            target_tags=TargetTags(required=True),
            classifier_tags=ClassifierTags(),
            input_tags=InputTags(two_d_array=False, three_d_array=True),
        )

    def _entries(self) -> dict[str, Any]:
        """What the model file holds."""
        description = {
            "kind": self.kind,
            "parameters": {**self.get_params(), "lexicon": None},
            "classes": self.classes_.tolist(),
        }
        return {
            "network": self.network_,
            "labels": [str(label) for label in self.classes_],
            "classifier": [json.dumps(description, default=lambda number: number.tolist())],
        }

    def _context(self) -> float:
        """How many times a box's width and height the network is meant to see."""
        return 1.0

    def _confidences(self, scores: Floats) -> Floats:
        """Class scores as a user would read them."""
        return scores

    def _recognized(self, confidences: Floats) -> list[bool]:
        """Whether each crop shows one of the classes."""
        return [True] * len(confidences)

    def _normalization(self) -> dict[str, Any]:
        """The options of the network's image input."""
        return {}

    def _train(
        self,
        graph: Graph,
        images: NDArray[np.uint8],
        targets: NDArray[np.intp],
        context: FitContext,
    ) -> Network:
        """Add the nodes to `graph`, which holds the input, and train them."""
        raise NotImplementedError
