"""Trains the shipped `road` detector, or scores it beside its peers.

python -m recipes.road train CHECKPOINT   writes the detector into the source tree
python -m recipes.road score              prints the tables of docs/research/detection.md
"""

import argparse
from pathlib import Path

import numpy as np

from huelex.recognition.detection import Detector, SingleShotSettings
from huelex.recognition.detection.single_shot import Schedule, train_network
from recipes.road.collages import collages
from recipes.road.design import untrained
from recipes.road.frames import LABELS, TRAINING_FOLDS, bdd_scenes
from recipes.road.peers import PEERS, Found, Picture
from recipes.road.scores import Detect, bdd_scores, close_people, kitti_cars
from recipes.road.teaching import taught_scenes

SHIPPED = Path(__file__).parents[2] / "python/huelex/recognition/detection/models/road.huelex"
EMPHASIS = {"person": 2, "light": 1.4, "sign": 1.6, "truck": 0.5}
SCHEDULE = Schedule(steps=122_000, batch=12, rate=0.005, emphasis=EMPHASIS)
SETTINGS = SingleShotSettings(threshold=0.5, exclusive=[("car", "truck"), ("person", "light")])
COLLAGES = 3000


def train(checkpoint: Path) -> None:
    frames, others = bdd_scenes(TRAINING_FOLDS), taught_scenes(TRAINING_FOLDS)
    scenes = [*frames, *others, *collages(frames, others, COLLAGES, np.random.default_rng(0))]
    graph = untrained(len(LABELS))
    network = train_network(graph, LABELS, SETTINGS, scenes, SCHEDULE, checkpoint, progress=True)
    Detector.from_network(network, LABELS, SETTINGS).save(SHIPPED, overwrite=True)
    print(f"Wrote {SHIPPED}")


def score(name: str, detect: Detect) -> None:
    print(f"\n{name}\n\n| | {' | '.join(LABELS)} |\n|{'---|' * (len(LABELS) + 1)}")
    for part, scores in bdd_scores(detect).items():
        print(f"| {part} | {' | '.join(f'{value:.3f}' for value in scores.values())} |")
    print(f"\nKITTI's cars {kitti_cars(detect):.3f}, close people {close_people(detect):.3f}")


def finder(detector: Detector) -> Detect:
    def detect(picture: Picture) -> Found:
        found = detector.detect(picture, threshold=0.01)
        return Found(found.boxes, found.scores, found.labels)

    return detect


def main() -> None:
    parser = argparse.ArgumentParser(description="Train or score the road detector.")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("train").add_argument("checkpoint", type=Path)
    commands.add_parser("score")
    arguments = parser.parse_args()
    if arguments.command == "train":
        train(arguments.checkpoint)
    else:
        for name, detect in ({"road": finder(Detector.load("road"))} | PEERS).items():
            score(name, detect)


if __name__ == "__main__":
    main()
