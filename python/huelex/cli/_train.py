"""`huelex train`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from huelex.cli import _detectors as detectors
from huelex.cli._options import overwrite_option, threads_option

FILE = click.Path(path_type=Path, readable=False)
KINDS = ("compact", "vh", "scnn")

# An option that is not given stays None, which leaves the model's own default.
_SETTINGS = [
    click.option("--color", help="grey, rgb, hsv, lab or names.  [default: rgb]"),
    click.option("-l", "--lexicon", metavar="NAME|FILE", help="The terms for --color names."),
    click.option("--epochs", type=click.IntRange(min=1), help="[default: the model's own]"),
    click.option(
        "--bits", type=click.Choice([32, 8]), help="CompactNet's inference.  [default: 32]"
    ),
    click.option(
        "--mirror/--no-mirror",
        default=None,
        help="Learn from mirror images too; not if left and right tell classes apart.",
    ),
    click.option("--seed", "random_state", type=click.IntRange(min=0), help="[default: 0]"),
]
filters_option = click.option("--filters", type=FILE, help="Draw the filters: .png, .svg or .pdf.")


def setting_options(function: Callable[..., None]) -> Callable[..., None]:
    """The options that are arguments of a classifier."""
    for option in reversed(_SETTINGS):
        function = option(function)
    return function


def one_folder(sources: tuple[Path, ...]) -> Path:
    if len(sources) > 1:
        raise click.UsageError("A classifier takes one folder; several sources need --detector.")
    return sources[0]


def for_classifiers(*names: str) -> dict[str, Any]:
    """Those of the options `names` that were given, although they have defaults."""
    context = click.get_current_context()
    return {n: True for n in names if context.get_parameter_source(n) != ParameterSource.DEFAULT}


@click.command("train")
@click.argument("sources", type=FILE, nargs=-1, required=True, metavar="SOURCE...")
@click.option("-o", "--output", type=FILE, required=True, help="The model file, NAME.huelex.")
@click.option(
    "-m",
    "--model",
    "kind",
    type=click.Choice(KINDS, case_sensitive=False),
    default="compact",
    show_default=True,
)
@setting_options
@filters_option
@click.option("--detector", is_flag=True, help="Train a detector on frames with boxes.")
@detectors.training_options
@threads_option
@overwrite_option
def command(
    sources: tuple[Path, ...],
    output: Path,
    kind: str,
    filters: Path | None,
    detector: bool,
    threads: int | None,
    overwrite: bool,
    **settings: Any,
) -> None:
    """Train a classifier on crops, or a detector on frames.

    For a classifier, SOURCE holds a folder of crops for each class; to learn how well it will do,
    run 'huelex evaluate SOURCE'. For a detector, each SOURCE is a CSV file of boxes, a folder with
    boxes.csv, or a folder with YOLO labels.
    """
    given = detectors.take(settings, detectors.TRAINING)
    if detector:
        given |= detectors.take(settings, ["mirror"])
        given["seed"] = settings.pop("random_state") or 0
        detectors.refuse(settings | for_classifiers("kind", "filters"), "is not for detectors")
        detectors.train_detector(sources, output, threads, overwrite, **given)
        return
    detectors.refuse(given, "needs --detector")
    folder = one_folder(sources)

    from huelex.datasets import read_crops
    from huelex.io import check_output, refuse_clashes
    from huelex.plots import check_figure, save_figure
    from huelex.plots.recognition import plot_filters
    from huelex.recognition.classifiers import create

    model = create(kind, **settings)
    check_output(output, overwrite)
    if filters:
        check_figure(filters, overwrite)
    crops, labels, _, paths = read_crops(folder, model.input_size, progress=True)
    refuse_clashes([output, filters], paths)
    model.fit(crops, labels, threads=threads).save(output, overwrite)
    if filters:
        save_figure(plot_filters(model), filters, overwrite)
    click.echo(f"{output}: {model} with {len(model.classes_)} classes, from {len(crops)} crops")
