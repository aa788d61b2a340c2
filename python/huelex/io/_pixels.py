"""Pixels from whatever a call takes as a picture: an array, a frame, a file or a PIL image."""

from typing import cast

from huelex.color import Frame, ImageLike, Layout, Pixels, is_encoded, is_pil_image, view_pixels
from huelex.io._files import PictureSource


def as_pixels(image: ImageLike, layout: Layout = "rgb") -> Pixels:
    """Do as `view_pixels` does, after decoding a file or a PIL image. A file knows its layout."""
    if is_encoded(image):
        from huelex.io.image import read_image  # Arrays alone never load Pillow.

        decoded = read_image(cast(PictureSource, image))
        image = decoded if is_pil_image(image) else Frame.from_rgb(decoded)
    return view_pixels(image, layout)
