"""Training a model from labelled files, as `huelex train` does."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from huelex._typing import StrPath
from huelex.datasets import read_crops, read_scenes
from huelex.io import check_outputs, find_pictures, suffix_of
from huelex.plots import check_figure, save_figure
from huelex.plots.recognition import plot_filters
from huelex.recognition import Detector
from huelex.recognition.classifiers import create
from huelex.recognition.detection import Scene, fine_tune

_LABEL_SUFFIXES = (
    ".csv",
    ".data",
    ".ini",
    ".json",
    ".names",
    ".tsv",
    ".txt",
    ".xml",
    ".yaml",
    ".yml",
)


def train_on_crops(
    folder: StrPath,
    output: StrPath,
    *,
    kind: str = "compact",
    filters: StrPath | None = None,
    threads: int | None = None,
    inputs: Sequence[StrPath] = (),
    overwrite: bool = False,
    progress: bool = False,
    **settings: Any,
) -> str:
    """Fit a classifier to a folder for each class, save it, and return a line about it.

    `filters` is a file for a figure of its filters, and `settings` are its parameters. `inputs`
    are other files that the run reads.
    """
    model = create(kind, **settings)
    if filters:
        check_figure(filters)
    check_outputs([output, filters], [*find_pictures(folder), *inputs], overwrite)
    crops, labels, _, _ = read_crops(folder, model.input_size, progress=progress)
    model.fit(crops, labels, threads=threads, progress=progress).save(output, overwrite)
    if filters:
        save_figure(plot_filters(model), filters, overwrite)
    return f"{output}: {model} with {len(model.classes_)} classes, from {len(crops)} crops"


def train_on_scenes(
    sources: Sequence[StrPath],
    output: StrPath,
    *,
    classes: Mapping[str, Sequence[str]] | None = None,
    ignore: Sequence[str] = (),
    split: str = "train",
    start: StrPath | None = None,
    inputs: Sequence[StrPath] = (),
    overwrite: bool = False,
    **settings: Any,
) -> str:
    """Train a detector on what `read_scenes` reads, save it, and return a line about it.

    `settings` are those of `Detector.train`, or of `fine_tune` if there is a detector to `start`
    from. That keeps a checkpoint beside `output` until it ends, and adds a line for each score.
    """
    # A set's label files may lie anywhere, and name each other.
    if suffix_of(output) in _LABEL_SUFFIXES and Path(output).exists():
        raise ValueError(f"{output} may hold labels, and an input is never overwritten")
    check_outputs([output], [*sources, *inputs], overwrite)
    former = None if start is None else Detector.load(start)
    scenes = read_scenes(*sources, classes=classes, ignore=ignore, split=split)
    check_outputs([output], (str(scene.image) for scene in scenes), overwrite)
    if former is None:
        detector = Detector.train(scenes, **settings)
        detector.save(output, overwrite)
        return _summary(output, detector, scenes)

    if split == "train" and "held_out" not in settings:
        # A set that is not split gives the same frames for every part.
        seen = {str(scene.image) for scene in scenes}
        others = read_scenes(*sources, classes=classes, ignore=ignore, split="val")
        if unseen := [scene for scene in others if str(scene.image) not in seen]:
            check_outputs([output], (str(scene.image) for scene in unseen), overwrite)
            settings["held_out"] = unseen
    checkpoint = Path(f"{os.fspath(output)}.checkpoint")
    tuned = fine_tune(former, scenes, checkpoint=checkpoint, **settings)
    tuned.detector.save(output, overwrite)
    checkpoint.unlink(missing_ok=True)
    return f"{_summary(output, tuned.detector, scenes)}\n{tuned}"


def _summary(output: StrPath, detector: Detector, scenes: Sequence[Scene]) -> str:
    counts = Counter(label for scene in scenes for label in scene.labels)
    found = ", ".join(f"{label} ({counts[label]} boxes)" for label in detector.labels)
    return f"{output}: a detector of {found}, from {len(scenes)} frames"
