"""Drop each chromatic term from `photo`, and teach it back from two photographs.

python -m recipes.teach_back
"""

import argparse
from typing import NamedTuple

import numpy as np

import huelex
from huelex import Lexicon
from recipes.naming_data import CHROMATIC_TERMS, load_photographs


class Outcome(NamedTuple):
    """The term's score as a share of its former one, and the others' loss of score."""

    regained: float
    others_lost: float


def teach_back(lexicon: Lexicon, term: str, rng: np.random.Generator) -> Outcome:
    """Teach `term` from two of its photographs, drawn at random, and score all the others."""
    photographs = load_photographs()
    own = [p for p in photographs if p.label == term]
    pair = [own[i] for i in rng.choice(len(own), 2, replace=False)]
    taught = lexicon.drop(term).teach(term, [p.image for p in pair], [p.mask for p in pair])
    rest = [p for p in photographs if p not in pair]
    before, after = (
        np.array([model.shares(p.image, p.mask)[p.label] for p in rest])
        for model in (lexicon, taught)
    )
    same = np.array([p.label == term for p in rest])
    return Outcome(after[same].mean() / before[same].mean(), (before - after)[~same].mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=10, help="pairs of photographs for each term")
    pairs = parser.parse_args().pairs
    rng = np.random.default_rng(0)
    outcomes = np.array(
        [[teach_back(huelex.load(), term, rng) for _ in range(pairs)] for term in CHROMATIC_TERMS]
    )
    print("| Term | Share of its score regained | Score that the others lose |\n|---|---|---|")
    for term, (regained, lost) in zip(CHROMATIC_TERMS, outcomes.mean(axis=1), strict=True):
        print(f"| {term} | {regained:.2f} | {lost:.4f} |")
    print("| mean | {:.2f} | {:.4f} |".format(*outcomes.mean(axis=(0, 1))))
    regained, lost = outcomes.mean(axis=0).T
    print(f"Worst round of eight terms: {regained.min():.2f} regained, {lost.max():.4f} lost")


if __name__ == "__main__":
    main()
