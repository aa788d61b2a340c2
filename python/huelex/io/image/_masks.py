"""Reading a picture that selects pixels."""

import numpy as np
from numpy.typing import NDArray

from huelex._typing import StrPath
from huelex.io.image._decoding import decode, orientation_of, upright
from huelex.io.image._opening import open_picture


def read_mask(path: StrPath) -> NDArray[np.bool_]:
    """Read a picture that selects pixels, as an upright bool array of shape (H, W).

    If the picture has transparent pixels, those at least half opaque are selected. Otherwise the
    bright ones are: white or any colour on black, or any number but 0 in a map of small numbers.
    """
    with open_picture(path) as picture:
        image = picture.image
        if image.mode.split(";")[0] in ("I", "L") and not image.has_transparency_data:
            levels = upright(np.asarray(image), orientation_of(image))
        else:
            pixels = decode(picture)
            if pixels.shape[2] == 4 and pixels[..., 3].min() < 128:
                return pixels[..., 3] >= 128
            levels = np.maximum(np.maximum(pixels[..., 0], pixels[..., 1]), pixels[..., 2])
        peak = int(levels.max())
        # Soft edges and compression leave faint values around a painted mask.
        painted = peak >= 128 or image.format == "JPEG"
        return np.asarray(levels > (peak // 2 if painted else 0))
