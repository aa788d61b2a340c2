"""Refit the `extended` lexicon: python -m recipes.extended"""

from huelex import Lexicon
from huelex.fitting import agreement
from huelex.fitting.joint import Evidence
from recipes import shipping
from recipes.anchors import (
    LIGHTNESS,
    Anchors,
    fit_anchored,
    plausible,
    points_of,
    start_of,
    swatches,
)
from recipes.naming_data import survey

DESCRIPTION = "Twenty-five English terms: the basic ones and the commonest finer ones"

# Each term, its display colour, and the survey's answers that count for it.
TERMS = {
    "black": ("#000000", "black"),
    "blue": ("#1e5ae6", "blue+royalblue+brightblue+mediumblue"),
    "brown": ("#7d4a1e", "brown+darkbrown"),
    "grey": ("#808080", "grey+lightgrey+darkgrey"),
    "green": ("#1ea032", "green+darkgreen+forestgreen+brightgreen+grassgreen+kellygreen"),
    "orange": ("#ff8c00", "orange+darkorange+burntorange"),
    "pink": ("#ff96c8", "pink+lightpink+palepink+hotpink"),
    "purple": ("#8228b4", "purple+darkpurple+violet"),
    "red": ("#e1141e", "red+brightred"),
    "white": ("#ffffff", "white"),
    "yellow": ("#ffe61e", "yellow+brightyellow"),
    "beige": ("#dccba5", "beige"),
    "cream": ("#fffdd0", "cream"),
    "lavender": ("#c3a5f0", "lavender+lilac+lightpurple"),
    "lime": ("#aaf032", "lime+limegreen"),
    "magenta": ("#dc14a0", "magenta+fuchsia"),
    "maroon": ("#6e0f1e", "maroon+burgundy"),
    "mint": ("#a0fabe", "mint+seafoamgreen"),
    "mustard": ("#cdaf14", "mustard+mustardyellow"),
    "navy": ("#0a1464", "navyblue+midnightblue"),
    "olive": ("#73781e", "olive+armygreen"),
    "peach": ("#ffb98c", "peach"),
    "sky blue": ("#82c8fa", "skyblue+lightblue+babyblue"),
    "teal": ("#0a8282", "teal+darkteal"),
    "turquoise": ("#32dcd2", "turquoise+aqua+cyan"),
}

# Model-labelled; most are the CSS colours of the same names.
EVERYDAY = {
    "black": "000000 141414",
    "blue": "0000ff",
    "grey": "505050 808080 a0a0a0 c0c0c0",
    "green": "008000 006400 00ff00",
    "orange": "ffa500",
    "pink": "ffc0cb ff69b4",
    "purple": "800080",
    "red": "ff0000",
    "white": "ffffff f8f8f8",
    "yellow": "ffff00",
    "beige": "e1d3b4",
    "cream": "fffdd0",
    "magenta": "ff00ff",
    "maroon": "800000",
    "navy": "000080",
    "olive": "808000",
    "sky blue": "87ceeb",
    "teal": "008080",
    "turquoise": "40e0d0",
}

# Even on olive, "green" is a common answer. Dividing each term's answers by their number to this
# power lets a finer term win where it is typical.
BALANCE = 0.5


def fit_extended() -> Lexicon:
    terms = list(TERMS)
    shown = {term: color for term, (color, _) in TERMS.items()}
    colors, answers = survey([names for _, names in TERMS.values()])
    points, votes = points_of(colors), answers / answers.sum(axis=0) ** BALANCE
    evidence = [Evidence.of(points, votes, sharpness=1.5, tolerance=0.5, calibration=1)]
    anchors = [
        Anchors(swatches(EVERYDAY, terms)),
        Anchors(swatches({term: color[1:] for term, color in shown.items()}, terms)),
        plausible(LIGHTNESS, terms),
    ]
    parameters = fit_anchored(start_of(points, votes, terms), evidence, anchors)
    data = (shipping.XKCD, shipping.ANCHORS)
    return shipping.assemble("extended", DESCRIPTION, shown, parameters, data)


def main() -> None:
    lexicon = fit_extended()
    colors, answers = survey([names for _, names in TERMS.values()])
    best = answers.max(axis=1).sum() / answers.sum()
    print(f"Training score: xkcd {agreement(lexicon, colors, answers):.4f} (at most {best:.4f})")
    shipping.ship(lexicon)


if __name__ == "__main__":
    main()
