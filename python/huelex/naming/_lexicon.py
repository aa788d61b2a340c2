"""A lexicon: its terms and ellipsoids, and what it says about pixels."""

import json
from collections.abc import Iterable
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from huelex import _core
from huelex._typing import StrPath
from huelex.color import (
    ImageLike,
    Layout,
    as_array,
    as_mask,
    as_threads,
    member,
    output_array,
    parse_color,
)
from huelex.io import as_pixels, atomic_output
from huelex.naming import _document as document
from huelex.naming._blobs import Blob, find_blobs
from huelex.naming._display import Results, palette_html
from huelex.naming._light import Light, native_light
from huelex.naming._regions import Region, describe
from huelex.naming._rendering import render
from huelex.naming._terms import (
    UNLABELED,
    as_colors,
    index_terms,
    spare_color,
    term_key,
    typical_colors,
)

_Scalar = TypeVar("_Scalar", bound=np.generic)


def _frozen(array: NDArray[_Scalar]) -> NDArray[_Scalar]:
    return np.frombuffer(array.tobytes(), array.dtype).reshape(array.shape)


class Lexicon:
    """Colour terms, each an ellipsoid in an opponent colour space.

    A lexicon is immutable, picklable and safe to share between threads. `load` gives a shipped or
    saved one, and `fit` makes one from named colours.

    Every method that takes pixels accepts an array of shape (..., 3) or (..., 4), a `Frame`, a PIL
    image or a path. `layout` is "rgb", "bgr", or "native" for coordinates in the lexicon's space.
    `light` is a `Light` to undo first. `threads` is an upper bound that defaults to all cores.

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

    __slots__ = (
        "__weakref__",
        "_colors",
        "_metadata",
        "_native",
        "_parameters",
        "_positions",
        "_space",
        "_terms",
    )

    def __init__(
        self,
        terms: Iterable[str],
        parameters: ArrayLike,
        space: str = "lab",
        colors: Iterable[Any] | None = None,
        metadata: dict[str, Any] | None = None,
    ) -> None:
        if isinstance(terms, str):
            raise TypeError(f"terms must be a list of names, not the one string {terms!r}")
        given = tuple(terms)
        self._positions = index_terms(given)
        self._terms = tuple(str(term).strip() for term in given)
        count = len(given)
        self._parameters = _frozen(as_array(parameters, "parameters").astype(np.float64))
        if self._parameters.shape != (count, 10):
            raise ValueError(
                f"parameters must have shape ({count}, 10), with centre, semi-axes, angles and "
                f"steepness for each term, not {self._parameters.shape}"
            )
        chosen = member("space", space, _core.Space)
        self._space = chosen.name
        self._metadata = "{}" if metadata is None else document.dump_metadata(metadata)
        if colors is None:
            blank = np.zeros((count, 3), np.uint8)
            self._native = _core.Lexicon(self._terms, self._parameters, blank, chosen, "{}")
            colors = typical_colors(lambda grid: self._score(as_pixels(grid), False, 0))
        self._colors = _frozen(as_colors(colors, count))
        self._native = _core.Lexicon(
            self._terms, self._parameters, self._colors, chosen, self._metadata
        )

    def _score(
        self,
        pixels: _core.Pixels,
        sigmoid: bool,
        threads: int,
        out: NDArray[np.float32] | None = None,
        light: Light | None = None,
    ) -> NDArray[np.float32]:
        out = output_array(out, (*pixels.shape, len(self._terms)), np.float32, pixels)
        if light is None:
            self._native.score(pixels, sigmoid, out, threads)
        else:
            _core.score_in_light(self._native, pixels, native_light(light), sigmoid, out, threads)
        return out

    @property
    def terms(self) -> tuple[str, ...]:
        """The names, in the order that labels count."""
        return self._terms

    @property
    def parameters(self) -> NDArray[np.float64]:
        """Read-only (T, 10): centre, semi-axes, angles in radians, steepness."""
        return self._parameters.view()

    @property
    def space(self) -> str:
        """The colour space of the ellipsoids."""
        return self._space

    @property
    def colors(self) -> NDArray[np.uint8]:
        """Read-only (T, 3): the sRGB colour that shows each term."""
        return self._colors.view()

    @property
    def metadata(self) -> dict[str, Any]:
        """A copy of the notes saved with the lexicon, such as its data and their credit."""
        return dict(json.loads(self._metadata))

    @property
    def table_bytes(self) -> int:
        """The most memory that the label tables now in use can come to take."""
        return self._native.table_bytes()

    @property
    def native(self) -> _core.Lexicon:
        """The core's own lexicon, for the other packages of huelex. Not for programs."""
        return self._native

    def index(self, term: str) -> int:
        """The label of a term, in any letter case. The ValueError for any other lists the terms."""
        position = self._positions.get(term_key(term))
        if position is None:
            raise ValueError(f"there is no term {term!r}; the terms are {', '.join(self._terms)}")
        return position

    def drop(self, *terms: str) -> Self:
        """A new lexicon without these terms. Their colours go to the next best."""
        kept = sorted(set(range(len(self))) - {self.index(term) for term in terms})
        names = [self._terms[i] for i in kept]
        return self._with(names, self._parameters[kept], self._colors[kept])

    def keep(self, *terms: str) -> Self:
        """A new lexicon of only these terms, in the order that they have here."""
        if not terms:
            raise ValueError(f"choose at least one of the terms {', '.join(self._terms)}")
        kept = {self.index(term) for term in terms}
        return self.drop(*(term for i, term in enumerate(self._terms) if i not in kept))

    def rename(self, old: str, new: str) -> Self:
        """A new lexicon in which one term has another name."""
        names = list(self._terms)
        names[self.index(old)] = new
        return self._with(names, self._parameters, self._colors)

    def edit(
        self,
        term: str,
        *,
        center: ArrayLike | None = None,
        axes: ArrayLike | None = None,
        angles: ArrayLike | None = None,
        steepness: float | None = None,
        color: ArrayLike | None = None,
    ) -> Self:
        """A new lexicon in which the given fields of one term have new values."""
        row = self.index(term)
        parameters, colors = self._parameters.copy(), self._colors.copy()
        values = center, axes, angles, steepness
        for (field, place), value in zip(document.FIELDS.items(), values, strict=True):
            if value is not None:
                if np.shape(value) != (shape := np.shape(parameters[row, place])):
                    raise ValueError(f"{field} must have shape {shape}, not {np.shape(value)}")
                parameters[row, place] = value
        if color is not None:
            colors[row] = as_colors([color], 1)[0]
        return self._with(self._terms, parameters, colors)

    def _with(self, terms: Iterable[str], parameters: ArrayLike, colors: NDArray[np.uint8]) -> Self:
        return type(self)(terms, parameters, self._space, colors, self.metadata)

    def _indices(self, terms: Iterable[str | Iterable[str]]) -> list[int]:
        """The labels of terms that are given one by one or in lists."""
        lists = (t if isinstance(t, Iterable) and not isinstance(t, str) else [t] for t in terms)
        return sorted({self.index(term) for group in lists for term in group})

    def to_json(self) -> str:
        """The text of the lexicon's file."""
        return self._native.to_json()

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        """The lexicon that `to_json` described. A ValueError names the field that is wrong."""
        data = (
            text.encode(errors="surrogatepass")
            if isinstance(text, str)
            else bytes(memoryview(text))
        )
        return cls.from_native(_core.Lexicon.from_bytes(data))

    @classmethod
    def from_native(cls, native: _core.Lexicon) -> Self:
        """The lexicon that the core holds, such as an entry of a model file."""
        return cls(**document.arguments_of(native))

    def save(self, path: StrPath, overwrite: bool = False) -> None:
        """Write the lexicon as JSON, for `load`. An existing file is replaced only if asked."""
        with atomic_output(path, overwrite) as temporary:
            temporary.write_text(self.to_json(), encoding="utf-8")

    def name(self, color: ArrayLike, *, light: Light | None = None, layout: Layout = "rgb") -> str:
        """The term for one colour: text such as "#c81e28", or a pixel such as (200, 30, 40)."""
        if isinstance(color, str):
            if light is not None:
                return self.name(parse_color(color), light=light)
            return self._terms[self._native.label_color(*parse_color(color))]
        if (
            light is None
            and layout == "rgb"
            and isinstance(color, tuple | list)
            and len(color) == 3
        ):
            r, g, b = color
            if type(r) is type(g) is type(b) is int and 0 <= r | g | b <= 255:
                return self._terms[self._native.label_color(r, g, b)]
        pixels = as_pixels(color, layout)
        if pixels.shape:
            raise ValueError(f"name takes one colour, not {pixels.shape} of them; use label")
        label = int(self.label(pixels, light=light))
        if label == UNLABELED:
            raise ValueError(f"{color!r} has no name: it is NaN or less than half opaque")
        return self._terms[label]

    def label(
        self,
        image: ImageLike,
        *,
        context: bool = False,
        light: Light | None = None,
        layout: Layout = "rgb",
        out: NDArray[np.uint8] | None = None,
        threads: int | None = None,
    ) -> NDArray[np.uint8]:
        """Name every pixel.

        Parameters
        ----------
        image : array of shape (..., 3) or (..., 4), Frame, PIL image or path
        context : bool
            Correct for the light across the scene, and let highlights and shadows take the name of
            the surface that they lie on. This needs sRGB pictures, of shape (..., H, W, 3 or 4).
        light : Light, optional
            A known light, which is undone first.
        out : C-contiguous uint8 array of shape (...), optional

        Returns
        -------
        uint8 array of shape (...)
            Indices into `terms`, or `UNLABELED`.
        """
        pixels = as_pixels(image, layout)
        out = output_array(out, pixels.shape, np.uint8, pixels)
        if context:
            _core.label_in_context(
                self._native, pixels, native_light(light), out, as_threads(threads)
            )
        elif light is not None:
            _core.label_in_light(
                self._native, pixels, native_light(light), out, as_threads(threads)
            )
        else:
            self._native.label(pixels, out, as_threads(threads))
        return out

    def memberships(
        self,
        image: ImageLike,
        *,
        light: Light | None = None,
        layout: Layout = "rgb",
        out: NDArray[np.float32] | None = None,
        threads: int | None = None,
    ) -> NDArray[np.float32]:
        """How far each pixel belongs to each term, from 0 to 1: float32 of shape (..., T).

        Memberships need not sum to 1. Those of an unlabelled pixel are NaN.
        """
        return self._score(as_pixels(image, layout), True, as_threads(threads), out, light)

    def scores(
        self,
        image: ImageLike,
        *,
        light: Light | None = None,
        layout: Layout = "rgb",
        threads: int | None = None,
    ) -> NDArray[np.float32]:
        """The logits z of the memberships, whose argmax is the label: float32, (..., T)."""
        return self._score(as_pixels(image, layout), False, as_threads(threads), light=light)

    def mask(
        self,
        image: ImageLike,
        *terms: str | Iterable[str],
        context: bool = False,
        light: Light | None = None,
        layout: Layout = "rgb",
        threads: int | None = None,
    ) -> NDArray[np.bool_]:
        """Select the pixels named by any of `terms`, which may be a list: bool of shape (...).

        Raises
        ------
        ValueError
            If a term is not in the lexicon. The message lists those that are.
        """
        wanted = self._indices(terms)
        labels = self.label(image, context=context, light=light, layout=layout, threads=threads)
        _core.select(labels, wanted, as_threads(threads))
        return labels.view(np.bool_)

    def blobs(
        self,
        image: ImageLike,
        *terms: str | Iterable[str],
        min_area: float = 20,
        context: bool = False,
        light: Light | None = None,
        layout: Layout = "rgb",
        threads: int | None = None,
    ) -> list[Blob]:
        """The connected regions of one picture that have any of `terms`, largest first.

        A blob is pixels of one term that touch at an edge or a corner, at least `min_area` of
        them. Terms are given singly or as a list. Without any, every term counts.

        Returns
        -------
        list of Blob(box, centroid, area, term)
        """
        wanted = self._indices(terms) if terms else range(len(self))
        labels = self.label(image, context=context, light=light, layout=layout, threads=threads)
        found = find_blobs(labels, self._terms, wanted, min_area, as_threads(threads))
        return Results(found, (self._terms, self._colors))

    def shares(
        self,
        image: ImageLike,
        mask: ArrayLike | None = None,
        *,
        context: bool = False,
        light: Light | None = None,
        layout: Layout = "rgb",
        threads: int | None = None,
    ) -> dict[str, float]:
        """The share of each term among the labelled pixels, or among those that `mask` selects.

        The shares sum to 1, or are all zero if there are no such pixels.
        """
        pixels = as_pixels(image, layout)
        kept = None if mask is None else as_mask(mask, pixels.shape)
        if context or light is not None:
            labels = self.label(pixels, context=context, light=light, threads=threads)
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
        terms: str | Iterable[str] | None = None,
        light: Light | None = None,
        layout: Layout = "rgb",
        threads: int | None = None,
    ) -> list[Region]:
        """The colour of each object, seen past its windows, skin, background and light.

        Parameters
        ----------
        image : one sRGB picture
        boxes : array of shape (N, 4)
            x0, y0, x1, y1 in pixels, without the far edge. They are clipped to the picture.
        masks : arrays of shape (H, W)
            In place of `boxes`. With neither, the one region is the picture's main subject.
        terms : names, optional
            Choose among only these, as if the lexicon had no others.
        light : Light, optional
            A known light, which is undone first.

        Returns
        -------
        list of Region
        """
        among = self if terms is None else self.keep(*[terms] if isinstance(terms, str) else terms)
        pixels = as_pixels(image, layout)
        count = as_threads(threads)
        found = describe(among.native, among.terms, pixels, boxes, masks, light, count)
        return Results(found, (among._terms, among._colors))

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
        terms = [only] if isinstance(only, str) else only or ()
        shown = {self.index(term) for term in terms}
        return render(self._colors, labels, image, opacity, shown, layout, out, threads)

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

    def __len__(self) -> int:
        return len(self._terms)

    def __contains__(self, term: object) -> bool:
        return isinstance(term, str) and term_key(term) in self._positions

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Lexicon) and (self is other or self.to_json() == other.to_json())

    def __hash__(self) -> int:
        return hash((self._terms, self._space, self._parameters.tobytes()))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).from_json, (self.to_json(),)

    def _repr_html_(self) -> str:
        return palette_html((self._terms, self._colors))

    def __repr__(self) -> str:
        return f"<{type(self).__name__} in {self._space}: {', '.join(self._terms)}>"
