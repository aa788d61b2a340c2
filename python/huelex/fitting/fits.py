"""From named colours to a lexicon."""

from collections.abc import Iterable
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from huelex.color import SPACES, Image, Layout, as_pixels, as_threads, convert, to_rgb
from huelex.color.checks import choice
from huelex.fitting.geometry import unit_length
from huelex.fitting.joint import fit_joint
from huelex.fitting.paper import fit_term
from huelex.fitting.scores import checked_votes
from huelex.naming import Lexicon
from huelex.naming.shapes import Floats
from huelex.naming.terms import index_terms

Method = Literal["joint", "paper"]
METHODS = ("joint", "paper")

# No colour lies this far out in any space, and the float32 kernels need a limit.
_FARTHEST = 1e4


def fit(
    colors: Image,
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
    if isinstance(terms, str):
        raise TypeError(f"terms must be a list of names, not the one string {terms!r}")
    names = tuple(terms)
    index_terms(names)
    chosen = METHODS[choice("method", method, METHODS)]
    space = SPACES[choice("space", space, SPACES)]
    as_threads(threads)

    pixels = as_pixels(colors, layout)
    votes = checked_votes(weights, pixels.shape, len(names))
    points = coordinates(colors, space, layout, threads)
    used = np.isfinite(points).all(axis=1) & votes.any(axis=1)
    points, votes = points[used], votes[used]
    if empty := [name for name, column in zip(names, votes.T, strict=True) if not column.any()]:
        raise ValueError(f"no colour is named {', '.join(empty)}; every term needs an example")
    votes /= votes.max()

    if chosen == "joint":
        parameters = fit_joint(points, votes, unit=unit_length(space), seed=seed, threads=threads)
    else:
        truth = votes / votes.sum(axis=1, keepdims=True)
        parameters = np.array([fit_term(points, column, threads) for column in truth.T])

    notes = {"method": chosen, "seed": int(seed), **(metadata or {})}
    lexicon = Lexicon(names, parameters, space, metadata=notes)
    if layout.lower() == "native":
        return lexicon
    rgb = to_rgb(pixels, threads=threads)[used]
    labels = lexicon.label(rgb, threads=threads)
    shown = [display_color(rgb, votes[:, t], labels == t) for t in range(len(names))]
    return Lexicon(names, parameters, space, shown, notes)


def coordinates(image: Image, space: str, layout: Layout, threads: int | None) -> Floats:
    """Return pixels as float64 coordinates in `space`; NaN where a pixel has no colour."""
    points = convert(image, space, layout=layout, threads=threads).astype(np.float64)
    if (np.abs(points) > _FARTHEST).any():
        raise ValueError(f"native coordinates must lie between {-_FARTHEST:g} and {_FARTHEST:g}")
    return points


def display_color(
    rgb: NDArray[np.uint8], votes: Floats, named: NDArray[np.bool_]
) -> NDArray[np.uint8]:
    """Return the example nearest a term's mean, preferring those that the term does name."""
    examples = votes > 0
    if (examples & named).any():
        examples &= named
    own = rgb[examples]
    mean = np.average(own, axis=0, weights=votes[examples])
    return np.asarray(own[np.square(own - mean).sum(axis=1).argmin()])
