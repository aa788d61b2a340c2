"""Reading pictures, through Pillow."""

from huelex.io.image._pictures import decode, decode_view, open_picture, read_image, read_mask

__all__ = ["decode", "decode_view", "open_picture", "read_image", "read_mask"]
