"""Pictures from other cameras, with boxes from a teacher where people drew none.

The teacher's sure boxes are objects, and its doubtful ones are neither objects nor background.
"""

from collections.abc import Collection

import numpy as np

from huelex.recognition.detection import Scene
from huelex.recognition.detection._geometry import areas
from recipes.data import data_path, read_rows
from recipes.road.frames import LABELS, picture_of, road_frames
from recipes.road.peers import yolox

_TAUGHT = ("car", "truck", "person", "bike")
_SURE, _DOUBTFUL = 0.5, 0.12
_EVERYDAY_WEIGHT = 2


def taught_scenes(folds: Collection[int]) -> list[Scene]:
    """German and other roads with their own signs and lights, and everyday photographs."""
    scenes = []
    for folder, width in (("gtsdb", 640), ("roadsigns", 480)):
        for _, scene in road_frames(folder, folds):
            labels = ["light" if label == "trafficlight" else "sign" for label in scene.labels]
            scenes.append(_taught(Scene(scene.image, scene.boxes, labels, labeled=_TAUGHT), width))
    for row in read_rows("scenes", "pictures.csv"):
        if row["source"] in ("bsds", "camvid") and int(row["fold"]) in folds:
            path = data_path("scenes", "pictures", f"{row['picture']}.jpg")
            labeled = LABELS if row["kind"] == "everyday" else _TAUGHT
            scenes.append(_taught(Scene(path, labeled=labeled, weight=_EVERYDAY_WEIGHT), 480))
    return scenes


def _taught(scene: Scene, width: int) -> Scene:
    boxes, scores, labels = yolox(picture_of(scene), width)
    wanted = np.isin(labels, _TAUGHT) & (areas(boxes) > 4)
    sure = wanted & (scores >= _SURE)
    return Scene(
        scene.image,
        np.concatenate([scene.boxes, boxes[sure]]),
        [*scene.labels, *np.array(labels, str)[sure]],
        labeled=scene.labeled,
        ignored=boxes[wanted & ~sure & (scores >= _DOUBTFUL)],
        weight=scene.weight,
    )
