"""The study of Gepperth et al. (2007) on the road crops, with CompactNet and COIL beside it.

    python -m recipes.recognition_study [--cache FOLDER] [PART ...]

Prints the tables of docs/research/recognition-study.md. Each fitted fold is kept in the cache, so
a run that is stopped goes on where it was. Empty the cache after changing the code.
"""

import argparse
import hashlib
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from huelex.recognition import SCNN, Classifier, CompactNet, Evaluation, VisualHierarchy, load
from huelex.recognition.classifiers._classifier import COLORS
from recipes.data import data_path

SETS = {"I": 1, "II": 2, "III": 3, "IV": 4}
CAR, SIGN = 1, 2
MODELS: dict[str, type[Classifier]] = {"VH": VisualHierarchy, "SCNN": SCNN}


class Study:
    def __init__(self, cache: Path) -> None:
        cache.mkdir(parents=True, exist_ok=True)
        self.cache = cache
        files = [np.load(data_path("traffic", f"traffic_{n}.npz")) for n in ("objects", "clutter")]
        self.crops, self.labels, self.levels, self.folds, sources = (
            np.concatenate([file[key] for file in files])
            for key in ("images", "label", "level", "fold", "source")
        )
        self.cameras = np.array([source.split("_")[0] for source in sources])

    def fitted(self, model: Classifier, crops: NDArray[Any], labels: NDArray[Any]) -> Classifier:
        """The model fitted to these crops: now, or by an earlier run."""
        digest = hashlib.sha1(
            repr(model.get_params()).encode() + crops.tobytes() + labels.tobytes()
        )
        path = self.cache / f"{model.kind}-{model.color}-{digest.hexdigest()[:16]}.huelex"
        if not path.exists():
            print(f"fitting {model} to {len(crops)} crops", file=sys.stderr)
            model.fit(crops, labels, progress=False).save(path)
        return load(path)

    def validate(self, model: Classifier, used: NDArray[np.bool_], bits: int = 32) -> Evaluation:
        crops, labels, folds = self.crops[used], self.labels[used], self.folds[used]
        classes = np.unique(labels)
        scores = np.empty((len(crops), len(classes)), np.float32)
        for fold in np.unique(folds):
            test = folds == fold
            fitted = self.fitted(model, crops[~test], labels[~test])
            if isinstance(fitted, CompactNet) and bits == 8:
                fitted = fitted.quantize(crops[~test])
            scores[test] = fitted.class_scores(crops[test])
        return Evaluation(classes, labels, scores, folds)

    def errors(
        self, result: Evaluation, used: NDArray[np.bool_], label: int
    ) -> tuple[float, float]:
        """Percent: against all other crops, and against those from the class's own cameras."""
        cameras = self.cameras[used]
        same = result.subset(np.isin(cameras, cameras[result.labels == label]))
        return 100 * result.equal_error_rates[label], 100 * same.equal_error_rates[label]

    def cell(self, model: Classifier, used: NDArray[np.bool_], label: int) -> str:
        return "{:.1f} ({:.1f})".format(*self.errors(self.validate(model, used), used, label))


def print_table(title: str, header: Iterable[str], rows: Iterable[Iterable[str]]) -> None:
    names = list(header)
    lines = [f"| {' | '.join(row)} |" for row in [names, ["---"] * len(names), *rows]]
    print(f"{title}\n", *lines, "", sep="\n", flush=True)


def paper_tables(study: Study) -> None:
    for title, label in [("Cars (the paper's Table 2)", CAR), ("Signs (its Table 3)", SIGN)]:
        rows = [
            [name, part, *(study.cell(model(c), study.levels <= level, label) for c in COLORS)]
            for name, model in MODELS.items()
            for part, level in SETS.items()
        ]
        print_table(title, ["Model", "Set", *COLORS], rows)


def signs_against_clutter(study: Study) -> None:
    rows = [
        [name, *(study.cell(model(color), study.labels != CAR, SIGN) for color in COLORS)]
        for name, model in MODELS.items()
    ]
    print_table("Signs against clutter", ["Model", *COLORS], rows)


def compact(study: Study) -> None:
    everything, rows = study.levels <= SETS["IV"], []
    for color, bits in [("rgb", 32), ("rgb", 8), ("grey", 32)]:
        result = study.validate(CompactNet(color), everything, bits)
        errors = [study.errors(result, everything, label) for label in (CAR, SIGN)]
        cells = [f"{overall:.2f} ({same:.2f})" for overall, same in errors]
        rows.append([color, str(bits), *cells, f"{100 - 100 * result.accuracy:.2f}"])
    print_table("CompactNet, set IV", ["Colour", "Bits", "Cars", "Signs", "Wrong labels"], rows)


def coil(study: Study) -> None:
    """Percent right, after training on the views at 0, 90, 180 and 270 degrees."""
    colored, grey = (
        np.load(data_path("traffic", f"{name}.npz"))
        for name in ("coil100_17objects", "coil20_gray32")
    )
    columns = []
    for file, train, color in [
        (grey, grey["view"] % 18 == 0, "grey"),
        *((colored, colored["angle"] % 90 == 0, color) for color in ("grey", "rgb", "names")),
    ]:
        crops, labels = file["images"], file["label"]
        pixels = crops @ [0.299, 0.587, 0.114] if color == "grey" and crops.ndim == 4 else crops
        pixels = pixels.reshape(len(crops), -1)
        nearest = labels[train][cdist(pixels[~train], pixels[train]).argmin(axis=1)]
        column = ["" if color == "names" else f"{100 * np.mean(nearest == labels[~train]):.1f}"]
        for model in (*MODELS.values(), CompactNet):
            fitted = study.fitted(model(color), crops[train], labels[train])
            column.append(f"{100 * fitted.score(crops[~train], labels[~train]):.1f}")
        columns.append(column)
    print_table(
        "COIL, four training views",
        ["Model", "COIL-20, grey", "17 of COIL-100, grey", "rgb", "names"],
        zip(["Nearest neighbour on pixels", *MODELS, "CompactNet"], *columns, strict=True),
    )


PARTS: dict[str, Callable[[Study], None]] = {
    "tables": paper_tables,
    "signs": signs_against_clutter,
    "compact": compact,
    "coil": coil,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}; or all")
    parser.add_argument("--cache", type=Path, default=Path("build/recognition-study"))
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - PARTS.keys():
        parser.error(f"there is no part {unknown.pop()}")
    study = Study(arguments.cache)
    for part in arguments.parts or PARTS:
        PARTS[part](study)


if __name__ == "__main__":
    main()
