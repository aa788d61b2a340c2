"""Colours that a shipped lexicon must name right, and the fit that holds it to them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from huelex import Lexicon
from huelex.color import convert, parse_color
from huelex.fitting.joint import Evidence, moment_start, refine
from huelex.naming._shapes import Doubles, grey_line, rgb_grid, unit_length
from recipes.naming_data import BASIC_TERMS, Bytes, Named, one_vote_each

# Primaries and everyday colours such as navy, dark green, sky blue and gold: model-labelled.
EVERYDAY = {
    "black": "000000 101010 202020",
    "blue": "0000ff 000080 00008b 191970 87ceeb 00bfff 00ffff add8e6 4169e1",
    "brown": "8b4513 654321 a0522d",
    "grey": "505050 606060 707070 808080 909090 a0a0a0 708090",
    "green": "00ff00 008000 006400 228b22 90ee90 556b2f",
    "orange": "ffa500 ff8000 ff8c00",
    "pink": "ffc0cb ff69b4 ff1493",
    "purple": "800080 8a2be2 4b0082 9370db",
    "red": "ff0000 c81e28 dc143c b22222 8b0000",
    "white": "ffffff f0f0f0 fffafa",
    "yellow": "ffff00 ffd700 ffff99",
}

LIGHTNESS = {"black": (-1, 34), "white": (58, 101), "pink": (28, 101), "yellow": (40, 101)}

_MARGIN = 0.05
_ROUNDS, _MOST_ROUNDS = 7, 20


def swatches(table: Mapping[str, str], terms: Sequence[str] = BASIC_TERMS) -> Named:
    """Turn {term: "hex hex ..."} into named colours."""
    pairs = [(term, text) for term, texts in table.items() for text in texts.split()]
    colors = np.array([parse_color(f"#{text}") for _, text in pairs], dtype=np.uint8)
    return Named(colors, one_vote_each((term for term, _ in pairs), terms))


def points_of(colors: Bytes, space: str = "lab") -> Doubles:
    return convert(colors, space).astype(np.float64)


@dataclass(frozen=True)
class Anchors:
    """Colours that must each get a name they have a vote for, but for `misses` of them."""

    named: Named
    misses: int = 0
    weight: float = 1.5e-4


def plausible(limits: Mapping[str, tuple[float, float]], terms: Sequence[str]) -> Anchors:
    """Keep terms within limits of lightness all over the gamut, and closely around the greys.

    A thin ellipsoid can win a sliver far from its examples, such as a white among dark greys.
    """
    ramp = np.arange(0, 256, 6)[:, None, None]
    tints = (rgb_grid(7).astype(int) - 128) // 10
    greys = np.unique((ramp + tints - tints[:, 1:2]).clip(0, 255).reshape(-1, 3), axis=0)
    colors = np.vstack([rgb_grid(14), greys.astype(np.uint8)])
    lightness = points_of(colors)[:, :1]
    low, high = np.array([limits.get(term, (-1, 101)) for term in terms]).T
    allowed = (low <= lightness) & (lightness <= high)
    return Anchors(Named(colors, allowed.astype(float)), weight=2e-6)


def start_of(points: Doubles, votes: Doubles, terms: Sequence[str], space: str = "lab") -> Doubles:
    """Start each term around its votes, but black and white from beyond the ends of the greys.

    The score changes abruptly around a centre, which must not lie among another term's colours.
    """
    start = moment_start(points, votes**2 / votes.sum(axis=1, keepdims=True), unit_length(space))
    middle, along = grey_line(space)
    for term, lightness, reach in (("black", -10, 40), ("white", 115, 45)):
        if term in terms:
            row = start[terms.index(term)]
            row[:3], row[3:6], row[6:9] = middle, 13 * unit_length(space), 0
            row[along], row[3 + along] = lightness, reach
    return start


def fit_anchored(
    start: Doubles,
    evidence: Sequence[Evidence],
    anchors: Sequence[Anchors],
    space: str = "lab",
    free: Sequence[int] | None = None,
) -> Doubles:
    """Fit `evidence`, raising the weight of each anchor until it gets its name.

    An anchor that is named right costs almost nothing, so it bends the fit only where it must.
    """
    points = points_of(np.vstack([group.named.colors for group in anchors]), space)
    votes = np.vstack([group.named.votes for group in anchors])
    ends = np.cumsum([len(group.named.colors) for group in anchors])[:-1]
    weights = np.concatenate([np.full(len(g.named.colors), g.weight) for g in anchors])
    unit = unit_length(space)

    def hold(parameters: Doubles) -> tuple[Evidence, list[Doubles]]:
        """Vote for each anchor's best right name, and say how far that leads the wrong ones."""
        names = map(str, range(len(parameters)))
        z = Lexicon(names, parameters, space).scores(points, layout="native")
        right, wrong = np.where(votes > 0, z, -np.inf), np.where(votes > 0, -np.inf, z)
        margins = right.max(axis=1) - wrong.max(axis=1)
        # With several right names, a vote for one would also pin the border between them.
        needed = (votes.sum(axis=1) == 1) | (margins < 0.5) | (weights > initial)
        cast = np.eye(len(parameters))[right.argmax(axis=1)] * (weights * needed)[:, None]
        held = Evidence.of(points, cast, weight=cast.sum(), sharpness=11, tolerance=0.2)
        return held, np.split(margins, ends)

    initial = weights.copy()
    rough = [part.softened() for part in (*evidence, hold(start)[0])]
    parameters = refine(start, rough, free=free, iterations=40, unit=unit)
    for number in range(_MOST_ROUNDS):
        groups = zip(hold(parameters)[1], anchors, strict=True)
        short = np.concatenate([_to_raise(margin, group.misses) for margin, group in groups])
        if number >= _ROUNDS and not short.any():
            break
        weights[short] *= 3 if number else 1
        everything = [*evidence, hold(parameters)[0]]
        parameters = refine(parameters, everything, free=free, iterations=80, unit=unit)
    return parameters


def _to_raise(margins: Doubles, misses: int) -> NDArray[np.bool_]:
    short = margins < _MARGIN
    short[np.argsort(margins)[:misses]] = False
    return short
