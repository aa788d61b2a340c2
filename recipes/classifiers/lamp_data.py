"""The crops that `lamps` learns from. They are kept with room around them, for moved boxes."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from recipes.classifiers.crops import CORNERS, UNSURE, Cuts, cached, cut, cut_boxes, model_labels
from recipes.data import data_path, read_rows

CLASSES = ("red", "yellow", "green", "off")
RED, YELLOW, GREEN, OFF = range(4)
CONTEXT = 1.2
STORED_CONTEXT = 2.0
STORED_SIZE = (48, 32)


def boxed(work: Path, folder: str) -> Cuts:
    """The lights in a folder of frames, with the model-labelled states of lamps.csv beside this."""
    label = "traffic light" if folder == "bdd" else "trafficlight"
    cuts = cached(
        work / f"{folder}-lights.npz",
        lambda: cut_boxes(folder, {label}, STORED_CONTEXT, STORED_SIZE, 6),
    )
    told = model_labels("lamps.csv", folder)
    return replace(cuts, label=np.array([told.get(row, UNSURE) for row in cuts.row]))


def given_states(dash: Cuts) -> NDArray[np.int64]:
    """The states that the data set's own road/lamps.csv gives to BDD's lights, or UNSURE."""
    told = {
        (Path(row["file"]).name, *(float(row[corner]) for corner in CORNERS)): row["state"]
        for row in read_rows("road", "lamps.csv")
    }
    names = (told.get((file, *box)) for file, box in zip(dash.source, dash.box, strict=True))
    numbers = {"red": RED, "yellow": YELLOW, "green": GREEN, "none": OFF, None: UNSURE}
    return np.array([numbers[name] for name in names])


def close(work: Path) -> Cuts:
    """traffic_lights.npz, whose crops show about CONTEXT times the light."""

    def read() -> Cuts:
        with np.load(data_path("traffic", "traffic_lights.npz")) as data:
            whole, count = (0, 0, 64, 64), len(data["label"])
            images = [
                cut(Image.fromarray(image), whole, STORED_CONTEXT / CONTEXT, STORED_SIZE)
                for image in data["images"]
            ]
            boxes = np.pad(data["orig_hw"][:, ::-1], ((0, 0), (2, 0))) / CONTEXT
            columns = data["label"].astype(int), data["fold"], np.zeros(count, bool), boxes
            return Cuts(np.array(images), *columns, data["path"], np.arange(count))

    return cached(work / "close-lights.npz", read)
