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
# Each folder's width for the teacher, and its weight. Neither is background for signs, so many
# close-ups would teach that anything large may be one.
_ROADS = {"gtsdb": (640, 1.0), "roadsigns": (480, 0.3)}
_EVERYDAY_WEIGHT, _PRODUCT_WEIGHT = 4, 1.5


def taught_scenes(folds: Collection[int]) -> list[Scene]:
    """German and other roads with their own signs and lights, and everyday photographs."""
    scenes = []
    for folder, (width, weight) in _ROADS.items():
        for _, scene in road_frames(folder, folds):
            labels = ["light" if label == "trafficlight" else "sign" for label in scene.labels]
            partly = Scene(scene.image, scene.boxes, labels, labeled=_TAUGHT, weight=weight)
            scenes.append(_taught(partly, width))
    for row in read_rows("scenes", "pictures.csv"):
        if row["source"] in ("bsds", "camvid") and int(row["fold"]) in folds:
            path = data_path("scenes", "pictures", f"{row['picture']}.jpg")
            labeled = LABELS if row["kind"] == "everyday" else _TAUGHT
            scenes.append(_taught(Scene(path, labeled=labeled, weight=_EVERYDAY_WEIGHT), 480))
    return scenes + product_scenes()


def product_scenes() -> list[Scene]:
    """eBay's cars, dresses, pots and shoes: large things, most of them indoors."""
    rows = read_rows("naming", "ebay", "index.csv")
    paths = (data_path("naming", "ebay", row["image"]) for row in rows)
    return [_taught(Scene(path, weight=_PRODUCT_WEIGHT), 320) for path in paths]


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
