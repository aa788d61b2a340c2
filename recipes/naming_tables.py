"""Print Tables 1, 2 and 4 of the EPCS paper, for huelex and its peers on the same data.

python -m recipes.naming_tables
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

import numpy as np

import huelex
from huelex import Lexicon
from recipes import paper_fits, peers
from recipes.naming_data import (
    BASIC_TERMS,
    CATEGORIES,
    Named,
    Photograph,
    chart,
    load_photographs,
    survey,
)
from recipes.peers import Namer
from recipes.photo import fold_lexicons

# Gives the namer to use on a photograph: one that has not seen it, or one adapted to it.
Chooser = Callable[[Photograph], Namer]


def print_table(title: str, header: Iterable[str], rows: Mapping[str, Iterable[str]]) -> None:
    columns = list(header)
    print(f"\n{title}\n\n| | {' | '.join(columns)} |\n|---|{'---|' * len(columns)}")
    for name, cells in rows.items():
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def namer_of(lexicon: Lexicon) -> Namer:
    order = np.array([BASIC_TERMS.index(term) for term in lexicon.terms], np.uint8)
    return lambda colors: order[lexicon.label(colors)]


def agreed(namer: Namer, named: Named) -> float:
    """Return how many of the votes went to the namer's answers."""
    return float(named.votes[np.arange(len(named.colors)), namer(named.colors)].sum())


def human_row(namer: Namer) -> list[str]:
    cells = []
    for chips in map(chart, ("berlin_kay", "sturges_whitfield")):
        right, count = agreed(namer, chips), len(chips.colors)
        cells.append(f"{right / count:.2f} ({count - right:.0f})")
    return [*cells, f"{agreed(namer, survey()) / survey().votes.sum():.3f}"]


def tinted(photograph: Photograph, number: int) -> Photograph:
    """Give a photograph a warm, cool, green or magenta light: two channels half a stop apart."""
    stops = np.array([[0, -1, -2], [-2, -1, 0], [-2, 0, -2], [0, -2, 0]])[number % 4] / 4
    image = (photograph.image * 2 ** (stops / 2.2)).round().astype(np.uint8)
    return replace(photograph, image=image)


def photograph_row(choose: Chooser, tint: bool = False) -> list[str]:
    tests = [p for p in load_photographs() if p.split == "test"]
    if tint:
        tests = [tinted(p, number) for number, p in enumerate(tests)]
    scores = np.array([(choose(p)(p.pixels) == BASIC_TERMS.index(p.label)).mean() for p in tests])
    categories = np.array([p.category for p in tests])
    means = [scores[categories == category].mean() for category in CATEGORIES]
    return [f"{mean:.3f}" for mean in (*means, scores.mean())]


def always(namer: Namer) -> Chooser:
    return lambda _: namer


def main() -> None:
    truth = paper_fits.ground_truth()
    psychophysical = paper_fits.fit_psychophysical(truth)
    ours = {
        "Paper's method, [Rw]": paper_fits.fit_real_world(truth),
        "Paper's method, [Ps]": psychophysical,
        "Paper's method, boundaries": paper_fits.fit_boundaries(),
        "`screen`": huelex.load("screen"),
    }
    namers = peers.published() | {name: namer_of(lexicon) for name, lexicon in ours.items()}
    held_out = fold_lexicons()

    votes = survey().votes
    everyone = namers | {"`photo`": huelex.load().label}
    best = {"The most possible": ["", "", f"{votes.max(axis=1).sum() / votes.sum():.3f}"]}
    print_table(
        "Table 1: agreement with people, and in brackets the chips named wrong",
        ("Berlin & Kay", "Sturges & Whitfield", "xkcd"),
        {name: human_row(n) for name, n in everyone.items()} | best,
    )

    header = [*map(str.capitalize, CATEGORIES), "Mean"]
    choosers = {name: always(namer) for name, namer in namers.items()}
    choosers["`photo`, cross-validated"] = lambda p: held_out[p.fold].label
    rows = {name: photograph_row(choose) for name, choose in choosers.items()}
    print_table("Table 2: the 308 test photographs", header, rows)

    adapted: dict[str, Chooser] = {
        "Authors' EPCS [Ps]": lambda p: peers.authors("epcs_2016", scene=p.image.reshape(-1, 3)),
        "Paper's method, [Ps]": lambda p: psychophysical.adapt(p.image).label,
        "`screen`": lambda p: huelex.load("screen").adapt(p.image).label,
        "`photo`, cross-validated": lambda p: held_out[p.fold].adapt(p.image).label,
    }
    rows = {name: [*photograph_row(choose), rows[name][-1]] for name, choose in adapted.items()}
    name = "`photo`, cross-validated"
    unadapted = photograph_row(choosers[name], tint=True)[-1]
    rows[f"{name}, tinted light"] = [*photograph_row(adapted[name], tint=True), unadapted]
    print_table("Table 4: the same, adapted to each photograph", [*header, "Unadapted"], rows)


if __name__ == "__main__":
    main()
