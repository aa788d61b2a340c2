"""What the recipes of the shipped lexicons share: credits, display colours, scores and saving."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from huelex import Lexicon
from huelex.fitting import agreement, calibration_error
from huelex.naming._shapes import Doubles
from recipes.naming_data import chart, survey

FOLDER = Path(__file__).parents[1] / "python" / "huelex" / "naming" / "lexicons"

EBAY = "eBay colour-name photographs: van de Weijer, Schmid, Verbeek & Larlus, IEEE TIP 2009"
SCENES = "Model-labelled regions in BSDS500, BDD100K, CamVid, KITTI, GTSDB and Udacity pictures"
XKCD = "xkcd colour survey: Munroe 2010, as binned by Heer & Stone, CHI 2012 (BSD-3-Clause)"
MUNSELL = "Munsell chip names: Berlin & Kay 1969 (World Color Survey), Sturges & Whitfield 1995"
LANGUAGES = "Colour names in many languages: Kim, Thayer, Silva Gorsky & Heer, EuroVis 2019"
ANCHORS = "Primaries and everyday colours, model-labelled"

BASIC_COLORS = {
    "black": "#000000",
    "blue": "#1e5ae6",
    "brown": "#7d4a1e",
    "grey": "#808080",
    "green": "#1ea032",
    "orange": "#ff8c00",
    "pink": "#ff96c8",
    "purple": "#8228b4",
    "red": "#e1141e",
    "white": "#ffffff",
    "yellow": "#ffe61e",
}


def assemble(
    name: str,
    description: str,
    colors: Mapping[str, str],
    parameters: Doubles,
    data: Sequence[str],
    space: str = "lab",
    **notes: object,
) -> Lexicon:
    """Make a lexicon of the terms in `colors`, with parameters short enough to read."""
    metadata = {
        "name": name,
        "description": description,
        "data": list(data),
        "recipe": f"python -m recipes.{name.replace('-', '_')}",
        **notes,
    }
    return Lexicon(colors, parameters.round(5), space, colors.values(), metadata)


def ship(lexicon: Lexicon) -> None:
    """Write a lexicon into the source tree."""
    for term, color in zip(lexicon.terms, lexicon.colors, strict=True):
        if (named := lexicon.name(color)) != term:
            raise SystemExit(f"The display colour of {term} is named {named}; nothing was written.")
    path = FOLDER / f"{lexicon.metadata['name']}.json"
    lexicon.save(path, overwrite=True)
    print(f"Wrote {path}")


def chips_wrong(lexicon: Lexicon, study: str) -> int:
    colors, votes = chart(study)
    return int((lexicon.label(colors) != votes.argmax(axis=1)).sum())


def human_scores(lexicon: Lexicon) -> str:
    """Describe how a lexicon of the basic terms agrees with the chart and the survey."""
    error = calibration_error(lexicon, *survey())
    return (
        f"Berlin & Kay {chips_wrong(lexicon, 'berlin_kay')} wrong, "
        f"Sturges & Whitfield {chips_wrong(lexicon, 'sturges_whitfield')} wrong, "
        f"xkcd {agreement(lexicon, *survey()):.4f}, "
        f"calibration error {error.all_terms:.3f} (named term {error.named_term:.3f})"
    )
