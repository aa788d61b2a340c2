"""Teaching one term from a few examples, while the others stay as they are.

The examples are augmented with exposure, white balance and noise. The old lexicon's own labels
stand for all other colours (pseudo-rehearsal, Robins 1995), and the joint loss moves the one term.
Examples that still miss the name are reweighted, and the fit is repeated.
"""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from huelex.color import Layout, convert
from huelex.fitting._examples import Bytes, gather_examples
from huelex.fitting._fits import display_color
from huelex.fitting._pooling import pool
from huelex.fitting.joint import Evidence, moment_start, refine
from huelex.naming import Doubles, Lexicon, as_colors, index_terms, unit_length

_DRAWS = 6000
_GAMMA = 2.2
# Spread of the white balance, in stops, and of the noise added to each channel.
_CAST, _NOISE = 0.03, 0.008
# The votes of the examples, as a share of the votes that stand for all other colours.
_CLAIM = 0.02
# A colour that no other term wants goes to the new one, within about this many Lab units.
_VACANCY_REACH = 40.0
_MIN_AXIS = 4.0
# An example counts for more in each round, until this share of it gets the name.
_ROUNDS = 6
_NAMED_SHARE = 0.3


def teach(
    lexicon: Lexicon,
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
) -> Lexicon:
    """Do the work of `Lexicon.teach`, which describes the arguments."""
    if not 0 <= exposure <= 4:
        raise ValueError(f"exposure must be from 0 to 4 stops, not {exposure}")
    terms = lexicon.terms if term in lexicon else (*lexicon.terms, term)
    index_terms(terms)
    row = lexicon.index(term) if term in lexicon else len(lexicon)
    shown = None if color is None else as_colors([color], 1)[0]
    examples = gather_examples(images, masks, boxes, layout, threads)

    rng = np.random.default_rng(seed)
    draws = max(1, _DRAWS // len(examples))
    rgb = np.vstack([rng.choice(colors, draws) for colors in examples])
    space, unit = lexicon.space, unit_length(lexicon.space)
    given = convert(rgb, space, threads=threads).astype(np.float64)
    varied = convert(_vary(rgb, exposure, rng), space, threads=threads).astype(np.float64)

    parameters = np.zeros((len(terms), 10))
    colors = np.zeros((len(terms), 3), np.uint8)
    parameters[: len(lexicon)], colors[: len(lexicon)] = lexicon.parameters, lexicon.colors
    parameters[row] = moment_start(varied, np.ones((len(varied), 1)), unit)[0]

    background, held = _background(Lexicon(terms, parameters, space, colors), row, varied, threads)
    points = np.vstack([background, varied, given])
    own = np.eye(len(terms))[row]
    # The examples as given count a little too, so that the term is centred on them.
    claims = np.repeat([_CLAIM / len(rgb), 0.1 * _CLAIM / len(rgb)], len(rgb))
    owners = np.repeat(np.arange(len(examples)), draws)
    for _ in range(_ROUNDS):
        votes = np.vstack([held, claims[:, None] * own])
        evidence = Evidence.of(
            *pool(points, votes, 2 * unit), sharpness=1.5, tolerance=0.4, calibration=0.5
        )
        parameters = refine(
            parameters,
            [evidence],
            free=[row],
            iterations=40,
            stiffness=2e-5,
            shortest=_MIN_AXIS,
            unit=unit,
            threads=threads,
        )
        named = Lexicon(terms, parameters, space, colors).label(rgb, threads=threads) == row
        lacking = np.bincount(owners, named) < _NAMED_SHARE * draws
        if not lacking.any():
            break
        claims[np.tile(lacking[owners], 2)] *= 2.5

    colors[row] = display_color(rgb, np.ones(len(rgb)), named) if shown is None else shown
    metadata = lexicon.metadata
    earlier = metadata.get("taught")
    taught = [name for name in earlier if name != terms[row]] if isinstance(earlier, list) else []
    return Lexicon(terms, parameters, space, colors, {**metadata, "taught": [*taught, terms[row]]})


def _vary(rgb: Bytes, exposure: float, rng: np.random.Generator) -> Doubles:
    """Return each colour under a random exposure and white balance, from 0 to 1."""
    light = (rgb / 255) ** _GAMMA
    gain = 2 ** (exposure * rng.uniform(-1.2, 1.2, (len(rgb), 1)))
    # A channel that clips changes the hue: an overexposed orange is yellow.
    gain = np.minimum(gain, 1.2 / light.max(axis=1, keepdims=True).clip(1e-6))
    light *= gain * 2 ** rng.normal(0, _CAST, light.shape)
    return np.asarray((light ** (1 / _GAMMA) + rng.normal(0, _NOISE, light.shape)).clip(0, 1))


@cache
def everyday_colors() -> Doubles:
    """Return colours from all over the gamut, the dull ones commonest, as in photographs."""
    rng = np.random.default_rng(0)
    colors = rng.random((12_000, 3))
    grey = rng.random((len(colors), 1))
    return np.asarray(grey + (colors - grey) * rng.random((len(colors), 1)))


def _background(
    lexicon: Lexicon, row: int, examples: Doubles, threads: int | None
) -> tuple[Doubles, Doubles]:
    """Stand in for the data that the other terms were fitted to, with their own memberships.

    Returns points all over the gamut and their votes, which sum to about 1.
    """
    points = convert(everyday_colors(), lexicon.space, threads=threads).astype(np.float64)
    votes = lexicon.memberships(points, layout="native", threads=threads).astype(np.float64)
    votes[:, row] = 0
    vacant = (1 - votes.sum(axis=1)).clip(0)
    reach = _VACANCY_REACH * unit_length(lexicon.space)
    # A quantile rather than the nearest, so that stray pixels inside a mask claim nothing.
    sample = examples[:: max(1, len(examples) // 500)]
    distance = np.ravel(KDTree(sample).query(points, [max(1, len(sample) // 20)])[0])
    votes[:, row] = vacant**3.5 * np.exp(-0.5 * (distance / reach) ** 2)
    return points, votes / len(points) + 1e-12
