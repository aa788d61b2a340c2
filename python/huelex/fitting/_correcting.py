"""Correcting a lexicon: the least change that gives some colours their right names.

`teach` fits a term afresh, and so forgets what it covered. Here the terms start where they are.
The lexicon's own answers stand for all other colours (learning without forgetting, Li and Hoiem
2016), and the joint loss moves the right terms and those that now take their examples.
"""

from collections.abc import Mapping

import numpy as np
from scipy.special import softmax

from huelex.color import convert
from huelex.fitting._examples import Bytes
from huelex.fitting._pooling import pool
from huelex.fitting._teaching import everyday_colors, teach
from huelex.fitting.joint import Evidence, refine
from huelex.naming import Lexicon, rgb_grid, unit_length

_DRAWS = 2000
_SHARPNESS = 2.0
# The weight of one term's examples, where all other colours weigh 1.
_CLAIM = 0.05
# A term moves if it names this share of another's examples.
_RIVAL_SHARE = 0.05
# Examples count for more in each round, until this share of them has the name. Asking for
# all would chase the highlights and the background that a brush picks up.
_ROUNDS = 3
_NAMED_SHARE = 0.6


def correct(
    lexicon: Lexicon, examples: Mapping[str, Bytes], *, threads: int | None = None
) -> Lexicon:
    """Return a lexicon that gives each term its `examples`: uint8 sRGB colours of shape (N, 3).

    A term that `lexicon` lacks is taught first. An old one reaches only colours near its own.
    """
    for term, rgb in examples.items():
        if term not in lexicon:
            lexicon = teach(lexicon, term, rgb[None], threads=threads)
    space, unit, count = lexicon.space, unit_length(lexicon.space), len(lexicon)
    rng = np.random.default_rng(0)
    drawn = {lexicon.index(term): rng.choice(rgb, _DRAWS) for term, rgb in examples.items()}
    free = set(drawn)
    for rgb in drawn.values():
        shares = np.bincount(lexicon.label(rgb)) / _DRAWS
        free.update(np.flatnonzero(shares > _RIVAL_SHARE).tolist())

    others = np.vstack([everyday_colors(), rgb_grid(12) / 255])
    points = convert(others, space, threads=threads).astype(np.float64)
    scores = lexicon.scores(points, layout="native", threads=threads).astype(np.float64)
    answers = softmax(_SHARPNESS * scores, axis=1)
    rehearsal = Evidence.of(points, answers, sharpness=_SHARPNESS, tolerance=0.02)
    wanted = {
        row: pool(convert(rgb, space).astype(np.float64), np.eye(count)[[row] * _DRAWS], unit)
        for row, rgb in drawn.items()
    }

    claims = dict.fromkeys(drawn, _CLAIM)
    for _ in range(_ROUNDS):
        evidence = [
            Evidence.of(*wanted[row], weight=claim, sharpness=_SHARPNESS, tolerance=0.3)
            for row, claim in claims.items()
        ]
        parameters = refine(
            lexicon.parameters.copy(),
            [rehearsal, *evidence],
            free=sorted(free),
            iterations=25,
            stiffness=1e-3,
            unit=unit,
            threads=threads,
        )
        corrected = Lexicon(lexicon.terms, parameters, space, lexicon.colors, lexicon.metadata)
        named = {row: np.mean(corrected.label(rgb) == row) for row, rgb in drawn.items()}
        if min(named.values()) >= _NAMED_SHARE:
            break
        claims = {row: c * (4 if named[row] < _NAMED_SHARE else 1) for row, c in claims.items()}
    return corrected
