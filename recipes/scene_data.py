"""The named regions of real scenes, and their scores."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from PIL import Image

from recipes.data import data_path, read_rows
from recipes.naming_data import BASIC_TERMS, Bytes

# A road picture counts as taken at night if the median grey level of its top third is below this.
_NIGHT_LEVEL = 50


class NamedRegion(NamedTuple):
    """Where `Scene.numbers` is `number`, the name is `term`, and any of `accepted` will do."""

    number: int
    term: int
    accepted: tuple[int, ...]
    what: str


@dataclass(frozen=True, eq=False)
class Scene:
    """One picture, "everyday" or "road" in `kind`. Terms are indices into `BASIC_TERMS`."""

    name: str
    kind: str
    group: str
    fold: int
    night: bool
    image: Bytes
    numbers: Bytes
    regions: tuple[NamedRegion, ...]


class Score(NamedTuple):
    """The shares of a region's pixels that get its term, and that get no accepted one."""

    right: float
    wrong: float

    def __str__(self) -> str:
        return f"{self.right:.3f} / {self.wrong:.3f}"


@cache
def load_scenes() -> tuple[Scene, ...]:
    regions: dict[str, list[NamedRegion]] = {}
    for row in read_rows("scenes", "regions.csv"):
        terms = tuple(BASIC_TERMS.index(term) for term in (row["term"], *row["also"].split()))
        region = NamedRegion(int(row["region"]), terms[0], terms, row["what"])
        regions.setdefault(row["picture"], []).append(region)

    def read(name: str, mode: str) -> Bytes:
        with Image.open(data_path("scenes", "pictures", name)) as picture:
            return np.asarray(picture.convert(mode))

    scenes = []
    for row in read_rows("scenes", "pictures.csv"):
        name = row["picture"]
        image = read(f"{name}.jpg", "RGB")
        top = np.median(image[: len(image) // 3 : 4, ::4].mean(axis=2))
        scenes.append(
            Scene(
                name=name,
                kind=row["kind"],
                group=row["group"],
                fold=int(row["fold"]),
                night=row["kind"] == "road" and bool(top < _NIGHT_LEVEL),
                image=image,
                numbers=read(f"{name}_regions.png", "L"),
                regions=tuple(regions.get(name, ())),
            )
        )
    return tuple(scenes)


def region_scores(scene: Scene, labels: Bytes) -> list[Score]:
    """Score `labels` (H, W), which are indices into `BASIC_TERMS`, on each region of a scene."""
    scores = []
    for region in scene.regions:
        counts = np.bincount(labels[scene.numbers == region.number], minlength=len(BASIC_TERMS))
        shares = counts / counts.sum()
        scores.append(Score(shares[region.term], 1 - shares[list(region.accepted)].sum()))
    return scores


def scene_scores(scenes: Iterable[Scene], label: Callable[[Scene], Bytes]) -> dict[str, Score]:
    """Return the mean score for "everyday" and "road", and for the road by "day" and "night"."""
    parts: dict[str, list[Score]] = {"everyday": [], "road": [], "day": [], "night": []}
    for scene in scenes:
        scores = region_scores(scene, label(scene))
        parts[scene.kind] += scores
        if scene.kind == "road":
            parts["night" if scene.night else "day"] += scores
    return {name: Score(*np.mean(scores, axis=0)) for name, scores in parts.items() if scores}
