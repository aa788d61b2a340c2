"""Scores of a lexicon against named colours."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from huelex.color import ImageLike, Layout
from huelex.naming import UNLABELED, Doubles, Lexicon


class Calibration(NamedTuple):
    """Mean distances between memberships and people's shares, weighted by votes."""

    all_terms: float
    named_term: float


def agreement(
    lexicon: Lexicon, colors: ImageLike, weights: ArrayLike, *, layout: Layout = "rgb"
) -> float:
    """Return the share of the votes, `weights` (N, T), cast for the lexicon's name of `colors`."""
    labels = lexicon.label(colors, layout=layout)
    votes, used = _counted(lexicon, labels, weights)
    return float(votes[np.arange(len(votes)), labels[used]].sum() / votes.sum())


def calibration_error(
    lexicon: Lexicon, colors: ImageLike, weights: ArrayLike, *, layout: Layout = "rgb"
) -> Calibration:
    """Compare each membership of `colors` with that term's share of the votes, `weights` (N, T).

    `all_terms` averages the absolute difference over every term. `named_term` takes it only for
    the term that names the colour, which leaves out the many easy zeros.
    """
    labels = lexicon.label(colors, layout=layout)
    votes, used = _counted(lexicon, labels, weights)
    totals = votes.sum(axis=1)
    errors = np.abs(lexicon.memberships(colors, layout=layout)[used] - votes / totals[:, None])
    named = errors[np.arange(len(errors)), labels[used]]
    return Calibration(
        float(np.average(errors.mean(axis=1), weights=totals)),
        float(np.average(named, weights=totals)),
    )


def _counted(
    lexicon: Lexicon, labels: NDArray[np.uint8], weights: ArrayLike
) -> tuple[Doubles, NDArray[np.bool_]]:
    votes = checked_votes(weights, labels.shape, len(lexicon.terms))
    used = (labels != UNLABELED) & votes.any(axis=1)
    if not used.any():
        raise ValueError("no colour has a vote")
    return votes[used], used


def checked_votes(weights: ArrayLike, color_shape: tuple[int, ...], terms: int) -> Doubles:
    """Return `weights` as floats, or raise unless it is one row of votes for each colour."""
    if len(color_shape) != 1:
        raise ValueError("colors must have shape (N, 3); flatten a picture with reshape(-1, 3)")
    votes = np.asarray(weights, dtype=np.float64)
    if votes.shape != (*color_shape, terms):
        raise ValueError(
            f"weights must have shape {(*color_shape, terms)}, a row for each colour and a column "
            f"for each term, not {votes.shape}"
        )
    if not np.isfinite(votes).all() or (votes < 0).any():
        raise ValueError("weights must be finite and not negative")
    return votes
