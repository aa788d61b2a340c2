"""The class of picture files, or of boxes in them, as a table."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from huelex._typing import StrPath
from huelex.color import Box, Frame
from huelex.io import Cell, Format
from huelex.jobs._options import DEFAULTS, RunOptions
from huelex.jobs._region_table import DECIMALS, write_region_table
from huelex.jobs._sources import Feed
from huelex.recognition.classifiers import Classifier, Prediction, classifier_file, load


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
    def __init__(self, model: Classifier, scores: bool) -> None:
        self._model, self._listed = model, model.classes_.tolist() if scores else []

    def columns(self) -> list[str]:
        return ["class", "confidence", "runner_up", *(f"score_{name}" for name in self._listed)]

    def boxes(self, feed: Feed, frame: Frame, boxes: NDArray[Any]) -> list[list[Cell]]:
        return list(map(self._cells, self._model.classify(frame, boxes, threads=feed.threads)))

    def area(self, feed: Feed, frame: Frame, mask: Path | None) -> list[Cell]:
        return self._cells(self._model.classify(frame, threads=feed.threads)[0])

    def refusal(self, video: str) -> str:
        return f"{video} moves, and classify takes only pictures; for video, use detect"

    def _cells(self, found: Prediction) -> list[Cell]:
        confidence, *scores = (
            None if value is None else round(value, DECIMALS)
            for value in (found.confidence, *map(found.scores.get, self._listed))
        )
        return [found.label, confidence, found.runner_up, *scores]
