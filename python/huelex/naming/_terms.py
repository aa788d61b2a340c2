"""The names of terms and their display colours."""

import unicodedata
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from huelex import _core
from huelex.color import parse_color, to_rgb

UNLABELED = 255
"""The label of a pixel that is NaN or less than half opaque."""


def term_key(term: str) -> str:
    """What two spellings of a term have in common: letter case is ignored, and "gray" is "grey"."""
    if not isinstance(term, str):
        raise TypeError(f"a term is a string, not {term!r}")
    return unicodedata.normalize("NFC", term.strip().casefold()).replace("gray", "grey")


def index_terms(terms: tuple[str, ...]) -> dict[str, int]:
    """The position of each term, by key. Refuses blank, unprintable and duplicate names."""
    if not 1 <= len(terms) <= 255:
        raise ValueError(f"terms: a lexicon has 1 to 255 terms, not {len(terms)}")
    positions: dict[str, int] = {}
    for position, term in enumerate(terms):
        key = term_key(term)
        _core.check_term_name(term.strip().encode(errors="surrogatepass"))
        if positions.setdefault(key, position) != position:
            raise ValueError(f"terms: {term!r} is a duplicate of {terms[positions[key]]!r}")
    return positions


def as_colors(colors: Iterable[Any], count: int) -> NDArray[np.uint8]:
    """Display colours, given as text or as pixels, as uint8 of shape (count, 3)."""
    if not isinstance(colors, np.ndarray) or colors.dtype.kind == "U":
        colors = np.array([parse_color(c) if isinstance(c, str) else to_rgb(c) for c in colors])
    if colors.shape != (count, 3):
        raise ValueError(f"colors must have shape ({count}, 3), one per term, not {colors.shape}")
    return to_rgb(colors)


def typical_colors(
    scores: Callable[[NDArray[np.uint8]], NDArray[np.float32]],
) -> NDArray[np.uint8]:
    """For each term, the sRGB colour nearest the middle of those that it names.

    A term that names none gets the colour where it comes closest to winning.
    """
    grid = (17 * np.indices((16, 16, 16)).reshape(3, -1).T).astype(np.uint8)
    z = scores(grid)
    colors = []
    for margin in (z - z.max(axis=1, keepdims=True)).T:
        own = grid[margin == margin.max()]
        colors.append(own[np.square(own - own.mean(axis=0)).sum(axis=1).argmin()])
    return np.array(colors)


def spare_color(colors: NDArray[np.uint8]) -> tuple[int, int, int]:
    """Magenta, or the nearest thing to it that no term has."""
    taken = {green for red, green, blue in colors.tolist() if red == blue == 255}
    return 255, min(set(range(256)) - taken), 255
