"""Reading pictures and animations, and writing pictures, through Pillow and libjpeg-turbo."""

from huelex.io.image._animations import open_as_clip
from huelex.io.image._masks import read_mask
from huelex.io.image._pictures import read_image, read_size
from huelex.io.image._profiles import apply_profile, is_srgb
from huelex.io.image._writing import PICTURE_FORMATS, save_picture, write_image

__all__ = [
    "PICTURE_FORMATS",
    "apply_profile",
    "is_srgb",
    "open_as_clip",
    "read_image",
    "read_mask",
    "read_size",
    "save_picture",
    "write_image",
]
