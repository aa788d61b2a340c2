"""Labels shown in their terms' colours."""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from huelex import _core
from huelex.color import ImageLike, Layout, as_array, as_threads, choice, output_array
from huelex.io import as_pixels
from huelex.naming._terms import UNLABELED, spare_color


def render(
    colors: NDArray[np.uint8],
    labels: ArrayLike,
    image: "ImageLike | None",
    opacity: float | None,
    shown: set[int],
    layout: Layout,
    out: NDArray[np.uint8] | None,
    threads: int | None,
) -> NDArray[np.uint8]:
    """Do the work of `Lexicon.render`. With `shown` empty, every label is shown."""
    indices = _as_labels(labels)
    under = None if image is None else as_pixels(image, layout)
    if under is not None and under.shape != indices.shape:
        raise ValueError(f"the labels have shape {indices.shape} but the pixels {under.shape}")
    if opacity is not None and not 0 <= opacity <= 1:
        raise ValueError(f"opacity must be from 0 to 1, not {opacity}")
    alpha = max(1, round(255 * (0.5 if opacity is None else opacity)))
    palette = _palette(colors.tobytes(), alpha, frozenset(shown))
    out = output_array(out, (*indices.shape, 3), np.uint8, under)
    if np.may_share_memory(out, indices):
        indices = indices.copy()
    bgr = bool(choice("layout", layout, ("rgb", "bgr")))
    _core.render(indices, palette, under, bgr, out, as_threads(threads))
    return out


@lru_cache(maxsize=16)
def _palette(rgb: bytes, alpha: int, shown: frozenset[int]) -> NDArray[np.uint8]:
    """RGBA for each term, and then for pixels without a label."""
    colors = np.frombuffer(rgb, np.uint8).reshape(-1, 3)
    spare = spare_color(colors)
    palette = np.full((len(colors) + 1, 4), alpha, np.uint8)
    palette[:-1, :3] = colors
    palette[-1, :3] = spare
    if shown:
        palette[sorted(set(range(len(palette))) - shown)] = *spare, 0
    return palette


def _as_labels(labels: ArrayLike) -> NDArray[np.uint8]:
    array = as_array(labels, "labels")
    if array.dtype != np.uint8 and array.size:
        if array.dtype.kind not in "iu":
            raise TypeError(f"labels must be integers, as label gives them, not {array.dtype}")
        if not 0 <= np.bitwise_or.reduce(array, axis=None) <= UNLABELED:
            raise ValueError(f"labels run from 0 to 255, not from {array.min()} to {array.max()}")
    return array.astype(np.uint8, copy=False)
