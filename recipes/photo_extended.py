"""Refit the `photo-extended` lexicon: python -m recipes.photo_extended

The photographs and scenes have basic names only. Each vote for a basic term is shared out within
its family, as `extended` divides that colour. The survey gives the finer terms directly.
`python -m recipes.context.scores` cross-validates it.
"""

import numpy as np
from scipy.special import softmax

import huelex
from huelex import Lexicon
from huelex.fitting import agreement
from huelex.fitting.joint import Evidence
from huelex.naming import Doubles
from recipes import extended, photo, shipping
from recipes.anchors import LIGHTNESS, Anchors, fit_anchored, plausible, points_of, swatches
from recipes.naming_data import BASIC_TERMS, load_photographs, survey
from recipes.scene_data import load_scenes

DESCRIPTION = "Twenty-five English terms, for photographs and video"
TERMS = tuple(extended.TERMS)
PARENTS = {term: term for term in BASIC_TERMS} | {
    **dict.fromkeys(("navy", "sky blue", "teal", "turquoise"), "blue"),
    **dict.fromkeys(("lime", "mint", "olive"), "green"),
    "beige": "brown",
    "cream": "white",
    "lavender": "purple",
    "magenta": "pink",
    "maroon": "red",
    "mustard": "yellow",
    "peach": "orange",
}
_PARENT_OF = np.array([BASIC_TERMS.index(PARENTS[term]) for term in TERMS], np.uint8)
SURVEY_WEIGHT, SCENE_WEIGHT = 0.5, 3.2


def _shared_out(points: Doubles, votes: Doubles) -> Doubles:
    z = huelex.load("extended").scores(points, layout="native")
    # A finer term must fit clearly better than its parent: far from all of them, the parent wins.
    z = np.where(np.isin(TERMS, BASIC_TERMS), np.maximum(z, -3), z)
    shared = np.zeros_like(z, np.float64)
    for parent in range(len(BASIC_TERMS)):
        family = parent == _PARENT_OF
        shared[:, family] = softmax(3 * z[:, family], axis=1) * votes[:, [parent]]
    return shared


def fit_photo_extended(held_out: int | None = None) -> Lexicon:
    """Fit to the survey, and to the photographs and scenes outside one fold."""
    points, votes = photo.photograph_votes([p for p in load_photographs() if p.fold != held_out])
    places, accepted = photo.scene_votes([s for s in load_scenes() if s.fold != held_out])
    colors, answers = survey([names for _, names in extended.TERMS.values()])
    balanced = answers / answers.sum(axis=0) ** extended.BALANCE
    named = _shared_out(points, photo.damped(votes, photo.PHOTO_DAMPING))
    evidence = [
        Evidence.of(points, named, sharpness=1.2, tolerance=0.3, calibration=0.5),
        Evidence.of(
            places, _shared_out(places, accepted), weight=SCENE_WEIGHT, sharpness=2.4, tolerance=1
        ),
        Evidence.of(
            points_of(colors),
            balanced,
            weight=SURVEY_WEIGHT,
            sharpness=1.5,
            tolerance=0.5,
            calibration=1,
        ),
    ]
    shown = {term: color for term, (color, _) in extended.TERMS.items()}
    # In a photograph, so light a grey is usually something white.
    everyday = extended.EVERYDAY | {"grey": "505050 808080 a0a0a0"}
    anchors = [
        Anchors(swatches(everyday, TERMS)),
        Anchors(swatches({term: color[1:] for term, color in shown.items()}, TERMS)),
        plausible(LIGHTNESS, TERMS),
    ]
    start = np.vstack(
        [photo.fit_photo(held_out).parameters, huelex.load("extended").parameters[11:]]
    )
    parameters = fit_anchored(start, evidence, anchors)
    data = (shipping.EBAY, shipping.SCENES, shipping.XKCD, shipping.ANCHORS)
    return shipping.assemble(
        "photo-extended", DESCRIPTION, shown, parameters, data, parents=PARENTS
    )


def main() -> None:
    lexicon = fit_photo_extended()
    answers = survey([names for _, names in extended.TERMS.values()])
    print(f"Training score: xkcd {agreement(lexicon, *answers):.4f}")
    shipping.ship(lexicon)


if __name__ == "__main__":
    main()
