"""Pixels from whatever a call takes as a picture: an array, a frame, a path or a PIL image."""

import os
from typing import cast

from huelex._typing import StrPath
from huelex.color import Frame, ImageLike, Layout, Pixels, is_encoded, view_pixels


def as_pixels(image: ImageLike, layout: Layout = "rgb") -> Pixels:
    """Do as `view_pixels` does, after decoding a path or a PIL image. A file knows its layout."""
    if is_encoded(image):
        from huelex.io.image import read_image  # Arrays alone never load Pillow.

        decoded = read_image(cast(StrPath, image))
        image = Frame.from_rgb(decoded) if isinstance(image, str | os.PathLike) else decoded
    return view_pixels(image, layout)
