"""Reading pictures and animations, through Pillow and libjpeg-turbo."""

from huelex.io.image._animations import open_as_clip
from huelex.io.image._masks import read_mask
from huelex.io.image._pictures import read_image, read_size

__all__ = ["open_as_clip", "read_image", "read_mask", "read_size"]
