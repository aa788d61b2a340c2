"""The labelled road frames, their folds, and the scores that are reported on them."""

from collections.abc import Sequence
from pathlib import Path

from huelex.media.annotations import read_scenes
from huelex.recognition.detection import Precision, Scene, average_precision
from huelex.recognition.detection._precision import Found
from recipes.data import data_path, read_rows

FOLDS = range(5)
MIN_HEIGHTS = {"car": 40, "sign": 16}
_FOLDERS = ("frames_kitti", "frames_gtsdb")


def road_frames(for_training: bool) -> list[tuple[int, Scene]]:
    """Each frame with its fold.

    Vans are learned as cars, and need not be found. Lorries and the like are left out of training,
    but calling one a car is an error, as is calling a sign that is not red a sign.
    """
    scenes = read_scenes(
        *(data_path("traffic", folder) for folder in _FOLDERS),
        classes={"car": ["Car", "Van"], "sign": ["red_sign"]},
        ignore=["Truck", "Misc"] if for_training else [],
        optional=["Van"],
        max_truncation=0.3,
        max_occlusion=1,
    )
    folds = {
        data_path("traffic", folder, row["file"]): int(row["fold"])
        for folder in _FOLDERS
        for row in read_rows("traffic", folder, "frames.csv")
    }
    return [(folds[Path(str(scene.image))], scene) for scene in scenes]


def road_precisions(scenes: Sequence[Scene], found: Sequence[Found]) -> dict[str, Precision]:
    return {
        label: average_precision(scenes, found, label, min_height=height)
        for label, height in MIN_HEIGHTS.items()
    }


def summary(precisions: dict[str, Precision]) -> str:
    return "; ".join(
        f"{label} AP {result.average:.3f} ({result.objects} objects)"
        for label, result in precisions.items()
    )
