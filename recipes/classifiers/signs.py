"""Trains and scores the classifier `signs`: python -m recipes.classifiers.signs WORK.

WORK is a folder for the crops and checkpoints. This takes about fourteen minutes on one core.

1. Train without a fifth of GTSRB's tracks, and score on those.
2. Go on with every track. That network is shipped, and scored on the other data sets.
"""

import argparse
from pathlib import Path

import numpy as np
import torch

from huelex.nn import Graph
from huelex.recognition import Pretrained
from recipes.classifiers.crops import UNSURE, Cuts
from recipes.classifiers.drawn_signs import NONE
from recipes.classifiers.sign_data import CLASSES, CONTEXT, SIZE, boxed, gtsrb
from recipes.classifiers.sign_training import SignNet, fit
from recipes.classifiers.training import MODELS, to_int8

STEPS = (4500, 2750)
READING = {"context": CONTEXT, "min_height": 12, "min_probability": 0.8}


def finish(network: SignNet, work: Path) -> Pretrained:
    inputs = Graph()
    inputs.image(SIZE, root=True, contrast=True)
    sets = gtsrb(work)[::37], boxed(work, "bdd")[::100]
    samples = np.concatenate([cuts[cuts.fold != 0].images for cuts in sets])
    return Pretrained.from_network(to_int8(network, inputs, samples), CLASSES, **READING)


def report_tracks(model: Pretrained, work: Path) -> None:
    tracks = gtsrb(work)
    tracks = tracks[tracks.fold == 0]
    chances = np.exp(model.class_scores(tracks.images))
    right = chances.argmax(axis=1) == tracks.label
    parts = {
        f"{len(set(tracks.source))} tracks": np.full(len(tracks), True),
        "the farthest third of each": tracks.row < 10,
        "the nearest third": tracks.row >= 20,
        "dark crops": tracks.images.mean(axis=(1, 2, 3)) < 40,
    }
    for name, part in parts.items():
        print(f"GTSRB, {name}: {right[part].mean():.2%} of {part.sum()}")
    unread = [model.classify(image)[0].label is None for image in tracks.images]
    print(f"GTSRB, taken for none of the classes: {np.mean(unread):.2%}")


def _report_meanings(model: Pretrained, name: str, signs: Cuts) -> None:
    """By the rule of the detector."""
    chances = np.exp(model.class_scores(signs.images))
    said = np.where(chances.max(axis=1) < model.min_probability, NONE, chances.argmax(axis=1))
    known, other = signs.label != NONE, signs.label == NONE
    right, none = np.sum(known & (said == signs.label)), np.sum(known & (said == NONE))
    print(
        f"{name}: of {known.sum()} known, {right} right, {none} none and "
        f"{known.sum() - right - none} wrong; "
        f"of {other.sum()} others, {np.sum(other & (said != NONE))} with a meaning"
    )


def report_frames(model: Pretrained, work: Path) -> None:
    german, dash, close = (
        cuts[(cuts.fold == 0) & (cuts.label != UNSURE) & (cuts.sides[:, 1] >= model.min_height)]
        for cuts in (boxed(work, folder) for folder in ("gtsdb", "bdd", "roadsigns"))
    )
    parts = {
        "GTSDB, under 20 pixels": german[german.sides[:, 1] < 20],
        "GTSDB, larger": german[german.sides[:, 1] >= 20],
        "BDD by day": dash[~dash.night],
        "BDD at night": dash[dash.night],
        "Close-ups": close,
    }
    for name, signs in parts.items():
        _report_meanings(model, name, signs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    work = parser.parse_args().work
    torch.set_flush_denormal(True)
    torch.manual_seed(0)
    network = SignNet()
    fit(network, work, all_tracks=False, steps=STEPS[0], rate=0.05)
    report_tracks(finish(network, work), work)
    fit(network, work, all_tracks=True, steps=STEPS[1], rate=0.03)
    model = finish(network, work)
    model.save(MODELS / "signs.huelex", overwrite=True)
    report_frames(model, work)


if __name__ == "__main__":
    main()
