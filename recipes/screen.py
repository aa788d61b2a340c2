"""Refit the `screen` lexicon: python -m recipes.screen"""

from huelex import Lexicon
from huelex.fitting.joint import Evidence
from recipes import shipping
from recipes.anchors import (
    EVERYDAY,
    LIGHTNESS,
    Anchors,
    fit_anchored,
    plausible,
    points_of,
    start_of,
    swatches,
)
from recipes.naming_data import BASIC_TERMS, chart, survey

DESCRIPTION = "The eleven basic English terms, for flat colours such as swatches and interfaces"
DATA = (shipping.XKCD, shipping.MUNSELL, shipping.ANCHORS)


def fit_screen(*, space: str = "lab", use_chart: bool = True) -> Lexicon:
    """Fit to the survey and, unless left out, the Munsell chart."""
    colors, answers = survey()
    points = points_of(colors, space)
    evidence = [Evidence.of(points, answers, sharpness=8, tolerance=1, calibration=0.5)]
    anchors = [Anchors(swatches(EVERYDAY)), plausible(LIGHTNESS, BASIC_TERMS)]
    if use_chart:
        anchors += [Anchors(chart("berlin_kay"), misses=2), Anchors(chart("sturges_whitfield"))]
    start = start_of(points, answers, BASIC_TERMS, space)
    parameters = fit_anchored(start, evidence, anchors, space)
    return shipping.assemble("screen", DESCRIPTION, shipping.BASIC_COLORS, parameters, DATA, space)


def main() -> None:
    lexicon = fit_screen()
    print(f"Training scores: {shipping.human_scores(lexicon)}")
    print(f"Chart left out: {shipping.human_scores(fit_screen(use_chart=False))}")
    shipping.ship(lexicon)


if __name__ == "__main__":
    main()
