"""Published colour namers, rebuilt from their parameters, as functions from sRGB to labels."""

from collections.abc import Callable
from functools import cache

import numpy as np

from huelex import Lexicon
from huelex.color import convert
from huelex.naming._adaptation import stretched
from huelex.naming._shapes import Doubles, to_shape
from recipes.data import data_path, read_rows
from recipes.naming_data import ACHROMATIC_TERMS, BASIC_TERMS, Bytes

# Takes colours (N, 3) and gives indices into BASIC_TERMS.
Namer = Callable[[Bytes], Bytes]

_COLUMNS = ("c1", "c2", "c3", "s1", "s2", "s3", "rx", "ry", "rz", "g")
# Linear sRGB to XYZ, Bradford-adapted to D50.
_TO_D50 = np.array(
    [
        [0.4360747, 0.3850649, 0.1430804],
        [0.2225045, 0.7168786, 0.0606169],
        [0.0139322, 0.0971045, 0.7141733],
    ]
)


def lab8(colors: Bytes) -> Doubles:
    """Return the EPCS authors' coordinates: D50 Lab as (2.55 L, a + 128, b + 128), rounded."""
    levels = np.arange(256) / 255
    linear = np.where(levels > 0.04045, ((levels + 0.055) / 1.055) ** 2.4, levels / 12.92)
    xyz = linear[colors] @ (_TO_D50.T / _TO_D50.sum(axis=1))
    x, y, z = np.where(xyz > (6 / 29) ** 3, np.cbrt(xyz), xyz * 841 / 108 + 4 / 29).T
    return np.column_stack(
        [2.55 * (116 * y - 16), 500 * (x - y) + 128, 200 * (y - z) + 128]
    ).round()


@cache
def _ellipsoids(name: str, terms: tuple[str, ...]) -> Doubles:
    rows = {
        r["term"]: r for r in read_rows("naming", "peers", "ellipsoids.csv") if r["set"] == name
    }
    return np.array([[float(rows[term][column]) for column in _COLUMNS] for term in terms])


def authors(name: str, terms: tuple[str, ...] = BASIC_TERMS, scene: Bytes | None = None) -> Namer:
    """Return a set of the EPCS authors' ellipsoids, adapted to the colours of `scene` if given."""
    parameters = _ellipsoids(name, terms).copy()
    if scene is not None and (cast := (lab8(scene).mean(axis=0) - 128) * [0, 1, 1]).any():
        for row in map(terms.index, ACHROMATIC_TERMS):
            parameters[row] = stretched(to_shape(parameters[row]), cast)
    lexicon = Lexicon(terms, parameters, colors=np.zeros((len(terms), 3), np.uint8))
    return lambda colors: lexicon.label(lab8(colors), layout="native")


def nice_scores(colors: Bytes) -> Doubles:
    """Return NICE's z. Its steepness is the mean semi-axis over h, so z = mean(s) (1 - |q / s|)."""
    points = convert(np.minimum(colors, 254) + 1, "lsy")
    scores = []
    for row in _ellipsoids("nice_plos2016", BASIC_TERMS):
        reach = np.linalg.norm((points - row[:3]) @ to_shape(row)[3:12].reshape(3, 3).T, axis=1)
        scores.append(row[3:6].mean() * (1 - reach))
    return np.column_stack(scores)


def nice(colors: Bytes) -> Bytes:
    return np.asarray(nice_scores(colors).argmax(axis=1), np.uint8)


def _table(file: str, key: str, shift: int) -> Namer:
    with np.load(data_path("naming", "peers", file)) as data:
        table = data[key].argmax(axis=-1) if data[key].ndim == 4 else data[key]
        order = np.array([BASIC_TERMS.index(term) for term in data["terms"]], np.uint8)
    return lambda colors: order[table[tuple(colors.T >> shift)]]


def published() -> dict[str, Namer]:
    return {
        "TSEM": _table("label_cubes.npz", "tsem", 0),
        "PLSA": _table("plsa_w2c.npz", "prob", 3),
        "NICE": nice,
        "Authors' EPCS [Ps]": authors("epcs_2016"),
        "Authors' EPCS [Rw]": authors("epcs_2015_rw_all"),
    }
