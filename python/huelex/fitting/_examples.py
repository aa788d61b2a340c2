"""From pictures with masks or boxes, and from swatches, to example colours."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from huelex.color import (
    ImageLike,
    Layout,
    as_boxes,
    as_mask,
    convert,
    is_encoded,
    is_pil_image,
    parse_color,
    to_rgb,
)
from huelex.io import as_pixels

Bytes = NDArray[np.uint8]

MAX_PIXELS = 20_000
"""How many pixels of one picture count. More are thinned at random."""


def selected_pixels(
    image: ImageLike,
    mask: Any = None,
    boxes: Any = None,
    *,
    layout: Layout = "rgb",
    threads: int | None = None,
) -> Bytes:
    """Return the sRGB colours (N, 3) that are inside both the mask and any box, and not blank."""
    pixels = as_pixels(image, layout)
    kept = np.isfinite(convert(pixels, threads=threads)[..., 0])
    if mask is not None:
        if is_encoded(mask) and not is_pil_image(mask):
            from huelex.io.image import read_mask

            mask = read_mask(mask)
        kept &= as_mask(mask, pixels.shape) != 0
    if boxes is not None:
        kept &= _box_mask(boxes, pixels.shape)
    places = np.flatnonzero(kept)
    if len(places) > MAX_PIXELS:
        # A fixed stride could fall in step with a pattern or with the rows.
        places = np.random.default_rng(0).choice(places, MAX_PIXELS, replace=False)
    return to_rgb(pixels, threads=threads).reshape(-1, 3)[places]


def gather_examples(
    images: Any, masks: Any, boxes: Any, layout: Layout, threads: int | None
) -> list[Bytes]:
    """Return the selected colours of each picture or swatch that `teach` was given."""
    if layout == "native":
        raise ValueError("teaching varies the exposure, so it needs sRGB, not native coordinates")
    if _is_single(images):
        items = [images]
        masks, boxes = _only(masks, "masks"), _only(boxes, "boxes")
    else:
        items = list(images)
        masks, boxes = _each(masks, len(items), "masks"), _each(boxes, len(items), "boxes")
    if not items:
        raise ValueError("teaching needs at least one picture or swatch")

    examples = []
    for number, (item, mask, box) in enumerate(zip(items, masks, boxes, strict=True), 1):
        name = os.fspath(item) if isinstance(item, str | os.PathLike) else f"example {number}"
        if isinstance(item, str) and (swatch := _swatch(item)):
            source, order = swatch, "rgb"
        else:
            source, order = item, layout
        pixels = as_pixels(source, order)  # type: ignore[arg-type]
        try:
            colors = selected_pixels(pixels, mask, box, threads=threads)
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from None
        if not len(colors):
            raise ValueError(f"{name}: no opaque pixel is selected; check its mask or box")
        examples.append(colors)
    return examples


def _swatch(text: str) -> tuple[int, int, int] | None:
    """Read text as a colour, unless it names a file or looks like a file's name."""
    if os.path.exists(text):  # noqa: PTH110 (Path.exists raises on a name that is too long)
        return None
    try:
        return parse_color(text)
    except ValueError:
        if Path(text).suffix or os.sep in text:
            return None
        raise


def _is_single(images: Any) -> bool:
    """Tell one picture or colour from several. An array of (N, 3) colours is several."""
    if isinstance(images, list | tuple):
        return bool(images) and all(isinstance(item, int | float | np.number) for item in images)
    if hasattr(images, "ndim"):
        return images.ndim in (0, 1, 3) and not _holds_text(images)
    return is_encoded(images) or not isinstance(images, Iterable)


def _holds_text(array: Any) -> bool:
    return isinstance(array, np.ndarray) and array.dtype.kind in "UO"


def _only(value: Any, what: str) -> list[Any]:
    """Return a single picture's mask or boxes as a list of one, which it may be already."""
    stacked = isinstance(value, np.ndarray) and value.ndim == 3
    wrapped = (stacked or isinstance(value, list | tuple)) and len(value) == 1
    if wrapped and (what == "boxes" or np.ndim(value[0]) != 1):
        return list(value)
    return [value]


def _each(value: Any, count: int, what: str) -> list[Any]:
    if value is None:
        return [None] * count
    if count == 1:
        return _only(value, what)
    if isinstance(value, Iterator):
        value = list(value)
    if isinstance(value, str | os.PathLike) or len(value) != count:
        raise ValueError(f"give {what} for each of the {count} pictures; None takes a whole one")
    return list(value)


def _box_mask(boxes: Any, shape: tuple[int, ...]) -> NDArray[np.bool_]:
    if len(shape) != 2:
        raise ValueError("boxes need a picture of shape (H, W, 3)")
    mask = np.zeros(shape, np.bool_)
    for box in as_boxes(boxes):
        x0, y0, x1, y1 = np.ceil(box - 0.5).clip(0, max(shape)).astype(int)
        mask[y0:y1, x0:x1] = True
    return mask
