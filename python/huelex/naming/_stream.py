"""Steady labels for video."""

import threading

import numpy as np
from numpy.typing import NDArray

from huelex import _core
from huelex._typing import StrPath
from huelex.color import ImageLike, Layout, as_threads, output_array
from huelex.io import as_pixels
from huelex.naming._lexicon import Lexicon
from huelex.naming._light import Light, native_light
from huelex.naming._loading import load


class Stream:
    """Names the frames of one video, in order, without flicker at the borders between terms.

    A pixel takes a new label at once if its colour jumps, and otherwise two frames late. A cut,
    or a frame of another size, starts afresh.

    Parameters
    ----------
    lexicon : Lexicon, or a name or path for `load`
    context : bool
        As in `Lexicon.label`. It is renewed only as the picture changes, and smoothed over time.
    light : Light, optional
        A known light, which is undone first.
    """

    def __init__(
        self,
        lexicon: Lexicon | StrPath = "photo",
        context: bool = False,
        *,
        light: Light | None = None,
    ) -> None:
        self._native = _core.Stream(load(lexicon).native, bool(context), native_light(light))
        self._lock = threading.Lock()

    def label(
        self,
        frame: ImageLike,
        *,
        layout: Layout = "rgb",
        out: NDArray[np.uint8] | None = None,
        threads: int | None = None,
    ) -> NDArray[np.uint8]:
        """The labels of the next frame: uint8 of shape (H, W)."""
        pixels = as_pixels(frame, layout)
        out = output_array(out, pixels.shape, np.uint8, pixels)
        with self._lock:
            self._native.label(pixels, out, as_threads(threads))
        return out

    def reset(self) -> None:
        """Forget the frames so far, as after seeking."""
        with self._lock:
            self._native.reset()
