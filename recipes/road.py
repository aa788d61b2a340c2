"""Trains the shipped `road` detector, or scores its recipe by cross-validation.

python -m recipes.road              writes the detector into the source tree
python -m recipes.road --validate   scores each frame with a model that saw nothing of its fold
"""

import argparse
from pathlib import Path

import numpy as np

from huelex.nn import FitContext
from huelex.recognition import Detector
from recipes.road_collages import (
    cars_without_signs,
    collages,
    signs_without_cars,
    through_other_cameras,
)
from recipes.road_data import FOLDS, road_frames, road_precisions, summary

SHIPPED = Path(__file__).parents[1] / "python/huelex/recognition/detection/models/road.huelex"
STEPS = 5000
FRAME_WEIGHT = 2.5  # of an object in a real frame, against one in a collage


def train(left_out: int | None, steps: int) -> Detector:
    """Train on the frames and crops of every fold but `left_out`."""
    frames = [scene for fold, scene in road_frames(for_training=True) if fold != left_out]
    for scene in frames:
        scene.weight = FRAME_WEIGHT
    context = FitContext(np.random.default_rng(0))
    scenes = [
        *frames,
        *collages(frames, left_out, context),
        *cars_without_signs(frames),
        *signs_without_cars(frames),
        *through_other_cameras(frames, context.rng),
    ]
    return Detector.train(scenes, steps=steps, min_size=16)


def validate(steps: int, keep: Path | None) -> None:
    scenes, found = [], []
    for left_out in FOLDS:
        detector = train(left_out, steps)
        if keep:
            detector.save(keep / f"road_{left_out}.huelex", overwrite=True)
        unseen = [scene for fold, scene in road_frames(for_training=False) if fold == left_out]
        results = [detector.detect(scene.image, threshold=0) for scene in unseen]
        print(f"Fold {left_out}: {summary(road_precisions(unseen, results))}", flush=True)
        scenes += unseen
        found += results
    for label, result in road_precisions(scenes, found).items():
        print(f"All folds, {label}: {result}")


def main() -> None:
    parser = argparse.ArgumentParser(description="Train or cross-validate the road detector.")
    parser.add_argument("--validate", action="store_true")
    parser.add_argument("--steps", type=int, default=STEPS)
    parser.add_argument("--keep", type=Path, help="a folder for the model of each fold")
    arguments = parser.parse_args()
    if arguments.validate:
        validate(arguments.steps, arguments.keep)
    else:
        train(None, arguments.steps).save(SHIPPED, overwrite=True)
        print(f"Wrote {SHIPPED}")


if __name__ == "__main__":
    main()
