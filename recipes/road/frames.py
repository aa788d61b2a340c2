"""The frames that people labelled."""

from collections import defaultdict
from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from huelex import read_image
from huelex.recognition.detection import Scene
from recipes.data import data_path, read_rows

LABELS = ("car", "truck", "person", "bike", "light", "sign")
TEST_FOLD = 0
TRAINING_FOLDS = (1, 2, 3, 4)
BDD_LABELS = {
    **{label: label for label in LABELS},
    "bus": "truck",
    "train": "truck",
    "rider": "person",
    "motor": "bike",
    "traffic light": "light",
    "traffic sign": "sign",
}


def road_frames(
    folder: str, folds: Collection[int], parent: str = "road"
) -> list[tuple[dict[str, str], Scene]]:
    """Each row of a folder's frames.csv, and its scene with the source's own labels."""
    rows = defaultdict(list)
    for row in read_rows(parent, folder, "boxes.csv"):
        if float(row["x1"]) > float(row["x0"]) and float(row["y1"]) > float(row["y0"]):
            rows[row["file"]].append(row)
    return [
        (
            frame,
            Scene(
                data_path(parent, folder, frame["file"]),
                [[float(row[k]) for k in ("x0", "y0", "x1", "y1")] for row in rows[frame["file"]]],
                [row["label"] for row in rows[frame["file"]]],
            ),
        )
        for frame in read_rows(parent, folder, "frames.csv")
        if int(frame["fold"]) in folds
    ]


def bdd_scenes(folds: Collection[int]) -> list[Scene]:
    """BDD's frames with the detector's labels. A rider is learned as a person."""
    return [
        Scene(scene.image, scene.boxes, [BDD_LABELS[label] for label in scene.labels])
        for _, scene in road_frames("bdd", folds)
    ]


def picture_of(scene: Scene) -> NDArray[np.uint8]:
    """Its RGB. Some files have an opaque fourth channel."""
    image = scene.image
    return (image if isinstance(image, np.ndarray) else read_image(str(image)))[..., :3]
