"""What the edits have done: to the Munsell chart, and to the pixels that were brushed."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from huelex.color import format_color
from huelex.naming import Lexicon, Light
from huelex.plots import munsell_chart
from huelex.studio._edits import chip_names
from huelex.studio._strokes import Stroke


@cache
def chips() -> dict[str, Any]:
    """The chart's colours, row by row; None where it has no chip."""
    chart = munsell_chart()
    colors = [format_color(rgb) if alpha else None for *rgb, alpha in chart.reshape(-1, 4)]
    return {"rows": chart.shape[0], "columns": chart.shape[1], "colors": colors}


def chart_changes(lexicon: Lexicon, before: Sequence[str | None]) -> dict[str, Any]:
    """The chips' labels, which chips have another name than `before`, and a count of each move."""
    after = chip_names(lexicon)
    changed = [chip for chip, name in enumerate(after) if name != before[chip]]
    moves = Counter((before[chip], after[chip]) for chip in changed)
    return {
        "labels": lexicon.label(munsell_chart()).ravel().tolist(),
        "changed": changed,
        "moves": [(*move, count) for move, count in moves.most_common()],
    }


def agreement(
    lexicon: Lexicon,
    strokes: Sequence[Stroke],
    light: Light | None,
    context: bool,
    threads: int | None,
) -> list[tuple[str, float]]:
    """For each term that has been taught, the share of its brushed pixels that have its name."""
    label_frame = cache(lambda f: lexicon.label(f, context=True, light=light, threads=threads))
    hits: dict[str, list[NDArray[np.bool_]]] = defaultdict(list)
    for stroke in strokes:
        if stroke.term is not None:
            if context:
                labels = label_frame(stroke.frame).ravel()[stroke.places]
            else:
                labels = lexicon.label(stroke.colors, light=light, threads=threads)
            hits[stroke.term].append(labels == lexicon.index(stroke.term))
    return [(term, float(np.concatenate(found).mean())) for term, found in hits.items()]
