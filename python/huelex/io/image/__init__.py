"""Reading pictures and animations, through Pillow and libjpeg-turbo."""

from huelex.io.image._animations import open_as_clip
from huelex.io.image._masks import read_mask
from huelex.io.image._pictures import read_image, read_size
from huelex.io.image._profiles import apply_profile, is_srgb

__all__ = ["apply_profile", "is_srgb", "open_as_clip", "read_image", "read_mask", "read_size"]
