"""Reading a picture that selects pixels.

A mask is a cut-out with transparency, a painting on black, or a map of class numbers or colours.
1. Each pixel gets a level: its grey value, or its brightest channel.
2. An "ignore" label, such as Pascal VOC's outline, becomes background.
3. The threshold is half of the darkest level that fills an area. That keeps a dark class beside a
   light one, and drops what soft edges and compression leave around a painting.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from huelex.io._files import PictureSource
from huelex.io.image._decoding import decode, orientation_of, upright
from huelex.io.image._opening import open_picture
from huelex.io.image._settings import strictly

_IGNORE = 255
_MAX_CLASS_NUMBER = 63  # Nobody paints with greys this dark.
_MAX_CRISP_LEVELS = 32
_MIN_PAINT = 32  # Above the background, in a picture with soft edges or compression.


def read_mask(path: PictureSource) -> NDArray[np.bool_]:
    """Read a picture that selects pixels, as an upright bool array of shape (H, W).

    If the picture has transparent pixels, those at least half opaque are selected. Otherwise all
    that is not background is: white or any colour on black, or any class number but 0. A class
    map's "ignore" label, 255, is not selected.
    """
    with open_picture(path) as picture:
        image = picture.image
        if image.mode.split(";")[0] in ("I", "L") and not image.has_transparency_data:
            levels = upright(strictly(lambda: np.asarray(image)), orientation_of(image))
            marked, numbered = levels == _IGNORE, True
        else:
            pixels = decode(picture)
            if pixels.shape[2] == 4 and pixels[..., 3].min() < 128:
                return pixels[..., 3] >= 128
            levels, marked, numbered = _levels(image, pixels[..., :3])
        lossy = image.format == "JPEG"
    if np.count_nonzero(levels) == np.count_nonzero(levels == levels.max()):  # Two levels.
        return np.asarray(levels > 0)
    if not lossy and _is_ignore_label(levels, marked, numbered):
        levels = np.where(marked, 0, levels)
    return np.asarray(levels > _threshold(levels, lossy))


def _levels(
    image: Image.Image, rgb: NDArray[np.uint8]
) -> tuple[NDArray[np.uint8], NDArray[np.bool_], bool]:
    """Return the levels, where the ignore label may be, and whether the levels may be numbers."""
    red, green, blue = np.moveaxis(rgb, 2, 0)
    levels = np.maximum(np.maximum(red, green), blue)
    darkest = np.minimum(np.minimum(red, green), blue)
    if image.mode == "P":
        indices = upright(np.asarray(image), orientation_of(image))
        marked = indices == _IGNORE
        numbered = np.max(indices, where=~marked, initial=0) <= _MAX_CLASS_NUMBER
        if marked.any() and numbered and not levels[indices == 0].any():
            return indices, marked, True
    voc = (red == 224) & (green == 224) & (blue == 192)  # The colour of 255 in VOC's palette.
    return levels, voc | (darkest == _IGNORE), np.array_equal(levels, darkest)


def _is_ignore_label(levels: NDArray[Any], marked: NDArray[np.bool_], numbered: bool) -> bool:
    """Tell whether `marked` is an ignore label: beside class numbers, or around classes."""
    classes = (levels > 0) & ~marked
    solid = np.count_nonzero(classes[:-1, :-1] & _is_flat(levels))
    if not marked.any() or 2 * solid <= np.count_nonzero(classes):  # Then they are soft edges.
        return False
    if numbered and levels[classes].max() <= _MAX_CLASS_NUMBER:
        return True
    return 4 * _contacts(classes, levels == 0) < _contacts(classes, marked)


def _contacts(a: NDArray[np.bool_], b: NDArray[np.bool_]) -> int:
    pairs = (a[1:] & b[:-1], a[:-1] & b[1:], a[:, 1:] & b[:, :-1], a[:, :-1] & b[:, 1:])
    return sum(int(np.count_nonzero(pair)) for pair in pairs)


def _is_flat(levels: NDArray[Any]) -> NDArray[np.bool_]:
    """Whether each pixel, but for the last row and column, equals those after and below it."""
    corner = levels[:-1, :-1]
    return np.asarray((corner == levels[1:, :-1]) & (corner == levels[:-1, 1:]))


def _threshold(levels: NDArray[Any], lossy: bool) -> float:
    peak = int(levels.max())
    if peak < 128 and not lossy:
        return 0
    values, areas = np.unique(levels[:-1, :-1][_is_flat(levels)], return_counts=True)
    floor = int(levels.min())
    if lossy or len(np.unique(levels)) > _MAX_CRISP_LEVELS:
        floor = int(values[0]) if len(values) and values[0] < peak // 2 else floor
        painted = values >= floor + min(_MIN_PAINT, peak) * max(1, peak // 255)
        large = 100 * areas >= np.count_nonzero(levels > floor + _MIN_PAINT)
        values = values[painted & large]
    darkest = int(values[values > floor].min(initial=peak))
    return (floor + darkest) / 2 if floor < peak // 2 else peak / 2
