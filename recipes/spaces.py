"""Fit `photo` and `screen` in each colour space: python -m recipes.spaces"""

from huelex.color import SPACES
from huelex.fitting import agreement
from recipes.naming_data import load_photographs, survey
from recipes.naming_tables import print_table
from recipes.photo import fit_photo, fold_lexicons, photograph_scores
from recipes.screen import fit_screen
from recipes.shipping import chips_wrong


def row(space: str) -> list[str]:
    photographs = load_photographs()
    held_out = fold_lexicons(space)
    cells = [f"{photograph_scores(held_out, photographs).mean():.3f}"]
    for lexicon in (fit_photo(space=space), fit_screen(space=space)):
        cells += [f"{agreement(lexicon, *survey()):.3f}", f"{chips_wrong(lexicon, 'berlin_kay')}"]
    return cells


if __name__ == "__main__":
    print_table(
        "Photographs are cross-validated; the survey and the chart are training scores",
        ("`photo`: photographs", "xkcd", "Chips wrong", "`screen`: xkcd", "Chips wrong"),
        {space: row(space) for space in SPACES},
    )
