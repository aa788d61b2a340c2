"""The colour of objects, given as boxes or masks."""

import math
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from huelex import _core
from huelex.color import Pixels, as_array, as_boxes, as_mask
from huelex.naming._display import records_html
from huelex.naming._light import Light, native_light

_MASK_BYTES_AT_ONCE = 2**26


class Region(NamedTuple):
    """What `Lexicon.describe` says of one box or mask."""

    term: str | None
    """The name of the object's colour; None for an empty region."""
    confidence: float
    """The probability that the term is right."""
    runner_up: str | None
    """The next most likely term."""
    shares: dict[str, float]
    """The share of each term among evenly spread pixels of the region, with no weighting."""
    color: tuple[int, int, int] | None
    """The object's own colour in 8-bit sRGB, with the light discounted."""
    palette: list[tuple[str, float]]
    """One to three terms with their shares of the object's surface, starting with `term`."""

    def _repr_html_(self) -> str:
        return records_html([self], 1)


def describe(
    native: _core.Lexicon,
    terms: tuple[str, ...],
    pixels: Pixels,
    boxes: ArrayLike | None,
    masks: Iterable[ArrayLike] | None,
    light: Light | None,
    threads: int,
) -> list[Region]:
    known = native_light(light)
    if masks is None:
        if boxes is None:
            places = np.array(_core.find_subject(pixels), np.float32)
        else:
            places = as_boxes(boxes, require="numbers")
        return _core.describe_boxes(Region, native, terms, pixels, places, known, threads)
    if boxes is not None:
        raise ValueError("give boxes or masks, not both")
    regions = []
    for batch in _batches(masks, pixels.shape):
        regions += _core.describe_masks(Region, native, terms, pixels, batch, known, threads)
    return regions


def _batches(
    masks: Iterable[ArrayLike], shape: tuple[int, ...]
) -> Iterator[list[NDArray[np.uint8]]]:
    if getattr(masks, "ndim", None) == 2:
        masks = [as_array(masks, "a mask")]
    # A generator may reuse its array, so each of its masks is described before the next is made.
    held = isinstance(masks, list | tuple) or hasattr(masks, "ndim")
    count = max(1, _MASK_BYTES_AT_ONCE // max(1, math.prod(shape))) if held else 1
    rest = iter(masks)
    while batch := [as_mask(mask, shape) for mask in islice(rest, count)]:
        yield batch
