"""Teach "cream" from a few survey swatches, as the paper does: python -m recipes.cream"""

import numpy as np

import huelex
from huelex.color import format_color
from recipes.naming_data import BASIC_TERMS, load_photographs, survey
from recipes.naming_tables import print_table
from recipes.peers import Namer, authors

TERMS = (*BASIC_TERMS, "cream")
SWATCHES = 5


def main() -> None:
    colors, answers = survey(TERMS)
    commonest = np.argsort(-answers[:, -1], kind="stable")[:SWATCHES]
    swatches = colors[commonest]
    colors, answers = np.delete(colors, commonest, axis=0), np.delete(answers, commonest, axis=0)

    def row(before: Namer, after: Namer) -> list[str]:
        named = after(colors) == TERMS.index("cream")
        lost = [
            np.mean(before(p.pixels) == TERMS.index(p.label))
            - np.mean(after(p.pixels) == TERMS.index(p.label))
            for p in load_photographs()
        ]
        found = answers[named, -1].sum()
        recall, precision = found / answers[:, -1].sum(), found / answers[named].sum()
        return [f"{recall:.2f}", f"{precision:.2f}", f"{np.mean(lost):.3f}"]

    photo, screen = huelex.load("photo"), huelex.load("screen")
    print_table(
        f"Taught from {', '.join(map(format_color, swatches))}; scored on the survey's other bins",
        ("Cream answers found", "Share of answers there that are cream", "Photograph score lost"),
        {
            "Authors' cream": row(authors("epcs_2016"), authors("epcs_2016_cream", TERMS)),
            "`photo`": row(photo.label, photo.teach("cream", swatches).label),
            "`screen`, `exposure=0`": row(
                screen.label, screen.teach("cream", swatches, exposure=0).label
            ),
        },
    )


if __name__ == "__main__":
    main()
