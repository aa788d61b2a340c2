"""The crops that `signs` learns from: GTSRB's 43 classes, and all that is none of them."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from recipes.classifiers.crops import FOLDS, UNSURE, Bytes, Cuts, cached, cut_boxes, model_labels
from recipes.classifiers.drawn_signs import NONE
from recipes.data import data_path

SIZE = 32
CONTEXT = 1.25

CLASSES = (
    *(f"speed limit {limit}" for limit in (20, 30, 50, 60, 70, 80)),
    "end of speed limit 80",
    "speed limit 100",
    "speed limit 120",
    "no overtaking",
    "no overtaking for trucks",
    "priority at next junction",
    "priority road",
    "give way",
    "stop",
    "no vehicles",
    "no trucks",
    "no entry",
    "general danger",
    "bend to the left",
    "bend to the right",
    "double bend",
    "uneven road",
    "slippery road",
    "road narrows on the right",
    "road works",
    "traffic lights ahead",
    "pedestrians",
    "children",
    "cyclists",
    "ice or snow",
    "wild animals",
    "end of all restrictions",
    "turn right ahead",
    "turn left ahead",
    "ahead only",
    "ahead or right",
    "ahead or left",
    "keep right",
    "keep left",
    "roundabout",
    "end of no overtaking",
    "end of no overtaking for trucks",
)

# What each class is in a mirror, where that is a class too.
MIRRORED = {same: same for same in (11, 12, 13, 15, 17, 18, 22, 26, 30, 35)}
for _one, _other in ((19, 20), (33, 34), (36, 37), (38, 39)):
    MIRRORED |= {_one: _other, _other: _one}


def gtsrb(work: Path) -> Cuts:
    """The official training crops. Each class's tracks take the folds in turn."""

    def read() -> Cuts:
        rows = []
        for folder in sorted(data_path("road", "gtsrb").iterdir()):
            for index, track in enumerate(sorted(folder.iterdir())):
                for frame, path in enumerate(sorted(track.iterdir())):
                    with Image.open(path) as picture:
                        image = np.asarray(picture)
                    fold, box = (index + 1) % FOLDS, (0, 0, SIZE, SIZE)
                    rows.append((image, int(folder.name), fold, False, box, track.name, frame))
        return Cuts(*(np.array(column) for column in zip(*rows, strict=True)))

    return cached(work / "gtsrb.npz", read)


def boxed(work: Path, folder: str) -> Cuts:
    """The signs in a folder of frames, with their classes, NONE or UNSURE.

    signs.csv has the model-labelled classes of those that their own data set does not tell.
    """
    labels = {"traffic sign"} if folder == "bdd" else None
    cuts = cached(
        work / f"{folder}-signs.npz", lambda: cut_boxes(folder, labels, CONTEXT, (SIZE, SIZE), 9)
    )
    if folder == "gtsdb":
        return replace(cuts, label=cuts.label.astype(int))
    told = model_labels("signs.csv", folder)
    usual = {"stop": CLASSES.index("stop"), "speedlimit": UNSURE}
    pairs = zip(cuts.row, cuts.label, strict=True)
    classes = np.array([told.get(row, usual.get(name, NONE)) for row, name in pairs])
    # The close-ups' speed limits are all kept for scoring.
    return replace(cuts, label=classes, fold=np.where(cuts.label == "speedlimit", 0, cuts.fold))


def clutter() -> Bytes:
    """Windows without a sign from GTSDB's and KITTI's frames, but for fold 0."""
    with np.load(data_path("traffic", "traffic_clutter.npz")) as data:
        framed = np.isin(data["source"], ("gtsdb_clutter", "kitti_frame_clutter"))
        images = data["images"][framed & (data["fold"] != 0)]
    return np.array([Image.fromarray(image).reduce(2) for image in images])
