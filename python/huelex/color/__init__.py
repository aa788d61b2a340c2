"""Accepted forms of pixels, video frames and colour spaces."""

from huelex.color.checks import as_mask, as_threads, output_array
from huelex.color.frame import Frame
from huelex.color.pixels import Image, Layout, Pixels, as_pixels
from huelex.color.spaces import SPACES, convert, mean_color, rgb_to_lab, to_i420, to_rgb
from huelex.color.text import format_color, parse_color

__all__ = [
    "SPACES",
    "Frame",
    "Image",
    "Layout",
    "Pixels",
    "as_mask",
    "as_pixels",
    "as_threads",
    "convert",
    "format_color",
    "mean_color",
    "output_array",
    "parse_color",
    "rgb_to_lab",
    "to_i420",
    "to_rgb",
]
