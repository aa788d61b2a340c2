"""`huelex train`."""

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
    one_folder,
    sources_argument,
    training_options,
)
from huelex.cli._options import input_file, input_files, overwrite_option, threads_option


@click.command("train")
@sources_argument
@click.option("-o", "--output", type=FILE, required=True, help="The model file, NAME.huelex.")
@classifier_option(
    "-m",
    "--model",
    "kind",
    type=click.Choice(["compact", "vh", "scnn"], case_sensitive=False),
    help="The kind of classifier.  [default: compact]",
)
@classifier_settings
@training_options(click.option)
@filters_option
@click.option("--detector", is_flag=True, help="Train a detector on frames with boxes.")
@dataset_options
@detector_option(
    "--from",
    "start",
    type=input_file,
    metavar="NAME|FILE",
    help="Detector: fine-tune this one, such as road. Needs the [torch] extra.",
)
@detector_option(
    "--held-out",
    type=click.FloatRange(0, 0.9),
    metavar="SHARE",
    help="With --from: of the frames, to score on.  [default: the val part, or else 0.2]",
)
@detector_option(
    "--steps",
    type=click.IntRange(min=10),
    help="Detector: of each network.  [default: 4000, or 1500 with --from]",
)
@detector_option("--min-size", type=float, help="Detector: the size at which searches start.")
@threads_option
@overwrite_option
def command(sources: tuple[Path, ...], output: Path, detector: bool, **options: Any) -> None:
    """Train a classifier on crops, or a detector on frames.

    For a classifier, SOURCE holds a folder of crops for each class; to learn how well it will do,
    run 'huelex evaluate SOURCE'. For a detector, each SOURCE is a file or folder of boxes: a CSV
    table, YOLO labels or their data.yaml, COCO JSON, Pascal VOC XML or MOT text.

    A detector is the SCNN search, unless --from names a single-shot one to fine-tune. If that is
    interrupted, the same command goes on from where it was.
    """
    given: dict[str, Any] = given_options(options, detector=detector) | {"inputs": input_files()}
    if "held_out" in given and "start" not in given:
        raise click.UsageError("--held-out needs --from.")
    if "min_size" in given and "start" in given:
        raise click.UsageError("--min-size is not for --from; give it to 'huelex detect'.")
    if detector:
        click.echo(jobs.train_on_scenes(sources, output, progress=True, **given))
    else:
        click.echo(jobs.train_on_crops(one_folder(sources), output, progress=True, **given))
