"""Lexicons of colour terms, and what they tell about pixels."""

from huelex.naming._blobs import Blob, find_blobs
from huelex.naming._display import records_html
from huelex.naming._lexicon import Lexicon
from huelex.naming._light import Light
from huelex.naming._loading import load, shipped_lexicons
from huelex.naming._regions import Region
from huelex.naming._shapes import (
    Doubles,
    angles_of,
    grey_line,
    rgb_grid,
    rotation,
    to_parameters,
    to_shape,
    unit_length,
)
from huelex.naming._stream import Stream
from huelex.naming._terms import UNLABELED, as_colors, index_terms, term_key

__all__ = [
    "UNLABELED",
    "Blob",
    "Doubles",
    "Lexicon",
    "Light",
    "Region",
    "Stream",
    "angles_of",
    "as_colors",
    "find_blobs",
    "grey_line",
    "index_terms",
    "load",
    "records_html",
    "rgb_grid",
    "rotation",
    "shipped_lexicons",
    "term_key",
    "to_parameters",
    "to_shape",
    "unit_length",
]
