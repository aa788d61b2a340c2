"""Fitting lexicons to named colours, teaching single terms, and scoring the result."""

from huelex.fitting.fits import METHODS, fit, fit_borders
from huelex.fitting.scores import Calibration, agreement, calibration_error
from huelex.fitting.teaching import teach

__all__ = [
    "METHODS",
    "Calibration",
    "agreement",
    "calibration_error",
    "fit",
    "fit_borders",
    "teach",
]
