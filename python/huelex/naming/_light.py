"""A known light, for a fixed camera or a picture with a grey in it."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from huelex import _core
from huelex._typing import StrPath
from huelex.color import ImageLike, Layout, as_array, as_box, as_threads
from huelex.io import as_pixels, atomic_output

_FORMAT, _VERSION = "huelex-light", 1
_MAX_FILE_BYTES = 1 << 16
_NEUTRAL = _core.Light((1, 1, 1))


@dataclass(frozen=True)
class Light:
    """What undoes a scene's light. Give it to a naming call as `light=`.

    A light is immutable and picklable. Calls that take one round pixels to 8-bit sRGB.

    Parameters
    ----------
    gains : three numbers from 0.001 to 1000
        For linear R, G and B. The default changes nothing.
    """

    gains: tuple[float, float, float] = (1.0, 1.0, 1.0)

    def __post_init__(self) -> None:
        gains = as_array(self.gains, "gains")
        if gains.shape != (3,) or gains.dtype.kind not in "iuf":
            raise ValueError(f"gains must be three numbers, for R, G and B, not {self.gains!r:.60}")
        object.__setattr__(self, "gains", tuple(map(float, gains)))
        _core.Light(self.gains)  # Checks their range.

    @classmethod
    def from_grey(cls, image: ImageLike, box: ArrayLike, *, layout: Layout = "rgb") -> Self:
        """The light under which a box of the picture is neutral. Its brightness is kept.

        Parameters
        ----------
        image : one sRGB picture
        box : x0, y0, x1, y1 in pixels, without the far edge
            Around something grey or white, such as a card or asphalt, that is not overexposed.

        Raises
        ------
        ValueError
            If the box holds no pixel, or is too dark or too strongly coloured to show the light.
        """
        pixels, corners = as_pixels(image, layout), as_box(box, require="area")
        return cls(_core.light_from_grey(pixels, corners).gains)

    @classmethod
    def estimate(cls, image: ImageLike, *, layout: Layout = "rgb") -> Self:
        """A small network's estimate of one picture's cast. Its brightness is kept.

        A cast cannot always be told from a coloured scene, so prefer `from_grey`. A flat graphic
        gets the light that changes nothing.
        """
        return cls(_core.estimate_light(as_pixels(image, layout)).gains)

    def correct(
        self, image: ImageLike, *, layout: Layout = "rgb", threads: int | None = None
    ) -> NDArray[np.uint8]:
        """The pixels as naming sees them under this light: uint8 RGB of shape (..., 3).

        A pixel that is NaN or less than half opaque comes out black.
        """
        pixels = as_pixels(image, layout)
        out = np.empty((*pixels.shape, 3), np.uint8)
        _core.correct(pixels, native_light(self), out, as_threads(threads))
        return out

    def save(self, path: StrPath, overwrite: bool = False) -> None:
        """Write the light as JSON, for `Light.load`. An existing file is replaced only if asked."""
        document = {"format": _FORMAT, "version": _VERSION, "gains": self.gains}
        with atomic_output(path, overwrite) as temporary:
            temporary.write_text(json.dumps(document) + "\n", encoding="utf-8")

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Read a file that `save` wrote. A ValueError says what is wrong with any other."""
        with Path(path).open("rb") as file:
            text = file.read(_MAX_FILE_BYTES + 1)
        if len(text) > _MAX_FILE_BYTES:
            raise ValueError(f"{path} is not a light: it is larger than 64 kB")
        try:
            document = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise ValueError(f"{path} is not a light: it is not valid JSON ({error})") from None
        if not isinstance(document, dict) or document.get("format") != _FORMAT:
            raise ValueError(f'{path} is not a light: the field "format" must be "{_FORMAT}"')
        if (version := document.get("version")) != _VERSION:
            raise ValueError(f'{path}: "version" is {version!r:.20}, but huelex reads {_VERSION}')
        try:
            return cls(document.get("gains", ()))
        except (TypeError, ValueError) as error:
            raise ValueError(f"{path}: {error}") from None


def native_light(light: Light | None) -> _core.Light:
    """The core's form of a `light` argument."""
    if light is None:
        return _NEUTRAL
    if not isinstance(light, Light):
        raise TypeError(
            "light must be a huelex.Light, as Light.from_grey, Light.estimate and Light.load "
            f"give, not {type(light).__name__}"
        )
    return _core.Light(light.gains)
