"""Naming pixels."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from huelex import _core
from huelex.color import (
    ImageLike,
    Layout,
    as_array,
    as_mask,
    as_threads,
    choice,
    output_array,
    parse_color,
)
from huelex.io import as_pixels
from huelex.naming._model import Model
from huelex.naming._regions import Region, describe
from huelex.naming._terms import spare_color

UNLABELED = 255
"""The label of a pixel that is NaN or less than half opaque."""


class Lexicon(Model):
    """Colour terms, each an ellipsoid in an opponent colour space.

    A lexicon is immutable, picklable and safe to share between threads. `load` gives a shipped or
    saved one, and `fit` makes one from named colours.

    Every method that takes pixels accepts an array of shape (..., 3) or (..., 4), a `Frame`, a PIL
    image or a path. `layout` is "rgb", "bgr", or "native" for coordinates in the lexicon's space.
    `threads` is an upper bound that defaults to all cores.

    Parameters
    ----------
    terms : 1 to 255 names
    parameters : array of shape (T, 10)
        Centre, semi-axes, angles in radians (R = Rz Ry Rx) and steepness of each term.
    space : "lab", "luv", "lsy", "dkl" or "oklab"
    colors : T sRGB colours, optional
        For display. By default, a typical colour of each term.
    metadata : dict of JSON values, optional
    """

    __slots__ = ()

    def name(self, color: ArrayLike, *, layout: Layout = "rgb") -> str:
        """The term for one colour: text such as "#c81e28", or a pixel such as (200, 30, 40)."""
        if isinstance(color, str):
            return self._terms[self._native.label_color(*parse_color(color))]
        if layout == "rgb" and isinstance(color, tuple | list) and len(color) == 3:
            r, g, b = color
            if type(r) is type(g) is type(b) is int and 0 <= r | g | b <= 255:
                return self._terms[self._native.label_color(r, g, b)]
        pixels = as_pixels(color, layout)
        if pixels.shape:
            raise ValueError(f"name takes one colour, not {pixels.shape} of them; use label")
        label = int(self.label(pixels))
        if label == UNLABELED:
            raise ValueError(f"{color!r} has no name: it is NaN or less than half opaque")
        return self._terms[label]

    def label(
        self,
        image: ImageLike,
        *,
        context: bool = False,
        layout: Layout = "rgb",
        out: NDArray[np.uint8] | None = None,
        threads: int | None = None,
    ) -> NDArray[np.uint8]:
        """Name every pixel.

        Parameters
        ----------
        image : array of shape (..., 3) or (..., 4), Frame, PIL image or path
        context : bool
            Correct for the scene's light, and let highlights and shadows take the name of the
            surface that they lie on. This needs sRGB pictures, of shape (..., H, W, 3 or 4).
        out : C-contiguous uint8 array of shape (...), optional

        Returns
        -------
        uint8 array of shape (...)
            Indices into `terms`, or `UNLABELED`.
        """
        pixels = as_pixels(image, layout)
        out = output_array(out, pixels.shape, np.uint8, pixels)
        if context:
            _core.label_in_context(self._native, pixels, out, as_threads(threads))
        else:
            self._native.label(pixels, out, as_threads(threads))
        return out

    def memberships(
        self,
        image: ImageLike,
        *,
        layout: Layout = "rgb",
        out: NDArray[np.float32] | None = None,
        threads: int | None = None,
    ) -> NDArray[np.float32]:
        """How far each pixel belongs to each term, from 0 to 1: float32 of shape (..., T).

        Memberships need not sum to 1. Those of an unlabelled pixel are NaN.
        """
        return self._score(as_pixels(image, layout), True, as_threads(threads), out)

    def scores(
        self, image: ImageLike, *, layout: Layout = "rgb", threads: int | None = None
    ) -> NDArray[np.float32]:
        """The logits z of the memberships, whose argmax is the label: float32, (..., T)."""
        return self._score(as_pixels(image, layout), False, as_threads(threads))

    def mask(
        self,
        image: ImageLike,
        *terms: str,
        context: bool = False,
        layout: Layout = "rgb",
        threads: int | None = None,
    ) -> NDArray[np.bool_]:
        """Select the pixels named by any of `terms`: bool of shape (...).

        Raises
        ------
        ValueError
            If a term is not in the lexicon. The message lists those that are.
        """
        wanted = sorted({self.index(term) for term in terms})
        labels = self.label(image, context=context, layout=layout, threads=threads)
        _core.select(labels, wanted, as_threads(threads))
        return labels.view(np.bool_)

    def shares(
        self,
        image: ImageLike,
        mask: ArrayLike | None = None,
        *,
        context: bool = False,
        layout: Layout = "rgb",
        threads: int | None = None,
    ) -> dict[str, float]:
        """The share of each term among the labelled pixels, or among those that `mask` selects.

        The shares sum to 1, or are all zero if there are no such pixels.
        """
        pixels = as_pixels(image, layout)
        kept = None if mask is None else as_mask(mask, pixels.shape)
        if context:
            labels = self.label(pixels, context=True, threads=threads)
            counts = _core.count_labels(labels, kept, len(self))
        else:
            counts = self._native.count(pixels, kept, as_threads(threads))
        total = sum(counts) or 1
        return {term: count / total for term, count in zip(self._terms, counts, strict=True)}

    def describe(
        self,
        image: ImageLike,
        boxes: ArrayLike | None = None,
        masks: Iterable[ArrayLike] | None = None,
        *,
        layout: Layout = "rgb",
        threads: int | None = None,
    ) -> list[Region]:
        """The colour of each object, seen past its highlights, shadows and background.

        Parameters
        ----------
        image : one sRGB picture
        boxes : array of shape (N, 4)
            x0, y0, x1, y1 in pixels, without the far edge. They are clipped to the picture.
        masks : arrays of shape (H, W)
            In place of `boxes`. With neither, the one region is the picture's main subject.

        Returns
        -------
        list of Region(term, confidence, runner_up, shares)
        """
        pixels = as_pixels(image, layout)
        return describe(self._native, self._terms, pixels, boxes, masks, as_threads(threads))

    def render(
        self,
        labels: ArrayLike,
        image: "ImageLike | None" = None,
        *,
        opacity: float | None = None,
        only: str | Iterable[str] | None = None,
        layout: Layout = "rgb",
        out: NDArray[np.uint8] | None = None,
        threads: int | None = None,
    ) -> NDArray[np.uint8]:
        """Show each label in its term's display colour.

        Parameters
        ----------
        labels : integer array of shape (...)
        image : pixels of the same shape, optional
            Shown through the names.
        opacity : float from 0 to 1
            Of the names over `image`; one half by default.
        only : terms, optional
            Show just these. The rest appears as `image` in dim grey, or without one as unlabelled.
        layout : "rgb" or "bgr"
            Of `image` and of the result.
        out : C-contiguous uint8 array of shape (..., 3), optional

        Returns
        -------
        uint8 array of shape (..., 3)
            Unlabelled pixels get `unlabeled_color`.
        """
        indices = _as_labels(labels)
        under = None if image is None else as_pixels(image, layout)
        if under is not None and under.shape != indices.shape:
            raise ValueError(f"the labels have shape {indices.shape} but the pixels {under.shape}")
        if opacity is not None and not 0 <= opacity <= 1:
            raise ValueError(f"opacity must be from 0 to 1, not {opacity}")
        palette = np.empty((len(self) + 1, 4), np.uint8)
        palette[:-1, :3] = self._colors
        palette[-1, :3] = self.unlabeled_color
        palette[:, 3] = max(1, round(255 * (0.5 if opacity is None else opacity)))
        if only := [only] if isinstance(only, str) else list(only or ()):
            hidden = sorted(set(range(len(palette))) - {self.index(term) for term in only})
            palette[hidden] = *self.unlabeled_color, 0
        out = output_array(out, (*indices.shape, 3), np.uint8, under)
        if np.may_share_memory(out, indices):
            indices = indices.copy()
        bgr = bool(choice("layout", layout, ("rgb", "bgr")))
        _core.render(indices, palette, under, bgr, out, as_threads(threads))
        return out

    @property
    def unlabeled_color(self) -> tuple[int, int, int]:
        """The colour that `render` gives unlabelled pixels: magenta, unless a term has that."""
        return spare_color(self._colors)

    def adapt(
        self, image: ImageLike, *, layout: Layout = "rgb", threads: int | None = None
    ) -> "Lexicon":
        """A new lexicon whose achromatic terms are stretched towards the picture's mean cast."""
        from huelex.naming._adaptation import adapted_parameters

        pixels = as_pixels(image, layout)
        parameters = adapted_parameters(self._parameters, self._space, pixels, threads)
        return self._with(self._terms, parameters, self._colors)

    def teach(
        self,
        term: str,
        images: Any,
        masks: Any = None,
        *,
        boxes: Any = None,
        exposure: float = 1.0,
        color: ArrayLike | None = None,
        seed: int = 0,
        layout: Layout = "rgb",
        threads: int | None = None,
    ) -> "Lexicon":
        """Return a new lexicon with `term` added, or refitted if it is there.

        Parameters
        ----------
        images : a picture, path or colour, or a list of them
            Colours are text such as "#fffdd0", or (r, g, b). Each entry counts the same.
        masks, boxes : optional
            For one picture its mask, and a box (x0, y0, x1, y1) or several. For a list, one entry
            for each picture, or None for all of it. A mask is an array or a path.
        exposure : float from 0 to 4
            The term also covers its examples this many stops darker and brighter. Give 0 for flat
            colours that are never shaded.
        color : a colour, optional
            For display. By default, a typical example.
        seed : int
            The same examples and seed give the same lexicon.

        Raises
        ------
        ValueError
            If a mask or box selects nothing, or does not fit its picture.
        """
        from huelex.fitting import teach

        return teach(
            self,
            term,
            images,
            masks,
            boxes=boxes,
            exposure=exposure,
            color=color,
            seed=seed,
            layout=layout,
            threads=threads,
        )


def _as_labels(labels: ArrayLike) -> NDArray[np.uint8]:
    array = as_array(labels, "labels")
    if array.dtype != np.uint8 and array.size:
        if array.dtype.kind not in "iu":
            raise TypeError(f"labels must be integers, as label gives them, not {array.dtype}")
        if not 0 <= np.bitwise_or.reduce(array, axis=None) <= UNLABELED:
            raise ValueError(f"labels run from 0 to 255, not from {array.min()} to {array.max()}")
    return array.astype(np.uint8, copy=False)
