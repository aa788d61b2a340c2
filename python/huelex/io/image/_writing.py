"""Writing pictures."""

import io
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from huelex._typing import StrPath
from huelex.color import Frame, ImageLike, Layout, as_array, to_rgb
from huelex.io._files import suffix_of
from huelex.io._output import write_output
from huelex.io.image._pictures import read_image

_JPEG = {"format": "JPEG", "quality": 92, "subsampling": 0}
_TIFF = {"format": "TIFF", "compression": "tiff_adobe_deflate"}
PICTURE_FORMATS: dict[str, dict[str, Any]] = {
    ".png": {"format": "PNG", "compress_level": 1},
    ".jpg": _JPEG,
    ".jpeg": _JPEG,
    ".webp": {"format": "WEBP", "lossless": True, "method": 0},
    ".tif": _TIFF,
    ".tiff": _TIFF,
    ".bmp": {"format": "BMP"},
}
_OPAQUE_FORMATS = ("JPEG", "BMP")


def write_image(
    path: StrPath, image: ImageLike, overwrite: bool = False, *, layout: Layout = "rgb"
) -> None:
    """Write an 8-bit sRGB picture. The file takes its name only once it is whole.

    Parameters
    ----------
    path : ends in .png, .jpg, .webp, .tif or .bmp
        All but JPEG are lossless. JPEG and BMP cannot hold transparent pixels.
    image : array of shape (H, W, 3 or 4) or (H, W), Frame or PIL image
        One of shape (H, W) is grey, or black and white if it is a boolean mask.
    overwrite : bool
        Replace an existing file.
    layout : "rgb" or "bgr"
    """
    if not isinstance(path, str) and not hasattr(path, "__fspath__"):
        raise TypeError("write_image takes the path first, and then the picture")
    settings = PICTURE_FORMATS.get(suffix_of(path))
    if settings is None:
        known = " ".join(PICTURE_FORMATS)
        raise ValueError(f"cannot write {path}: its name must end in one of {known}")
    picture = _as_picture(image, layout)
    if picture.mode == "RGBA" and settings["format"] in _OPAQUE_FORMATS:
        raise ValueError(f"cannot write {path}: the picture has transparent pixels; write a .png")
    write_output(path, _encoded(picture, settings), overwrite)


def save_picture(picture: Image.Image, file: Path, **settings: Any) -> None:
    """Write a Pillow image, with the settings of its `save`."""
    file.write_bytes(_encoded(picture, settings))


def _encoded(picture: Image.Image, settings: dict[str, Any]) -> bytes:
    """Given a file, some of Pillow's encoders would miss a last write that is cut."""
    encoded = io.BytesIO()
    picture.save(encoded, **settings)
    return encoded.getvalue()


def _as_picture(image: ImageLike, layout: Layout) -> Image.Image:
    if isinstance(image, Frame):
        return Image.fromarray(to_rgb(image))
    if isinstance(image, Image.Image):
        image = read_image(image)
    array = as_array(image, "a picture")
    if array.ndim not in (2, 3) or not array.size:
        raise ValueError(f"a picture has shape (H, W, 3 or 4) or (H, W), not {array.shape}")
    if array.ndim == 2:
        return Image.fromarray(array if array.dtype == bool else _as_bytes(array)).convert("L")
    if (
        array.shape[2] == 3
        and array.dtype == np.uint8
        and layout == "rgb"
        and array.flags.c_contiguous
    ):
        return Image.fromarray(array)
    if array.shape[2] != 4:
        return Image.fromarray(to_rgb(array, layout=layout))
    picture = Image.fromarray(to_rgb(array[..., :3], layout=layout))
    if (alpha := _as_bytes(array[..., 3])).min() < 255:
        picture.putalpha(Image.fromarray(alpha))
    return picture


def _as_bytes(channel: NDArray[Any]) -> NDArray[np.uint8]:
    return to_rgb(np.broadcast_to(channel[..., None], (*channel.shape, 3)))[..., 0]
