"""What all figures share: making them, writing terms on them, and saving them."""

import logging
from functools import cache
from math import ceil
from pathlib import Path
from typing import TYPE_CHECKING, Any

from huelex._extras import require
from huelex.color import format_color
from huelex.io import atomic_output, check_output
from huelex.naming import Lexicon

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SUFFIXES = (".png", ".svg", ".pdf")
_log = logging.getLogger(__name__)


def check_figure(path: Path, overwrite: bool = False) -> None:
    """Refuse now what `save_figure` would refuse after the work."""
    require("matplotlib", "plot")
    if path.suffix.lower() not in SUFFIXES:
        raise ValueError(f"cannot write {path}: its name must end in .png, .svg or .pdf")
    check_output(path, overwrite)


def save_figure(figure: "Figure", path: Path, overwrite: bool = False) -> None:
    with atomic_output(path, overwrite) as temporary:
        figure.savefig(temporary, dpi=120)


def new_figure(width: float, height: float) -> "Figure":
    module = require("matplotlib.figure", "plot")
    figure: Figure = module.Figure(figsize=(width, height), layout="constrained")
    return figure


def lettering_for(lexicon: Lexicon) -> tuple[list[str], dict[str, Any]]:
    """Return what to write for each term, and the properties of that text.

    A term that no installed font can write is shown as its display colour's code.
    """
    families, missing = _fonts_for(frozenset("".join(lexicon.terms)))
    labels = [
        format_color(color) if missing & set(term) else term
        for term, color in zip(lexicon.terms, lexicon.colors, strict=True)
    ]
    return labels, {"fontfamily": families, "parse_math": False}


@cache
def _fonts_for(letters: frozenset[str]) -> tuple[list[str], frozenset[str]]:
    """Return font families that have `letters`, and the letters that none has."""
    fonts = require("matplotlib.font_manager", "plot")
    families = ["DejaVu Sans"]
    for entry in sorted(fonts.fontManager.ttflist, key=lambda entry: entry.name != "DejaVu Sans"):
        if not letters:
            break
        # "Last Resort" has a placeholder for every letter.
        if entry.style == "normal" and entry.weight == 400 and "Last" not in entry.name:
            font = fonts.get_font(entry.fname)
            if found := {letter for letter in letters if font.get_char_index(ord(letter))}:
                families.append(entry.name)
                letters -= found
    if letters:
        _log.warning(
            "No installed font has %r, so colour codes stand for such terms.", min(letters)
        )
    return list(dict.fromkeys(families)), letters


def add_legend(figure: "Figure", lexicon: Lexicon) -> None:
    patch = require("matplotlib.patches", "plot").Patch
    handles = [patch(facecolor=color, edgecolor="#555555") for color in lexicon.colors / 255]
    labels, lettering = lettering_for(lexicon)
    legend = figure.legend(
        handles,
        labels,
        loc="outside right center",
        ncols=ceil(len(lexicon) / (3.6 * figure.get_figheight())),
        frameon=False,
    )
    for text in legend.get_texts():
        text.set(**lettering)
