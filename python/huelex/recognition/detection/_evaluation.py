"""Scoring a detector on labelled frames."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from huelex.nn import FitContext
from huelex.recognition.detection._detector import CANDIDATES, Detector, search_options
from huelex.recognition.detection._precision import Precision, average_precision
from huelex.recognition.detection._results import from_columns
from huelex.recognition.detection._scenes import Scene, labels_in


def evaluate_detector(
    detector: Detector,
    scenes: Sequence[Scene],
    *,
    min_iou: float = 0.5,
    min_height: float = 0.0,
    candidates: int = CANDIDATES,
    threads: int | None = None,
    progress: bool = False,
) -> dict[str, Precision]:
    """The `average_precision` of each of the detector's labels that has boxes in `scenes`.

    Labels match in any letter case. Give frames that the detector was not trained on.
    """
    names = matching_labels(detector, scenes)
    if not names:
        raise ValueError(
            f"the detector finds {', '.join(detector.labels)}, but the boxes are of "
            f"{', '.join(labels_in(scenes)) or 'nothing'}; say which belong together with "
            "--class NAME=LABEL (in Python, classes=)"
        )
    # Colours and states play no part, and would take longer than the search.
    options = search_options(0, None, None, None, candidates, describe_threshold=1)
    context = FitContext(np.random.default_rng(0), progress=progress)
    found, spelled = [], [names.get(label, label) for label in detector.labels]
    for i in context.count(len(scenes), "Detect", "frame"):
        columns = detector._find(scenes[i].pixels(), options, threads)
        found.append(from_columns(columns, spelled, detector.lexicon))
    return {
        label: replace(
            average_precision(scenes, found, names[label], min_iou=min_iou, min_height=min_height),
            threshold=detector.threshold,
        )
        for label in names
    }


def matching_labels(detector: Detector, scenes: Sequence[Scene]) -> dict[str, str]:
    """The detector's labels that have boxes in `scenes`, each with its spelling there."""
    boxed = labels_in(scenes)
    # Two classes may differ only in letter case, and must then match as they are spelled.
    others = {label.casefold(): label for label in boxed if label not in detector.labels}
    names = {x: x if x in boxed else others.pop(x.casefold(), x) for x in detector.labels}
    return {label: name for label, name in names.items() if name in boxed}
