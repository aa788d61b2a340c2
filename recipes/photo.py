"""Refit the `photo` lexicon, and cross-validate it over the photographs and the scenes.

python -m recipes.photo [--folds FOLDER] [--dry-run]
"""

import argparse
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

import numpy as np
from scipy.sparse import csc_array

from huelex import Lexicon
from huelex.fitting._pooling import cell_index, cell_means
from huelex.fitting.joint import Evidence
from huelex.naming._shapes import Doubles
from recipes import shipping
from recipes.anchors import (
    EVERYDAY,
    LIGHTNESS,
    Anchors,
    fit_anchored,
    plausible,
    points_of,
    start_of,
    swatches,
)
from recipes.naming_data import (
    ACHROMATIC_TERMS,
    BASIC_TERMS,
    FOLDS,
    Bytes,
    Photograph,
    chart,
    load_photographs,
    one_vote_each,
    survey,
)
from recipes.scene_data import Scene, load_scenes, scene_scores

DESCRIPTION = "The eleven basic English terms, for photographs and video"
DATA = (shipping.EBAY, shipping.SCENES, shipping.XKCD, shipping.MUNSELL, shipping.ANCHORS)

# A colour's weight is its frequency to this power, so that rare colours are heard too.
PHOTO_DAMPING, SURVEY_DAMPING = 0.62, 0.73
SURVEY_WEIGHT, SCENE_WEIGHT = 0.28, 3.2
# Photographs of black, grey and white things count a little less: shade and glare look like them.
ACHROMATIC_WEIGHT = 0.75
# Of one region. There are fewer everyday regions than road regions.
KIND_WEIGHTS = {"everyday": 1.6, "road": 1.0}
# About this many pixels stand for a photograph's mask or a region.
SAMPLED_PIXELS = 4000
# Where a membership near 1 is most expected, and the survey has few bins or none: model-labelled.
PLAIN = {
    "black": "000000 111111 1b1b1b",
    "grey": "5e5e5e 6a6a6a 777777 848484 919191",
    "white": "ffffff",
    "red": "ff0000",
    "blue": "0000ff",
}


def _pooled(pixels: Sequence[Bytes], space: str) -> tuple[Doubles, csc_array]:
    """Return the mean colour of each cell, and the share of each set of pixels that falls in it."""
    pixels = [own[:: 1 + len(own) // SAMPLED_PIXELS] for own in pixels]
    owners = np.repeat(np.arange(len(pixels)), [len(own) for own in pixels])
    shares = (1 / np.bincount(owners))[owners]
    colors = np.vstack(pixels)
    # Cells are finest near the neutral axis, where borders are closest and pixels commonest.
    cells = points_of(colors)
    chroma = np.hypot(cells[:, 1], cells[:, 2]).clip(1e-6)
    cells[:, 0] /= 3
    cells[:, 1:] *= (8 * np.log1p(chroma / 8) / chroma)[:, None]
    index = cell_index(np.rint(cells / 1.1).astype(np.int16))
    return cell_means(index, points_of(colors, space), shares), csc_array((shares, (index, owners)))


@cache
def _histograms(space: str) -> tuple[Doubles, csc_array]:
    return _pooled([photograph.pixels for photograph in load_photographs()], space)


@cache
def _region_histograms(space: str) -> tuple[Doubles, csc_array]:
    pixels = [s.image[s.numbers == region.number] for s in load_scenes() for region in s.regions]
    return _pooled(pixels, space)


def scene_votes(training: Sequence[Scene], space: str = "lab") -> tuple[Doubles, Doubles]:
    """Return pooled colours and their votes, which go to every term that a region accepts."""
    rows = []
    for scene in load_scenes():
        for region in scene.regions:
            row = np.isin(np.arange(len(BASIC_TERMS)), region.accepted)
            rows.append(row * KIND_WEIGHTS[scene.kind] * (scene in training))
    points, histograms = _region_histograms(space)
    votes = histograms @ np.array(rows)
    return points[votes.any(axis=1)], votes[votes.any(axis=1)]


def damped(votes: Doubles, power: float) -> Doubles:
    totals = votes.sum(axis=1, keepdims=True)
    return np.asarray(votes * np.where(totals > 0, totals, 1) ** (power - 1))


def photograph_votes(training: Sequence[Photograph], space: str = "lab") -> tuple[Doubles, Doubles]:
    """Return pooled colours and their votes. Terms weigh the same, as do a term's photographs."""
    photographs = load_photographs()
    labels = one_vote_each(photograph.label for photograph in photographs)
    labels[[photograph not in training for photograph in photographs]] = 0
    points, histograms = _histograms(space)
    votes = histograms @ (labels / labels.sum(axis=0))
    return points[votes.any(axis=1)], votes[votes.any(axis=1)]


def fit_photo(
    held_out: int | None = None, *, space: str = "lab", use_chart: bool = True
) -> Lexicon:
    """Fit to the survey, the Munsell chart, and the photographs and scenes outside one fold."""
    training = [photograph for photograph in load_photographs() if photograph.fold != held_out]
    scenes = [scene for scene in load_scenes() if scene.fold != held_out]
    points, votes = photograph_votes(training, space)
    colors, answers = survey()
    votes[:, [BASIC_TERMS.index(term) for term in ACHROMATIC_TERMS]] *= ACHROMATIC_WEIGHT
    plain = swatches(PLAIN)
    evidence = [
        Evidence.of(
            points, damped(votes, PHOTO_DAMPING), sharpness=0.85, tolerance=0.1, calibration=0.8
        ),
        Evidence.of(
            points_of(colors, space),
            damped(answers, SURVEY_DAMPING),
            weight=SURVEY_WEIGHT,
            sharpness=1.8,
            tolerance=0.48,
            calibration=1.6,
        ),
        Evidence.of(
            points_of(plain.colors, space),
            plain.votes,
            weight=0.5,
            sharpness=1e-3,
            tolerance=1,
            calibration=1,
        ),
        Evidence.of(*scene_votes(scenes, space), weight=SCENE_WEIGHT, sharpness=2.4, tolerance=1),
    ]
    anchors = [Anchors(swatches(EVERYDAY)), plausible(LIGHTNESS, BASIC_TERMS)]
    if use_chart:
        anchors += [Anchors(chart("berlin_kay"), misses=4), Anchors(chart("sturges_whitfield"))]
    start = start_of(points, votes, BASIC_TERMS, space)
    parameters = fit_anchored(start, evidence, anchors, space)
    return shipping.assemble("photo", DESCRIPTION, shipping.BASIC_COLORS, parameters, DATA, space)


def fold_lexicons(space: str = "lab") -> list[Lexicon]:
    """Return, for each fold, a lexicon fitted without that fold's photographs and scenes."""
    return [fit_photo(fold, space=space) for fold in range(FOLDS)]


def photograph_scores(lexicons: Sequence[Lexicon], photographs: Iterable[Photograph]) -> Doubles:
    """Return the share of masked pixels named right, by the lexicon of each photograph's fold."""
    return np.array([lexicons[p.fold].shares(p.image, p.mask)[p.label] for p in photographs])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folds", type=Path, help="also write photo_K.json for each fold here")
    parser.add_argument("--dry-run", action="store_true", help="leave the shipped file alone")
    arguments = parser.parse_args()

    photographs = load_photographs()
    lexicon, held_out = fit_photo(), fold_lexicons()
    trained = photograph_scores([lexicon] * FOLDS, photographs)
    scores = photograph_scores(held_out, photographs)
    error = scores.std() / np.sqrt(len(scores))
    print(f"Photographs, cross-validated: {scores.mean():.4f} (standard error {error:.3f})")
    regions = scene_scores(load_scenes(), lambda scene: held_out[scene.fold].label(scene.image))
    for part, score in regions.items():
        print(f"Regions, {part}, cross-validated, right / wrong: {score}")
    print(f"Training scores: photographs {trained.mean():.4f}, {shipping.human_scores(lexicon)}")
    print(f"Chart left out: {shipping.human_scores(fit_photo(use_chart=False))}")
    if arguments.folds:
        arguments.folds.mkdir(parents=True, exist_ok=True)
        for fold, own in enumerate(held_out):
            own.save(arguments.folds / f"photo_{fold}.json", overwrite=True)
    if not arguments.dry_run:
        shipping.ship(lexicon)


if __name__ == "__main__":
    main()
