"""What a lexicon is, apart from pixels: its values, its file, and edits that make new ones."""

import json
from collections.abc import Iterable
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from huelex import _core
from huelex._typing import StrPath
from huelex.color import as_array, member, output_array
from huelex.io import as_pixels, atomic_output
from huelex.naming import _document as document
from huelex.naming._terms import as_colors, index_terms, term_key, typical_colors

_Scalar = TypeVar("_Scalar", bound=np.generic)


def _frozen(array: NDArray[_Scalar]) -> NDArray[_Scalar]:
    return np.frombuffer(array.tobytes(), array.dtype).reshape(array.shape)


class Model:
    """The base of `Lexicon`, which documents the arguments."""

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
        self._metadata = document.dump_metadata({} if metadata is None else metadata)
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
    ) -> NDArray[np.float32]:
        out = output_array(out, (*pixels.shape, len(self._terms)), np.float32, pixels)
        self._native.score(pixels, sigmoid, out, threads)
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

    def __len__(self) -> int:
        return len(self._terms)

    def __contains__(self, term: object) -> bool:
        return isinstance(term, str) and term_key(term) in self._positions

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Model) and (self is other or self.to_json() == other.to_json())

    def __hash__(self) -> int:
        return hash((self._terms, self._space, self._parameters.tobytes()))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).from_json, (self.to_json(),)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} in {self._space}: {', '.join(self._terms)}>"
