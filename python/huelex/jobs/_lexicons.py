"""Fitting and teaching lexicons, from files to a file."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, Literal

from huelex._progress import progress_bar
from huelex._typing import StrPath
from huelex.color import Box
from huelex.datasets import read_examples
from huelex.fitting import agreement, fit
from huelex.io import check_outputs, find_pictures
from huelex.jobs._options import RunOptions
from huelex.naming import Lexicon


def write_fitted(
    source: StrPath,
    output: StrPath,
    method: Literal["joint", "paper"],
    options: RunOptions,
    **settings: Any,
) -> tuple[Lexicon, float]:
    """Fit a lexicon to a folder or table, with the `settings` of `huelex.fit`, and save it.

    Returns the lexicon, and its agreement with the examples.
    """
    files = find_pictures(source) if Path(source).is_dir() else [Path(source)]
    check_outputs([output], [*files, *options.inputs], options.overwrite)
    bar = partial(progress_bar, options.progress, "picture")
    colors, weights, terms = read_examples(source, bar)
    lexicon = fit(colors, weights, terms, method, threads=options.threads, **settings)
    lexicon.save(output, options.overwrite)
    return lexicon, agreement(lexicon, colors, weights)


def write_taught(
    lexicon: Lexicon,
    term: str,
    examples: Sequence[str],
    masks: Sequence[str],
    boxes: Sequence[Box],
    output: StrPath,
    options: RunOptions,
    **settings: Any,
) -> Lexicon:
    """Teach a term, with the `settings` of `Lexicon.teach`, and save the new lexicon."""
    check_outputs([output], [*examples, *masks, *options.inputs], options.overwrite)
    taught = lexicon.teach(
        term,
        list(examples),
        list(masks) or None,
        boxes=list(boxes) or None,
        threads=options.threads,
        **settings,
    )
    taught.save(output, options.overwrite)
    return taught
