"""The colour-naming data sets, as arrays."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from huelex.naming._shapes import Doubles
from recipes.data import data_path, read_rows

Bytes = NDArray[np.uint8]

BASIC_TERMS = (
    *("black", "blue", "brown", "grey", "green", "orange"),
    *("pink", "purple", "red", "white", "yellow"),
)
ACHROMATIC_TERMS = ("black", "grey", "white")
CHROMATIC_TERMS = tuple(term for term in BASIC_TERMS if term not in ACHROMATIC_TERMS)
CATEGORIES = ("cars", "dresses", "pottery", "shoes")
FOLDS = 5


class Named(NamedTuple):
    """sRGB colours (N, 3) and the votes (N, T) that each term got for them."""

    colors: Bytes
    votes: Doubles


@dataclass(frozen=True, eq=False)
class Photograph:
    """One eBay photograph: `mask` marks the pixels of `image` that are called `label`."""

    name: str
    split: str
    category: str
    label: str
    fold: int
    image: Bytes
    mask: NDArray[np.bool_]

    @property
    def pixels(self) -> Bytes:
        return self.image[self.mask]


@cache
def load_photographs() -> tuple[Photograph, ...]:
    """Return the 396 photographs. Every fold has its share of each colour and category."""
    rows = read_rows("naming", "ebay", "index.csv")
    rows.sort(key=lambda row: (row["label"], row["category"], row["image"].rpartition("/")[2]))

    def read(name: str, mode: str) -> Bytes:
        with Image.open(data_path("naming", "ebay", name)) as picture:
            return np.asarray(picture.convert(mode))

    return tuple(
        Photograph(
            name=row["image"],
            split=row["split"],
            category=row["category"],
            label=row["label"],
            fold=number % FOLDS,
            image=read(row["image"], "RGB"),
            mask=read(row["mask"], "L") > 127,
        )
        for number, row in enumerate(rows)
    )


def row_colors(rows: Iterable[dict[str, str]]) -> Bytes:
    return np.array([[int(row[channel]) for channel in "rgb"] for row in rows], dtype=np.uint8)


def one_vote_each(labels: Iterable[str], terms: Sequence[str] = BASIC_TERMS) -> Doubles:
    return np.eye(len(terms))[[terms.index(label) for label in labels]]


def chart(study: str) -> Named:
    """Return the Munsell chips that "berlin_kay" or "sturges_whitfield" gives a name."""
    rows = [row for row in read_rows("naming", "munsell", "chips.csv") if row[study]]
    return Named(row_colors(rows), one_vote_each(row[study] for row in rows))


def survey(terms: Sequence[str] = BASIC_TERMS) -> Named:
    """Return the xkcd survey's in-gamut bins with the answers for each term.

    A term written "navyblue+midnightblue" gets the sum of those answers.
    """
    with np.load(data_path("naming", "human", "xkcd_c3.npz")) as data:
        names, inside = data["terms"].tolist(), data["in_gamut"].astype(bool)
        colors, counts = data["rgb"][inside].astype(np.uint8), data["counts"][inside]
    columns = [[names.index(name) for name in term.split("+")] for term in terms]
    votes = np.column_stack([counts[:, column].sum(axis=1) for column in columns]).astype(float)
    answered = votes.any(axis=1)
    return Named(colors[answered], votes[answered])
