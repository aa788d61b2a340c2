"""Fitting lexicons to named colours, teaching single terms, and scoring the result."""

from huelex.fitting._correcting import correct
from huelex.fitting._examples import selected_pixels
from huelex.fitting._fits import METHODS, fit, fit_borders
from huelex.fitting._pooling import cell_index, cell_means
from huelex.fitting._scores import Calibration, agreement, calibration_error
from huelex.fitting._teaching import teach

__all__ = [
    "METHODS",
    "Calibration",
    "agreement",
    "calibration_error",
    "cell_index",
    "cell_means",
    "correct",
    "fit",
    "fit_borders",
    "selected_pixels",
    "teach",
]
