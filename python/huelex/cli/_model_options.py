"""Options of `huelex train` and `huelex evaluate`. Most suit only classifiers or only detectors."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from huelex.cli._options import input_file

Command = Callable[..., None]
FILE = click.Path(path_type=Path, readable=False)


class _ClassifierOption(click.Option):
    pass


class _DetectorOption(click.Option):
    pass


classifier_option = partial(click.option, cls=_ClassifierOption)
detector_option = partial(click.option, cls=_DetectorOption)


def given_options(options: dict[str, Any], *, detector: bool) -> dict[str, Any]:
    """Those of `options` that were typed. One for the other kind of model is an error."""
    context, given = click.get_current_context(), {}
    for option in context.command.params:
        name = option.name or ""
        if name in options and context.get_parameter_source(name) != ParameterSource.DEFAULT:
            if isinstance(option, _ClassifierOption if detector else _DetectorOption):
                reason = "is not for detectors" if detector else "needs --detector"
                raise click.UsageError(f"{option.opts[-1]} {reason}.")
            given[name] = options[name]
    return given


def one_folder(sources: Sequence[Path]) -> Path:
    if len(sources) > 1:
        raise click.UsageError("A classifier takes one folder; several sources need --detector.")
    return sources[0]


def _together(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(function: Command) -> Command:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


def _classes(_: object, __: object, values: Sequence[str]) -> dict[str, list[str]]:
    classes: dict[str, list[str]] = {}
    for value in values:
        name, equals, labels = (part.strip() for part in value.partition("="))
        parts = [label.strip() for label in labels.split(",")] if equals else [name]
        if not name or not all(parts) or "," in name:
            raise click.BadParameter(f"{value!r} is not like car or car=Car,Van")
        classes.setdefault(name, []).extend(parts)
    return classes


def _labels(_: object, __: object, values: Sequence[str]) -> list[str]:
    return [label.strip() for value in values for label in value.split(",")]


labels_option = partial(detector_option, multiple=True, callback=_labels, metavar="LABEL,...")
sources_argument = click.argument(
    "sources", type=FILE, nargs=-1, required=True, metavar="SOURCE..."
)
filters_option = classifier_option(
    "--filters", type=FILE, help="Draw the filters: .png, .svg or .pdf."
)
classifier_settings = _together(
    classifier_option("--color", help="grey, rgb, hsv, lab or names.  [default: rgb]"),
    classifier_option(
        "-l", "--lexicon", type=input_file, metavar="NAME|FILE", help="The terms for --color names."
    ),
    classifier_option("--epochs", type=click.IntRange(min=1), help="[default: the model's own]"),
    classifier_option(
        "--bits", type=click.Choice([32, 8]), help="CompactNet's inference.  [default: 32]"
    ),
)
dataset_options = _together(
    detector_option(
        "--class",
        "classes",
        multiple=True,
        callback=_classes,
        metavar="NAME[=LABEL,...]",
        help="Detector: a class and its labels. May be repeated.  [default: each label]",
    ),
    detector_option(
        "--split",
        type=click.Choice(["train", "val", "test"], case_sensitive=False),
        help="Detector: the part of a set that has several.  [default: train to train, else val]",
    ),
    labels_option(
        "--ignore", help="Detector: boxes that are neither objects nor background, like DontCare."
    ),
)


def training_options(option: Callable[..., Any]) -> Callable[[Command], Command]:
    """What any training takes, each made by `option`."""
    return _together(
        option(
            "--mirror/--no-mirror",
            default=True,
            help="Learn from mirror images too; not if left and right tell classes apart.",
        ),
        option("--seed", "random_state", type=click.IntRange(min=0), help="[default: 0]"),
    )
