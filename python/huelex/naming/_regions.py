"""The colour of objects, given as boxes or masks."""

from collections.abc import Iterable
from itertools import repeat
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from huelex import _core
from huelex.color import Pixels, as_array, as_boxes, as_mask
from huelex.naming._display import records_html


class Region(NamedTuple):
    """What `Lexicon.describe` says of one box or mask."""

    term: str | None
    """The object's colour; None for an empty region."""
    confidence: float
    """That term's part of the vote, from 0 to 1."""
    runner_up: str | None
    """The next term."""
    shares: dict[str, float]
    """The share of each term among evenly spread pixels of the region, with no weighting."""

    def _repr_html_(self) -> str:
        return records_html([self], 1)


def describe(
    native: _core.Lexicon,
    terms: tuple[str, ...],
    pixels: Pixels,
    boxes: ArrayLike | None,
    masks: Iterable[ArrayLike] | None,
    threads: int,
) -> list[Region]:
    if masks is None:
        places = _inner_box(pixels.shape) if boxes is None else as_boxes(boxes, require="numbers")
        rows = _core.describe_boxes(native, terms, pixels, places, threads)
    elif boxes is None:
        if getattr(masks, "ndim", None) == 2:
            masks = [as_array(masks, "a mask")]
        kept = [as_mask(mask, pixels.shape) for mask in masks]
        rows = _core.describe_masks(native, terms, pixels, kept, threads)
    else:
        raise ValueError("give boxes or masks, not both")
    return list(map(tuple.__new__, repeat(Region), rows))


def _inner_box(shape: tuple[int, ...]) -> NDArray[np.float32]:
    """All of a picture but a thin border, which then shows what its background looks like."""
    height, width = (*shape, 0, 0)[:2]
    return np.array([0.03 * width, 0.03 * height, 0.97 * width, 0.97 * height], np.float32)
