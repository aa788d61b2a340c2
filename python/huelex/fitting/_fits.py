"""From named colours to a lexicon."""

from collections.abc import Iterable
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from huelex.color import SPACES, ImageLike, Layout, choice, convert, to_rgb
from huelex.fitting._paper import fit_border, fit_term
from huelex.fitting._scores import checked_votes
from huelex.fitting.joint import fit_joint
from huelex.naming import Doubles, Lexicon, index_terms, unit_length

Method = Literal["joint", "paper"]
METHODS = ("joint", "paper")

# No colour lies this far out in any space, and the float32 kernels need a limit.
_FARTHEST = 1e4
# A vote this much smaller than the largest counts for nothing, and its square would underflow.
_FAINTEST = 1e-30


def fit(
    colors: ImageLike,
    weights: ArrayLike,
    terms: Iterable[str],
    method: Method = "joint",
    *,
    layout: Layout = "rgb",
    space: str = "lab",
    seed: int = 0,
    metadata: dict[str, Any] | None = None,
    threads: int | None = None,
) -> Lexicon:
    """Fit one ellipsoid to each term.

    Parameters
    ----------
    colors : array of shape (N, 3) or (N, 4)
        Pixels in any accepted form. Those that are NaN or less than half opaque are left out.
    weights : array of shape (N, T)
        How often each colour got each name: counts, shares or ones and zeros.
    terms : T names
    method : "joint" or "paper"
        "joint" lets the terms compete, tolerates wrong names and calibrates the memberships.
        "paper" fits each term alone by SLSQP, and counts every row once whatever its total.
    space : "lab", "luv", "lsy", "dkl" or "oklab"
    seed : int
        The same data and seed give the same lexicon, on any number of threads.

    Raises
    ------
    ValueError
        If the shapes disagree, a weight is negative or not finite, or a term has no colour.
    """
    chosen = METHODS[choice("method", method, METHODS)]
    space = SPACES[choice("space", space, SPACES)]
    names, points, votes, used = _checked(colors, weights, terms, space, layout, threads)

    if chosen == "joint":
        parameters = fit_joint(points, votes, unit=unit_length(space), seed=seed, threads=threads)
    else:
        truth = votes / votes.sum(axis=1, keepdims=True)
        parameters = np.array([fit_term(points, column, threads) for column in truth.T])

    notes = {"method": chosen, "seed": int(seed), **(metadata or {})}
    lexicon = Lexicon(names, parameters, space, metadata=notes)
    if layout.lower() == "native":
        return lexicon
    rgb = to_rgb(colors, layout=layout, threads=threads)[used]
    labels = lexicon.label(rgb, threads=threads)
    shown = [display_color(rgb, votes[:, t], labels == t) for t in range(len(names))]
    return Lexicon(names, parameters, space, shown, notes)


def fit_borders(
    colors: ImageLike,
    sides: ArrayLike,
    terms: Iterable[str],
    *,
    layout: Layout = "rgb",
    space: str = "lab",
    threads: int | None = None,
) -> Lexicon:
    """Fit each term's surface through the colours at which people put its borders.

    `sides` (N, T) is true where a colour lies on a border of that term. Each term needs nine.
    """
    space = SPACES[choice("space", space, SPACES)]
    names, points, votes, _ = _checked(colors, sides, terms, space, layout, threads)
    parameters = []
    for name, column in zip(names, votes.T, strict=True):
        if len(np.unique(points[column > 0], axis=0)) < 9:
            raise ValueError(f"{name} needs at least 9 different colours on its borders")
        parameters.append(fit_border(points[column > 0], space, threads))
    return Lexicon(names, parameters, space, metadata={"method": "borders"})


def _checked(
    colors: ImageLike,
    weights: ArrayLike,
    terms: Iterable[str],
    space: str,
    layout: Layout,
    threads: int | None,
) -> tuple[tuple[str, ...], Doubles, Doubles, NDArray[np.intp]]:
    """Return the terms, the coordinates and votes of the rows that count, and which those are."""
    if isinstance(terms, str):
        raise TypeError(f"terms must be a list of names, not the one string {terms!r}")
    names = tuple(terms)
    index_terms(names)
    points = convert(colors, space, layout=layout, threads=threads).astype(np.float64)
    if (np.abs(points) > _FARTHEST).any():
        raise ValueError(f"native coordinates must lie between {-_FARTHEST:g} and {_FARTHEST:g}")
    votes = checked_votes(weights, points.shape[:-1], len(names))
    votes = votes / (votes.max(initial=0) or 1)
    votes[votes < _FAINTEST] = 0
    used = np.flatnonzero(np.isfinite(points).all(axis=1) & votes.any(axis=1))
    points, votes = points[used], votes[used]
    if empty := [name for name, column in zip(names, votes.T, strict=True) if not column.any()]:
        raise ValueError(f"no colour is named {', '.join(empty)}; every term needs an example")
    return names, points, votes, used


def display_color(
    rgb: NDArray[np.uint8], votes: Doubles, named: NDArray[np.bool_]
) -> NDArray[np.uint8]:
    """Return the example nearest a term's mean, preferring those that the term does name."""
    examples = votes > 0
    if (examples & named).any():
        examples &= named
    own = rgb[examples]
    mean = np.average(own, axis=0, weights=votes[examples])
    return np.asarray(own[np.square(own - mean).sum(axis=1).argmin()])
