"""Average precision at an IoU of 0.5, on frames that training never saw.

Cars and people count from 3% of the frame's width in height, and lights and signs from 2%. A
detection is not wrong if it is smaller than that, or matches a smaller object, a truck or bus (for
cars), or a rider (for people).
"""

from collections.abc import Callable, Sequence

import cv2
import numpy as np

from huelex.media.annotations import read_scenes
from huelex.recognition.detection import Scene, average_precision
from huelex.recognition.detection._geometry import coverage, extents, iou
from recipes.data import data_path
from recipes.road.design import WIDTH
from recipes.road.frames import BDD_LABELS, LABELS, TEST_FOLD, picture_of, road_frames
from recipes.road.peers import Found, Picture

_EXCUSED = {"car": ("truck", "bus"), "person": ("rider",)}
_HEIGHTS = {"light": 0.02 * WIDTH, "sign": 0.02 * WIDTH}
_SIZES = {"under 32 pixels": (0, 32), "32 to 96": (32, 96), "over 96": (96, np.inf)}
_WATCHED = 900  # The first frames of the test fold were scored during training.
_CLOSE = 70  # The height from which a person makes a close-up.

Detect = Callable[[Picture], Found]


def bdd_scores(detect: Detect) -> dict[str, dict[str, float]]:
    """For all frames, by day and night and by the objects' heights: each label's score."""
    rows, scenes = zip(*road_frames("bdd", [TEST_FOLD]), strict=True)
    found = [detect(picture_of(scene)) for scene in scenes]
    table = {"all": {label: _score(scenes, found, label) for label in LABELS}}
    rest = scenes[_WATCHED:], found[_WATCHED:]
    table["not watched"] = {label: _score(*rest, label) for label in LABELS}
    for name, night in (("day", "0"), ("night", "1")):
        chosen = [i for i, row in enumerate(rows) if row["night"] == night]
        part = [scenes[i] for i in chosen], [found[i] for i in chosen]
        table[name] = {label: _score(*part, label) for label in LABELS}
    for name, heights in _SIZES.items():
        table[name] = {label: _score(scenes, found, label, *heights) for label in LABELS}
    return table


def kitti_cars(detect: Detect) -> float:
    """Every car counts, however much of it is hidden. Vans and lorries need not be found."""
    vehicles = ["Car", "Van", "Truck"]
    folder = data_path("traffic", "frames_kitti")
    scenes = read_scenes(folder, classes={"car": vehicles}, optional=vehicles[1:])
    pictures = [picture_of(scene) for scene in scenes]
    height = 0.03 * pictures[0].shape[1]
    return average_precision(scenes, map(detect, pictures), "car", min_height=height).average


def close_people(detect: Detect) -> float:
    """Enlarged windows of the test frames, in which a person fills two thirds of the height."""
    scenes = []
    for _, scene in road_frames("bdd", [TEST_FOLD]):
        boxes = _of_label(scene, "person").boxes
        heights = extents(boxes)[:, 1]
        if heights.max(initial=0) >= _CLOSE:
            box, height = boxes[heights.argmax()], heights.max()
            x0, y0, x1, y1 = (box + height * np.array([-0.8, -0.25, 0.8, 0.25])).clip(0).astype(int)
            cut = picture_of(scene)[y0:y1, x0:x1]
            large = cv2.resize(cut, None, fx=3, fy=3, interpolation=cv2.INTER_CUBIC)
            window = np.asarray(large, np.uint8)
            boxes = (boxes - (x0, y0, x0, y0)) * 3
            shown = coverage(boxes, np.array([(0, 0, *window.shape[1::-1])], np.float32))
            wanted = (shown > 0.9) & (heights > height / 2)
            labels = ["person"] * int(wanted.sum())
            scenes.append(Scene(window, boxes[wanted], labels, ignored=boxes[~wanted]))
    return average_precision(scenes, (detect(picture_of(x)) for x in scenes), "person").average


def _score(
    scenes: Sequence[Scene],
    found: Sequence[Found],
    label: str,
    shortest: float = 0,
    tallest: float = np.inf,
) -> float:
    truth = [_of_label(scene, label, tallest) for scene in scenes]
    if tallest < np.inf:  # As with small ones, a detection that is too tall is not wrong.
        found = [_shorter_or_right(*pair, tallest) for pair in zip(found, truth, strict=True)]
    shortest = max(shortest, _HEIGHTS.get(label, 0.03 * WIDTH))
    return average_precision(truth, found, label, min_height=shortest).average


def _of_label(scene: Scene, label: str, tallest: float = np.inf) -> Scene:
    excused = np.isin(scene.labels, _EXCUSED.get(label, ()))
    own = excused | np.array([BDD_LABELS[name] == label for name in scene.labels], bool)
    difficult = excused | (extents(scene.boxes)[:, 1] >= tallest)
    return Scene(scene.image, scene.boxes[own], [label] * int(own.sum()), difficult=difficult[own])


def _shorter_or_right(found: Found, truth: Scene, tallest: float) -> Found:
    right = iou(found.boxes, truth.boxes[~truth.difficult]).max(axis=1, initial=0) >= 0.5
    kept = np.flatnonzero(right | (extents(found.boxes)[:, 1] < tallest))
    return Found(found.boxes[kept], found.scores[kept], [found.labels[i] for i in kept])
