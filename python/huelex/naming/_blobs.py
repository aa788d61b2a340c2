"""Connected regions of one term. cpp/naming/blobs.cpp describes the method."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from huelex import _core


class Blob(NamedTuple):
    """Pixels of one term that touch at an edge or a corner, from `Lexicon.blobs`."""

    box: tuple[int, int, int, int]
    """x0, y0, x1, y1, without the far edge."""
    centroid: tuple[float, float]
    """x, y: the mean column and row of its pixels."""
    area: int
    """The number of its pixels."""
    term: str
    """The name of its colour."""


def find_blobs(
    labels: NDArray[np.uint8],
    terms: tuple[str, ...],
    wanted: Sequence[int],
    min_area: float,
    threads: int,
) -> list[Blob]:
    """The blobs of the `wanted` labels, largest first. No other thread may write to `labels`."""
    if labels.ndim != 2:
        raise ValueError(f"blobs need one picture, of shape (H, W, 3 or 4), not {labels.shape}")
    if not isinstance(min_area, int | float | np.number) or not (min_area == 0 or min_area >= 1):
        raise ValueError(f"min_area must be a number of pixels, not {min_area!r}")
    least = int(np.ceil(min(min_area, labels.size + 1)))
    return _core.find_blobs(Blob, labels, terms, wanted, least, threads)
