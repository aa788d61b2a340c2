"""Trains and scores the classifier `lamps`: python -m recipes.classifiers.lamps WORK.

WORK is a folder for the crops and checkpoints. This takes about a minute and a half on one core.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image

from huelex.nn import Graph
from huelex.recognition import Pretrained
from recipes.classifiers.crops import FOLDS, UNSURE, Bytes, Cuts
from recipes.classifiers.lamp_data import CLASSES, CONTEXT, GREEN, RED, boxed, close, given_states
from recipes.classifiers.lamp_training import SIZE, fit, view
from recipes.classifiers.training import MODELS, to_int8
from recipes.data import data_path

STEPS = (600, 1600)
MIN_HEIGHT = 5

Pairs = NDArray[np.int64]  # (2, N): the true states, and the answers


def build(work: Path, fold: int) -> Pretrained:
    """The classifier that has seen all but `fold`."""
    inputs = Graph()
    inputs.image(SIZE)
    samples = [cuts[cuts.fold != fold].images for cuts in (boxed(work, "bdd")[::16], close(work))]
    crops = view(np.concatenate(samples)).mul(255).round().byte().permute(0, 2, 3, 1)
    network = to_int8(fit(work, fold, STEPS), inputs, crops.contiguous().numpy())
    return Pretrained.from_network(network, CLASSES, context=CONTEXT, min_height=MIN_HEIGHT)


def _answers(model: Pretrained, lights: Cuts, error: float = 0, scale: float = 1) -> Pairs:
    """From frames scaled by `scale`, and boxes whose corners are off by `error` of their sides."""
    rng, states = np.random.default_rng(0), []
    for file, box, sides in zip(lights.source, lights.box, lights.sides, strict=True):
        with Image.open(data_path("road", "bdd", file)) as frame:
            pixels: Bytes = np.asarray(frame.reduce(round(1 / scale)))
        moved = (box + rng.normal(0, error, 4) * np.tile(sides, 2)) * scale
        states.append(CLASSES.index(model.classify(pixels, moved)[0].label))
    return np.array([lights.label, states])


def _with_context(model: Pretrained, context: float) -> Pretrained:
    return Pretrained.from_network(model.network_, CLASSES, context=context)


def held_out(model: Pretrained, work: Path, fold: int) -> dict[str, Pairs]:
    dash = boxed(work, "bdd")
    dash.label = given_states(dash)
    dash = dash[(dash.fold == fold) & (dash.label != UNSURE)]
    exact, heights = _answers(model, dash), dash.sides[:, 1]
    with np.load(data_path("traffic", "traffic_lights.npz")) as data:
        images, labels = (data[key][data["fold"] == fold] for key in ("images", "label"))
    return {
        "dash-cam": exact,
        "by day": exact[:, ~dash.night],
        "at night": exact[:, dash.night],
        "10 to 14 pixels high": exact[:, heights < 14],
        "14 to 24": exact[:, (heights >= 14) & (heights < 24)],
        "from 24": exact[:, heights >= 24],
        "corners off by 10%": _answers(model, dash, error=0.1),
        "frames at half size": _answers(model, dash, scale=0.5),
        "crops with no margin": _answers(_with_context(model, 1), dash),
        "crops 1.5 times the box": _answers(_with_context(model, 1.5), dash),
        "close": np.array([labels, model.class_scores(images).argmax(axis=1)]),
    }


def report(results: list[dict[str, Pairs]]) -> None:
    pooled = defaultdict(list)
    for result in results:
        for name, pairs in result.items():
            pooled[name].append(pairs)
    for name, parts in pooled.items():
        truth, said = np.hstack(parts)
        recalls = (
            f"{state} {np.sum(said[truth == i] == i)}/{np.sum(truth == i)}"
            for i, state in enumerate(CLASSES)
        )
        print(
            f"{name}: {np.mean(said == truth):.1%} of {len(truth)} ({', '.join(recalls)}); "
            f"red called green: {np.sum((truth == RED) & (said == GREEN))}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--cross-validate", action="store_true", help="also hold out folds 1 to 4")
    arguments = parser.parse_args()
    torch.set_flush_denormal(True)
    model = build(arguments.work, 0)
    model.save(MODELS / "lamps.huelex", overwrite=True)
    results = [held_out(model, arguments.work, 0)]
    print("The shipped file, on fold 0:")
    report(results)
    if arguments.cross_validate:
        for fold in range(1, FOLDS):
            results.append(held_out(build(arguments.work, fold), arguments.work, fold))
        print("Every fold, each by the classifier that left it out:")
        report(results)


if __name__ == "__main__":
    main()
