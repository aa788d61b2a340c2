"""Section 4.2 of the paper: achromatic terms stretch towards a picture's mean cast."""

from functools import cache, lru_cache

import numpy as np

from huelex.color import Pixels, convert, mean_color
from huelex.naming._lexicon import Lexicon
from huelex.naming._shapes import Doubles, grey_line, to_parameters, to_shape, unit_length

# The share of the cast by which a term's near side moves out.
_GAIN = 0.5
# A mean this many Lab units from grey is stretched towards most. Far beyond it, the mean is the
# colour of what the picture shows, not of its light, and the stretch fades.
_STRONGEST_CAST = 25.0
# A term is achromatic if it names this much of the grey ramp.
_RAMP_SHARE = 0.02


@cache
def _greys(space: str) -> Doubles:
    return convert(np.arange(1, 256, dtype=np.uint8).repeat(3).reshape(-1, 3), space).astype(float)


@lru_cache(maxsize=16)
def _achromatic(parameters: bytes, space: str) -> list[tuple[int, Doubles]]:
    """Return the row and shape of each term that names a part of the grey ramp."""
    rows = np.frombuffer(parameters).reshape(-1, 10)
    lexicon = Lexicon(map(str, range(len(rows))), rows, space)
    shares = np.array(list(lexicon.shares(_greys(space), layout="native").values()))
    return [(int(row), to_shape(rows[row])) for row in np.flatnonzero(shares >= _RAMP_SHARE)]


def adapted_parameters(
    parameters: Doubles, space: str, pixels: Pixels, threads: int | None = None
) -> Doubles:
    """Return `parameters` with each achromatic ellipsoid stretched towards the pixels' cast.

    The cast is the mean colour's offset from the line of greys. An ellipsoid grows along it on
    one side only, so every colour that was inside it along that line still is. A picture with no
    cast, or no opaque pixel, changes nothing.
    """
    adapted = np.array(parameters, np.float64)
    grey, lightness = grey_line(space)
    cast = mean_color(pixels, space, threads=threads) - grey
    cast[lightness] = 0
    if np.linalg.norm(cast) > 0.01 * unit_length(space):
        for row, shape in _achromatic(adapted.tobytes(), space):
            adapted[row] = stretched(shape, cast, unit_length(space))
    return adapted


def stretched(shape: Doubles, cast: Doubles, unit: float = 1.0) -> Doubles:
    """Return the parameters of `shape` once it has grown towards `cast`, which is not zero."""
    growth = _GAIN * np.exp(-0.5 * (cast @ cast) / (_STRONGEST_CAST * unit) ** 2) * cast
    matrix = shape[3:12].reshape(3, 3)
    direction = matrix @ cast
    direction /= np.linalg.norm(direction)
    stretch = np.linalg.norm(matrix @ growth) / 2
    matrix = matrix - stretch / (1 + stretch) * np.outer(direction, direction @ matrix)
    return to_parameters(np.concatenate([shape[:3] + growth / 2, matrix.ravel(), shape[12:]]))
