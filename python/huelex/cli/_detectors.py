"""The --detector halves of `huelex train` and `huelex evaluate`."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from huelex.recognition.detection import Scene

Decorator = Callable[[Callable[..., None]], Callable[..., None]]


def _classes(_: object, __: object, values: Sequence[str]) -> dict[str, list[str]] | None:
    classes: dict[str, list[str]] = {}
    for value in values:
        name, equals, labels = (part.strip() for part in value.partition("="))
        parts = [label.strip() for label in labels.split(",")] if equals else [name]
        if not name or not all(parts) or "," in name:
            raise click.BadParameter(f"{value!r} is not like car or car=Car,Van")
        classes.setdefault(name, []).extend(parts)
    return classes or None


def _labels(_: object, __: object, values: Sequence[str]) -> list[str] | None:
    return [label.strip() for value in values for label in value.split(",")] or None


def _together(*options: Decorator) -> Decorator:
    def decorate(function: Callable[..., None]) -> Callable[..., None]:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


# An option that is not given stays None.
_LABELS = (
    click.option(
        "--class",
        "classes",
        multiple=True,
        callback=_classes,
        metavar="NAME[=LABEL,...]",
        help="Detector: a class and its labels. May be repeated.  [default: each label]",
    ),
    click.option(
        "--ignore",
        multiple=True,
        callback=_labels,
        metavar="LABEL,...",
        help="Detector: boxes that are neither objects nor background, like DontCare.",
    ),
)
TRAINING = ("classes", "ignore", "steps", "min_size")
training_options = _together(
    *_LABELS,
    click.option("--steps", type=click.IntRange(min=10), help="Detector.  [default: 4000]"),
    click.option("--min-size", type=float, help="Detector: the size at which searches start."),
)
SCORING = (
    "classes",
    "ignore",
    "optional",
    "max_truncation",
    "max_occlusion",
    "min_height",
    "overlap",
)
scoring_options = _together(
    *_LABELS,
    click.option(
        "--optional",
        multiple=True,
        callback=_labels,
        metavar="LABEL,...",
        help="Detector: objects that need not be found.",
    ),
    click.option("--min-height", type=float, help="Detector: lower objects need not be found."),
    click.option("--max-truncation", type=float, help="Detector: nor those more truncated."),
    click.option("--max-occlusion", type=float, help="Detector: nor those more occluded."),
    click.option("--iou", "overlap", type=float, help="Detector: for a match.  [default: 0.5]"),
)


def take(settings: dict[str, Any], names: Sequence[str]) -> dict[str, Any]:
    """Remove `names` from `settings`, and return those that were given."""
    return {name: value for name in names if (value := settings.pop(name, None)) is not None}


def refuse(settings: dict[str, Any], reason: str) -> None:
    """Stop if any of `settings` was given."""
    for option in click.get_current_context().command.params:
        if settings.get(option.name or "") is not None:
            raise click.UsageError(f"{option.opts[-1]} {reason}.")


def _scenes(sources: Sequence[Path], settings: dict[str, Any]) -> list["Scene"]:
    from huelex.datasets import read_scenes

    names = ("classes", "ignore", "optional", "max_truncation", "max_occlusion")
    return read_scenes(*sources, **take(settings, names))


def train_detector(
    sources: Sequence[Path], output: Path, threads: int | None, overwrite: bool, **settings: Any
) -> None:
    from huelex.io import check_output, refuse_clashes
    from huelex.recognition import Detector

    check_output(output, overwrite)
    scenes = _scenes(sources, settings)
    tables = [source / "boxes.csv" for source in sources]
    refuse_clashes([output], [*sources, *tables, *(str(scene.image) for scene in scenes)])
    detector = Detector.train(scenes, threads=threads, progress=True, **settings)
    detector.save(output, overwrite)
    counts = [(sum(scene.labels.count(x) for scene in scenes), x) for x in detector.labels]
    found = ", ".join(f"{label} ({count} boxes)" for count, label in counts)
    click.echo(f"{output}: a detector of {found}, from {len(scenes)} frames")


def evaluate_detector(
    sources: Sequence[Path], model: str, as_json: bool, threads: int | None, **settings: Any
) -> None:
    from huelex.recognition import Detector
    from huelex.recognition.detection import evaluate_detector

    detector, scenes = Detector.load(model), _scenes(sources, settings)
    results = evaluate_detector(detector, scenes, threads=threads, progress=True, **settings)
    if as_json:
        click.echo(json.dumps({label: result.summary() for label, result in results.items()}))
    else:
        click.echo("\n".join(f"{label}: {result}" for label, result in results.items()))
