"""Measuring a classifier on crops that it has not seen: stratified group k-fold cross-validation.

Groups go, largest first, each to the fold that has the smallest share of its classes. Each fold is
then scored by a model fitted to the others, and each class is measured against the rest.
"""

from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from huelex.color import Layout, as_threads
from huelex.nn import FitContext, Floats
from huelex.recognition.classifiers._classifier import Classifier
from huelex.recognition.classifiers._inputs import Crops, as_column, as_crops, check_whole, resized
from huelex.recognition.classifiers._roc import Roc, mean_roc, roc_curve


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """The scores of held-out crops, and what follows from them. Printing it gives a table.

    Attributes
    ----------
    classes : array (K,)
    labels : array (N,)
    scores : array (N, K)
        Each from a model that saw nothing of the crop's fold.
    folds : array (N,)
    """

    classes: NDArray[Any]
    labels: NDArray[Any]
    scores: Floats
    folds: NDArray[Any]

    @cached_property
    def roc(self) -> dict[Any, Roc]:
        """Each class against the rest: the mean curve of the folds that hold both."""
        curves = {}
        members = [self.folds == fold for fold in np.unique(self.folds)]
        for label, scores in zip(self.classes.tolist(), self.scores.T, strict=True):
            positive = self.labels == label
            mixed = [m for m in members if positive[m].any() and not positive[m].all()]
            if mixed:
                curves[label] = mean_roc([roc_curve(scores[m], positive[m]) for m in mixed])
        return curves

    @property
    def equal_error_rates(self) -> dict[Any, float]:
        """For each class, from its mean curve; from 0 to 1."""
        return {label: curve.equal_error_rate for label, curve in self.roc.items()}

    @property
    def predictions(self) -> NDArray[Any]:
        labels: NDArray[Any] = self.classes[self.scores.argmax(axis=1)]
        return labels

    @property
    def accuracy(self) -> float:
        return float(np.mean(self.predictions == self.labels))

    def subset(self, chosen: ArrayLike) -> "Evaluation":
        """The same for some of the crops, given by a mask or by indices."""
        index = np.asarray(chosen)
        return Evaluation(self.classes, self.labels[index], self.scores[index], self.folds[index])

    def summary(self) -> dict[str, Any]:
        """The accuracy and each class's figures as plain values; None where there are no crops."""
        rates, predictions, rows = self.equal_error_rates, self.predictions, []
        for label in self.classes.tolist():
            found = predictions[self.labels == label] == label
            rows.append(
                {
                    "class": label,
                    "crops": len(found),
                    "recall": float(found.mean()) if len(found) else None,
                    "equal_error_rate": rates.get(label),
                }
            )
        return {"accuracy": self.accuracy, "classes": rows}

    def __repr__(self) -> str:
        width = max(len("class"), *(len(str(label)) for label in self.classes))
        lines = [f"{'class':<{width}}  crops  recall  equal error rate"]
        for row in self.summary()["classes"]:
            label, crops, *shares = row.values()
            recall, rate = ("-" if share is None else f"{share:.1%}" for share in shares)
            lines.append(f"{label!s:<{width}}  {crops:5}  {recall:>6}  {rate:>16}")
        return "\n".join([*lines, f"accuracy {self.accuracy:.1%}"])


def evaluate(
    model: Classifier,
    crops: Crops,
    labels: ArrayLike,
    *,
    layout: Layout = "rgb",
    threads: int | None = None,
) -> Evaluation:
    """Score a fitted model on labelled crops, which should not be its training crops."""
    scores = model.class_scores(crops, layout=layout, threads=threads)
    if not len(scores):
        raise ValueError("there are no crops to evaluate")
    column = as_column(labels, len(scores), "labels")
    # A folder named "3" holds the class 3.
    known = {
        key: i for i, label in enumerate(model.classes_.tolist()) for key in (str(label), label)
    }
    if unknown := sorted(set(column.tolist()) - known.keys()):
        raise ValueError(
            f"the model knows no class {unknown[0]!r}; its classes are {model.classes_.tolist()}"
        )
    column = model.classes_[[known[label] for label in column.tolist()]]
    return Evaluation(model.classes_, column, scores, np.zeros(len(scores), int))


def cross_validate(
    model: Classifier,
    crops: Crops,
    labels: ArrayLike,
    groups: ArrayLike | None = None,
    folds: int | ArrayLike = 5,
    *,
    layout: Layout = "rgb",
    threads: int | None = None,
    progress: bool = True,
) -> Evaluation:
    """Score each fold with a fresh copy of `model` that is fitted to the other folds.

    Parameters
    ----------
    groups : N strings or whole numbers, optional
        Crops of one group, such as one object or one drive, stay in one fold.
    folds : a count, or a fold id for each crop
        Given a count, the folds are stratified, and the same on every call.

    Raises
    ------
    ValueError
        If a class is too small for the folds, or the given folds split a group.
    """
    images = resized(as_crops(crops, layout), model.input_size, as_threads(threads))
    column = as_column(labels, len(images), "labels")
    group_ids = np.arange(len(images))
    if groups is not None:
        group_ids = np.unique(as_column(groups, len(images), "groups"), return_inverse=True)[1]
    if np.ndim(folds) == 0:
        check_whole("folds", folds, 2, 10**6)
        assert isinstance(folds, Integral)
        fold_ids = stratified_folds(column, group_ids, int(folds))
    else:
        fold_ids = as_column(folds, len(images), "folds")
    _check_folds(column, group_ids, fold_ids)

    classes, names = np.unique(column), np.unique(fold_ids)
    scores = np.empty((len(images), len(classes)), np.float32)
    for i in FitContext(np.random.default_rng(0), progress=progress).count(
        len(names), "folds", "fold"
    ):
        test = fold_ids == names[i]
        fresh = type(model)(**model.get_params())
        fresh.fit(images[~test], column[~test], threads=threads, progress=progress)
        scores[test] = fresh.class_scores(images[test], threads=threads)
    return Evaluation(classes, column, scores, fold_ids)


def stratified_folds(labels: NDArray[Any], groups: NDArray[np.intp], count: int) -> NDArray[Any]:
    """A fold for each crop. Groups, numbered from 0, each go to the fold that lacks them most."""
    classes, targets = np.unique(labels, return_inverse=True)
    sizes = np.bincount(targets)
    pairs, crops = np.unique(groups * len(classes) + targets, return_counts=True)
    pair_groups, pair_classes = np.divmod(pairs, max(len(classes), 1))
    for label, size, parts in zip(classes.tolist(), sizes, np.bincount(pair_classes), strict=True):
        if parts < count:
            has = f"{size} crop(s)" + (f" in {parts} group(s)" if parts < size else "")
            raise ValueError(
                f"class {label!r} has {has}, too few for {count} folds; add some or use fewer folds"
            )

    shares = crops / sizes[pair_classes]
    weights = np.bincount(pair_groups, shares * shares)
    starts = np.searchsorted(pair_groups, np.arange(len(weights) + 1))
    shuffled = np.random.default_rng(0).permutation(len(weights))
    filled = np.zeros((count, len(classes)))
    fold_of = np.empty(len(weights), np.intp)
    for group in shuffled[np.argsort(-weights[shuffled], kind="stable")]:
        own = slice(starts[group], starts[group + 1])
        crowding = filled[:, pair_classes[own]] @ shares[own]
        fold_of[group] = fold = np.lexsort((filled.sum(axis=1), crowding))[0]
        filled[fold, pair_classes[own]] += shares[own]
    return fold_of[groups]


def _check_folds(labels: NDArray[Any], groups: NDArray[np.intp], folds: NDArray[Any]) -> None:
    if len(np.unique(labels)) < 2:
        raise ValueError("cross-validation needs crops of at least two classes")
    first_of_group = np.unique(groups, return_index=True)[1][groups]
    if len(split := np.flatnonzero(folds != folds[first_of_group])):
        raise ValueError(
            f"the folds split a group: crops {first_of_group[split[0]]} and {split[0]} share a "
            "group but not a fold"
        )
    for label in np.unique(labels).tolist():
        if len(np.unique(folds[labels == label])) < 2:
            raise ValueError(
                f"class {label!r} is all in one fold, which leaves none of it to learn from"
            )
