"""Receiver operating characteristics (ROC), as in Fawcett (2006).

A curve has a corner for each distinct score. Several curves are joined by vertical averaging.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Roc(NamedTuple):
    """The corners of a curve from (0, 0) to (1, 1)."""

    false_positive_rate: NDArray[np.float64]
    true_positive_rate: NDArray[np.float64]

    @property
    def equal_error_rate(self) -> float:
        """The rate, from 0 to 1, at which false positives and false negatives are as common."""
        false, true = self
        return float(np.interp(1, false + true, false))

    @property
    def area(self) -> float:
        """The area under the curve."""
        return float(np.trapezoid(self.true_positive_rate, self.false_positive_rate))


def roc_curve(scores: NDArray[np.floating], positive: NDArray[np.bool_]) -> Roc:
    """The curve of scores that are higher for positives. Both kinds must be present."""
    order = np.argsort(-scores, kind="stable")
    last_of_tie = np.flatnonzero(np.append(np.diff(scores[order]) != 0, True))
    true = np.append(0, np.cumsum(positive[order])[last_of_tie])
    false = np.append(0, last_of_tie + 1) - true
    return Roc(false / false[-1], true / true[-1])


def mean_roc(curves: Sequence[Roc]) -> Roc:
    """The mean true positive rate at each false positive rate."""
    rates = np.unique(np.concatenate([curve.false_positive_rate for curve in curves]))
    # A curve may rise vertically, so it is read both just before and at each rate.
    places = np.column_stack([np.nextafter(rates, -1), rates]).ravel()
    return Roc(rates.repeat(2), np.mean([np.interp(places, *curve) for curve in curves], axis=0))
