"""`huelex evaluate`."""

import json
from pathlib import Path
from typing import Any

import click

from huelex.cli import _detectors as detectors
from huelex.cli._options import overwrite_option, threads_option
from huelex.cli._train import (
    FILE,
    KINDS,
    filters_option,
    for_classifiers,
    one_folder,
    setting_options,
)


@click.command("evaluate")
@click.argument("sources", type=FILE, nargs=-1, required=True, metavar="SOURCE...")
@click.option(
    "-m",
    "--model",
    "source",
    default="compact",
    show_default=True,
    metavar="KIND|FILE",
    help="compact, vh or scnn, to cross-validate; or a saved model, to test.",
)
@click.option("--folds", type=click.IntRange(min=2), help="[default: 5]")
@click.option("--ignore-groups", is_flag=True, help="Let the folds split a class's subfolders.")
@setting_options
@click.option("--roc", type=FILE, help="Draw the ROC curves: .png, .svg or .pdf.")
@filters_option
@click.option("-d", "--detector", metavar="NAME|FILE", help="Measure this detector instead.")
@detectors.scoring_options
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with rates from 0 to 1.")
@threads_option
@overwrite_option
def command(
    sources: tuple[Path, ...],
    source: str,
    folds: int | None,
    ignore_groups: bool,
    roc: Path | None,
    filters: Path | None,
    detector: str | None,
    as_json: bool,
    threads: int | None,
    overwrite: bool,
    **settings: Any,
) -> None:
    """Measure a classifier on crops, or a detector's average precision on frames.

    Each SOURCE is as for 'huelex train'. A kind of classifier is cross-validated. Crops in one
    subfolder of a class, such as those of one drive, then stay in one fold. A saved model or a
    detector is tested as it is, so give it data that it was not trained on.
    """
    given = detectors.take(settings, detectors.SCORING)
    if detector is not None:
        others = for_classifiers("source", "folds", "ignore_groups", "roc", "filters")
        detectors.refuse(settings | others, "is not for detectors")
        detectors.evaluate_detector(sources, detector, as_json, threads, **given)
        return
    detectors.refuse(given, "needs --detector")
    folder = one_folder(sources)

    from huelex.datasets import read_crops
    from huelex.io import refuse_clashes
    from huelex.plots import check_figure, save_figure
    from huelex.plots.recognition import plot_filters, plot_roc
    from huelex.recognition import cross_validate, evaluate, load
    from huelex.recognition.classifiers import create

    saved = source.lower() not in KINDS
    if saved and not Path(source).exists():
        raise click.UsageError(f"{source} is neither a file nor one of {', '.join(KINDS)}.")
    if saved and any(value is not None for value in (folds, *settings.values())):
        raise click.UsageError("A saved model takes neither --folds nor training options.")
    model = load(source) if saved else create(source, **settings)
    for figure in filter(None, (roc, filters)):
        check_figure(figure, overwrite)
    crops, labels, groups, paths = read_crops(folder, model.input_size, progress=True)
    refuse_clashes([roc, filters], [source, *paths])

    if saved:
        result = evaluate(model, crops, labels, threads=threads)
    else:
        kept = None if ignore_groups else groups
        result = cross_validate(model, crops, labels, kept, folds or 5, threads=threads)
    click.echo(json.dumps(result.summary()) if as_json else result)
    if roc:
        save_figure(plot_roc(result), roc, overwrite)
    if filters:
        fitted = model if saved else model.fit(crops, labels, threads=threads)
        save_figure(plot_filters(fitted), filters, overwrite)
