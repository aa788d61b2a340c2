"""Accepted forms of pixels, video frames and colour spaces."""

from huelex.color._checks import as_array, as_mask, as_threads, choice, output_array
from huelex.color._frame import MATRICES, Frame
from huelex.color._pixels import Image, Layout, Pixels, is_encoded, view_pixels
from huelex.color._spaces import SPACES, convert, mean_color, rgb_to_lab, to_i420, to_rgb
from huelex.color._text import format_color, parse_color

__all__ = [
    "MATRICES",
    "SPACES",
    "Frame",
    "Image",
    "Layout",
    "Pixels",
    "as_array",
    "as_mask",
    "as_threads",
    "choice",
    "convert",
    "format_color",
    "is_encoded",
    "mean_color",
    "output_array",
    "parse_color",
    "rgb_to_lab",
    "to_i420",
    "to_rgb",
    "view_pixels",
]
