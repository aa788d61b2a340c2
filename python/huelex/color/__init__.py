"""Accepted forms of pixels, video frames and colour spaces."""

from huelex.color._boxes import (
    Box,
    BoxError,
    Boxes,
    BoxRule,
    as_box,
    as_boxes,
    parse_box,
    valid_boxes,
)
from huelex.color._checks import as_array, as_mask, as_threads, choice, member, output_array
from huelex.color._frame import Frame
from huelex.color._pixels import ImageLike, Layout, Pixels, is_encoded, is_pil_image, view_pixels
from huelex.color._spaces import SPACES, convert, mean_color, rgb_to_lab, to_i420, to_rgb
from huelex.color._text import format_color, parse_color

__all__ = [
    "SPACES",
    "Box",
    "BoxError",
    "BoxRule",
    "Boxes",
    "Frame",
    "ImageLike",
    "Layout",
    "Pixels",
    "as_array",
    "as_box",
    "as_boxes",
    "as_mask",
    "as_threads",
    "choice",
    "convert",
    "format_color",
    "is_encoded",
    "is_pil_image",
    "mean_color",
    "member",
    "output_array",
    "parse_box",
    "parse_color",
    "rgb_to_lab",
    "to_i420",
    "to_rgb",
    "valid_boxes",
    "view_pixels",
]
