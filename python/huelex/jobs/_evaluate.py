"""Measuring a model on labelled files, as `huelex evaluate` does."""

from collections.abc import Callable, Sequence
from typing import Any

from huelex._typing import StrPath
from huelex.datasets import read_crops, read_scenes
from huelex.io import check_outputs, find_pictures
from huelex.plots import check_figure, save_figure
from huelex.plots.recognition import plot_filters, plot_roc
from huelex.recognition import Classifier, Detector, Evaluation, cross_validate, evaluate, load
from huelex.recognition.classifiers import KINDS, classifier_file, create, shipped_classifiers
from huelex.recognition.detection import Precision, evaluate_detector


def evaluate_on_crops(
    folder: StrPath,
    report: Callable[[Evaluation], object],
    *,
    model: str = "compact",
    folds: int | None = None,
    ignore_groups: bool = False,
    roc: StrPath | None = None,
    filters: StrPath | None = None,
    threads: int | None = None,
    inputs: Sequence[StrPath] = (),
    overwrite: bool = False,
    progress: bool = False,
    **settings: Any,
) -> None:
    """Cross-validate a kind of classifier, or test a saved one, on a folder for each class.

    `report` gets the result before the figures `roc` and `filters` are made, which may take one
    more fit. `settings` are the parameters of a new classifier, and `inputs` other files that the
    run reads.
    """
    saved = model.lower() not in KINDS
    classifier = _saved(model, bool(folds or settings)) if saved else create(model, **settings)
    for figure in filter(None, (roc, filters)):
        check_figure(figure)
    check_outputs(
        [roc, filters], [classifier_file(model), *find_pictures(folder), *inputs], overwrite
    )
    size = classifier.input_shape_ if saved else classifier.input_size
    crops, labels, groups, _ = read_crops(folder, size, progress=progress)

    if saved:
        result = evaluate(classifier, crops, labels, threads=threads)
    else:
        kept = None if ignore_groups else groups
        result = cross_validate(
            classifier, crops, labels, kept, folds or 5, threads=threads, progress=progress
        )
    report(result)
    if roc:
        save_figure(plot_roc(result), roc, overwrite)
    if filters:
        if not saved:
            classifier.fit(crops, labels, threads=threads, progress=progress)
        save_figure(plot_filters(classifier), filters, overwrite)


def _saved(path: str, with_settings: bool) -> Classifier:
    if not classifier_file(path).exists():
        names = ", ".join([*KINDS, *shipped_classifiers()])
        raise FileNotFoundError(f"{path} is neither a file nor one of {names}")
    if with_settings:
        raise ValueError("a saved model takes neither --folds nor training options")
    return load(path)


def evaluate_on_scenes(
    sources: Sequence[StrPath],
    detector: StrPath,
    *,
    split: str = "val",
    min_iou: float = 0.5,
    min_height: float = 0.0,
    threads: int | None = None,
    progress: bool = False,
    **reading: Any,
) -> dict[str, Precision]:
    """The average precision of a detector on what `read_scenes` reads with `reading`."""
    return evaluate_detector(
        Detector.load(detector),
        read_scenes(*sources, split=split, **reading),
        min_iou=min_iou,
        min_height=min_height,
        threads=threads,
        progress=progress,
    )
