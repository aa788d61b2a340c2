"""The paper's three fits, repeated: [Rw], [Ps] and the fit to boundary points."""

import numpy as np
from scipy.special import expit

import huelex
from huelex import Lexicon
from huelex.fitting import fit_borders
from huelex.fitting._pooling import cell_index
from recipes.anchors import points_of
from recipes.data import read_rows
from recipes.naming_data import BASIC_TERMS, CHROMATIC_TERMS, Named, load_photographs
from recipes.peers import nice_scores


def ground_truth() -> Named:
    """Count how often each colour lies in a mask of each term, in the 88 training photographs.

    Colours are the same if they round to the same whole Lab coordinates.
    """
    photographs = [p for p in load_photographs() if p.split == "train"]
    colors = np.vstack([p.pixels for p in photographs])
    labels = np.concatenate(
        [np.full(p.mask.sum(), BASIC_TERMS.index(p.label)) for p in photographs]
    )
    index = cell_index(points_of(colors).round().astype(np.int16))
    counts = np.zeros((index.max() + 1, len(BASIC_TERMS)))
    np.add.at(counts, (index, labels), 1)
    firsts = np.unique(index, return_index=True)[1]
    return Named(colors[firsts], counts / counts.sum(axis=1, keepdims=True))


def fit_real_world(truth: Named) -> Lexicon:
    """EPCS [Rw]: from photographs alone."""
    return huelex.fit(*truth, BASIC_TERMS, method="paper")


def fit_psychophysical(truth: Named) -> Lexicon:
    """EPCS [Ps]: the same ground truth, averaged with NICE's memberships as shares."""
    nice = expit(nice_scores(truth.colors)) + 1e-300
    shares = nice / nice.sum(axis=1, keepdims=True)
    # Eq. 8 starts from the colours with any membership, which a sigmoid would give to all.
    votes = (truth.votes + np.where(shares > 0.01, shares, 0)) / 2
    return huelex.fit(truth.colors, votes, BASIC_TERMS, method="paper")


def fit_boundaries() -> Lexicon:
    """The eight chromatic terms, through the points where observers put their borders."""
    rows = read_rows("naming", "human", "nice_boundaries.csv")
    points = np.array([[float(row[f"lab_{axis}"]) for axis in "Lab"] for row in rows])
    sides = [[term in (row["term_a"], row["term_b"]) for term in CHROMATIC_TERMS] for row in rows]
    return fit_borders(points, sides, CHROMATIC_TERMS, layout="native")
