"""The class of picture files, or of boxes in them, as a table."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from huelex._typing import StrPath
from huelex.color import Box, Frame, as_threads
from huelex.io import Cell, Format
from huelex.jobs._options import DEFAULTS, RunOptions
from huelex.jobs._region_table import DECIMALS, TakeCells, write_region_table
from huelex.jobs._sources import Feed
from huelex.recognition.classifiers import Classifier, Prediction, classifier_file, load, resized

_CROPS_AT_ONCE = 64


def write_classes(
    model: StrPath,
    pictures: Sequence[StrPath],
    output: StrPath | None = None,
    *,
    boxes: Sequence[Box] = (),
    table: StrPath | None = None,
    scores: bool = False,
    format: Format | None = None,
    options: RunOptions = DEFAULTS,
) -> None:
    """Write a row for each picture or box, to a .csv or .jsonl file or to standard output.

    `model` is a shipped classifier's name or a file, and `scores` adds a column for each class.
    The rest is as for `write_descriptions`.
    """
    examiner = _Classifying(load(model), scores)
    options = replace(options, inputs=(*options.inputs, classifier_file(model)))
    write_region_table(
        examiner, pictures, output, boxes=boxes, table=table, format=format, options=options
    )


class _Classifying:
    """Whole pictures wait, at the model's size, until there are enough for a batch."""

    def __init__(self, model: Classifier, scores: bool) -> None:
        self._model, self._listed = model, model.classes_.tolist() if scores else []
        self._shape, self._lock = model.input_shape_, threading.Lock()
        self._waiting: list[tuple[NDArray[np.uint8], TakeCells]] = []

    def columns(self) -> list[str]:
        return ["class", "confidence", "runner_up", *(f"score_{name}" for name in self._listed)]

    def boxes(self, feed: Feed, frame: Frame, boxes: NDArray[Any]) -> list[list[Cell]]:
        return list(map(self._cells, self._model.classify(frame, boxes, threads=feed.threads)))

    def area(self, feed: Feed, frame: Frame, mask: Path | None, take: TakeCells) -> None:
        crop = resized([frame.pixels], self._shape, as_threads(feed.threads))
        with self._lock:
            self._waiting.append((crop, take))
        if len(self._waiting) >= _CROPS_AT_ONCE:
            self.finish(feed.threads)

    def finish(self, threads: int | None) -> None:
        with self._lock:
            batch, self._waiting = self._waiting, []
        if batch:
            crops, takers = zip(*batch, strict=True)
            found = self._model.classify_crops(np.concatenate(crops), threads=threads)
            for take, prediction in zip(takers, found, strict=True):
                take(self._cells(prediction))

    def refusal(self, video: str) -> str:
        return f"{video} moves, and classify takes only pictures; for video, use detect"

    def _cells(self, found: Prediction) -> list[Cell]:
        confidence, *scores = (
            None if value is None else round(value, DECIMALS)
            for value in (found.confidence, *map(found.scores.get, self._listed))
        )
        return [found.label, confidence, found.runner_up, *scores]
