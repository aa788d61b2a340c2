"""`huelex evaluate`."""

import json
from pathlib import Path
from typing import Any

import click

from huelex import jobs
from huelex.cli._model_options import (
    FILE,
    classifier_option,
    classifier_settings,
    dataset_options,
    detector_option,
    filters_option,
    given_options,
    labels_option,
    one_folder,
    sources_argument,
    training_options,
)
from huelex.cli._options import input_files, overwrite_option, threads_option


@click.command("evaluate")
@sources_argument
@classifier_option(
    "-m",
    "--model",
    metavar="KIND|NAME|FILE",
    help="compact, vh or scnn, to cross-validate; or lamps, signs or a saved model, to test."
    "  [default: compact]",
)
@classifier_option("--folds", type=click.IntRange(min=2), help="[default: 5]")
@classifier_option(
    "--ignore-groups", is_flag=True, help="Let the folds split a class's subfolders."
)
@classifier_settings
@training_options(classifier_option)
@classifier_option("--roc", type=FILE, help="Draw the ROC curves: .png, .svg or .pdf.")
@filters_option
@click.option("-d", "--detector", metavar="NAME|FILE", help="Measure this detector instead.")
@dataset_options
@labels_option("--optional", help="Detector: objects that need not be found.")
@detector_option("--min-height", type=float, help="Detector: lower objects need not be found.")
@detector_option("--max-truncation", type=float, help="Detector: nor those more truncated.")
@detector_option("--max-occlusion", type=float, help="Detector: nor those more occluded.")
@detector_option("--iou", "min_iou", type=float, help="Detector: for a match.  [default: 0.5]")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with rates from 0 to 1.")
@threads_option
@overwrite_option
def command(
    sources: tuple[Path, ...], detector: str | None, as_json: bool, overwrite: bool, **options: Any
) -> None:
    """Measure a classifier on crops, or a detector's average precision on frames.

    Each SOURCE is as for 'huelex train'. A kind of classifier is cross-validated. Crops in one
    subfolder of a class, such as those of one drive, then stay in one fold. A saved model or a
    detector is tested as it is, so give it data that it was not trained on.
    """
    given = given_options(options, detector=detector is not None)
    if detector is None:
        jobs.evaluate_on_crops(
            one_folder(sources),
            lambda result: click.echo(json.dumps(result.summary()) if as_json else result),
            inputs=input_files(),
            overwrite=overwrite,
            progress=True,
            **given,
        )
        return
    results = jobs.evaluate_on_scenes(sources, detector, progress=True, **given)
    if as_json:
        click.echo(json.dumps({label: result.summary() for label, result in results.items()}))
    else:
        click.echo("\n".join(f"{label}: {result}" for label, result in results.items()))
