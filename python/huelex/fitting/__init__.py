"""Fitting lexicons to named colours, teaching single terms, and scoring the result."""

from huelex.fitting.fits import METHODS, fit
from huelex.fitting.scores import Calibration, agreement, calibration_error

__all__ = ["METHODS", "Calibration", "agreement", "calibration_error", "fit"]
