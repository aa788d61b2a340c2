"""What the Russian and Korean recipes share."""

from collections.abc import Mapping
from itertools import product
from typing import NamedTuple

import numpy as np

import huelex
from huelex import Lexicon
from huelex.fitting import agreement
from huelex.fitting.joint import Evidence
from recipes import shipping
from recipes.anchors import Anchors, fit_anchored, points_of, start_of, swatches
from recipes.data import read_rows
from recipes.naming_data import ACHROMATIC_TERMS, Named, row_colors, survey

# The middles of the eight octants of a 20-unit bin.
_OCTANTS = np.array(list(product((-5.0, 5.0), repeat=3)))
_DULL_CHROMA = 22
_NOTE = (
    "The survey barely covers the neutrals and has no white. Black, grey and white are the "
    "ellipsoids of `screen` under translated names, and English answers for dull colours set "
    "the borders with them."
)


class Term(NamedTuple):
    """A display colour, the answers that count for a term, and its nearest English answers."""

    color: str
    answers: tuple[str, ...]
    english: str


def answers_of(language: str, terms: Mapping[str, Term], file: str) -> Named:
    columns = {answer: i for i, term in enumerate(terms.values()) for answer in term.answers}
    rows = read_rows("naming", "human", file)
    rows = [row for row in rows if row["language"] == language and row["term"] in columns]
    colors, index = np.unique(row_colors(rows), axis=0, return_inverse=True)
    votes = np.zeros((len(colors), len(terms)))
    places = index.ravel(), np.array([columns[row["term"]] for row in rows])
    np.add.at(votes, places, [float(row["count"]) for row in rows])
    return Named(colors, votes)


def fit_language(language: str, terms: Mapping[str, Term], everyday: Mapping[str, str]) -> Lexicon:
    """Fit the chromatic terms to one language's answers, around the neutrals of `screen`."""
    names = list(terms)
    binned = answers_of(language, terms, "languages_lab20.csv")
    hues = answers_of(language, terms, "languages_hue_line.csv")
    points = (points_of(binned.colors)[:, None] + _OCTANTS).reshape(-1, 3)
    votes = binned.votes.repeat(len(_OCTANTS), axis=0)

    colors, english = survey([term.english for term in terms.values()])
    everywhere = points_of(colors)
    dull = np.hypot(everywhere[:, 1], everywhere[:, 2]) < _DULL_CHROMA
    evidence = [
        Evidence.of(points, votes, sharpness=1.2, tolerance=0.3, calibration=0.5),
        Evidence.of(points_of(hues.colors), hues.votes, weight=0.3, calibration=0.5),
        Evidence.of(everywhere[dull], english[dull], weight=0.3, sharpness=1.5, calibration=0.5),
    ]

    screen = huelex.load("screen")
    start, free = start_of(everywhere, english, names), []
    for row, term in enumerate(terms.values()):
        if term.english in ACHROMATIC_TERMS:
            start[row] = screen.parameters[screen.index(term.english)]
        else:
            free.append(row)
    shown = {name: term.color for name, term in terms.items()}
    anchors = [
        Anchors(swatches({name: color[1:] for name, color in shown.items()}, names)),
        Anchors(swatches(everyday, names)),
    ]
    parameters = fit_anchored(start, evidence, anchors, free=free)
    description = f"{len(terms)} {language} terms, for flat colours. {_NOTE}"
    data = (shipping.LANGUAGES, shipping.XKCD, shipping.MUNSELL, shipping.ANCHORS)
    return shipping.assemble(language.lower(), description, shown, parameters, data)


def ship_language(language: str, terms: Mapping[str, Term], everyday: Mapping[str, str]) -> None:
    lexicon = fit_language(language, terms, everyday)
    colors, votes = answers_of(language, terms, "languages_lab20.csv")
    best = votes.max(axis=1).sum() / votes.sum()
    score = agreement(lexicon, colors, votes)
    print(f"Training score: {score:.4f} of {votes.sum():.0f} answers (at most {best:.4f})")
    shipping.ship(lexicon)
