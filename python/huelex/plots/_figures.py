"""What all figures share: making them, writing terms on them, and saving them."""

import io
import logging
from math import ceil
from typing import TYPE_CHECKING, Any

from huelex._extras import require
from huelex._typing import StrPath
from huelex.color import format_color
from huelex.io import atomic_output, find_font, suffix_of
from huelex.naming import Lexicon

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SUFFIXES = (".png", ".svg", ".pdf")
_log = logging.getLogger(__name__)


def check_figure(path: StrPath) -> None:
    """Refuse, before the work, a figure that cannot be drawn in the format of `path`."""
    require("matplotlib", "plot")
    if suffix_of(path) not in SUFFIXES:
        raise ValueError(f"cannot write {path}: its name must end in .png, .svg or .pdf")


def save_figure(figure: "Figure", path: StrPath, overwrite: bool = False) -> None:
    """Draw in memory, and then write: matplotlib's PDF writer hides why a write failed."""
    drawn = io.BytesIO()
    figure.savefig(drawn, format=suffix_of(path)[1:], dpi=120)
    with atomic_output(path, overwrite) as temporary:
        temporary.write_bytes(drawn.getbuffer())


def new_figure(width: float, height: float) -> "Figure":
    module = require("matplotlib.figure", "plot")
    figure: Figure = module.Figure(figsize=(width, height), layout="constrained")
    return figure


def lettering_for(lexicon: Lexicon) -> list[tuple[str, dict[str, Any]]]:
    """Return what to write for each term, and the properties of that text.

    A term that no installed font can write is shown as its display colour's code.
    """
    fonts = require("matplotlib.font_manager", "plot")
    usual = str(fonts.findfont(fonts.FontProperties()))
    lettering: list[tuple[str, dict[str, Any]]] = []
    for term, color in zip(lexicon.terms, lexicon.colors, strict=True):
        file = find_font(term, usual)
        if file is None:
            _log.warning("No installed font can write %r, so its colour's code is shown.", term)
        font = {} if file in (None, usual) else {"fontproperties": fonts.FontProperties(fname=file)}
        lettering.append((term if file else format_color(color), {**font, "parse_math": False}))
    return lettering


def add_legend(figure: "Figure", lexicon: Lexicon) -> None:
    patch = require("matplotlib.patches", "plot").Patch
    handles = [patch(facecolor=color, edgecolor="#555555") for color in lexicon.colors / 255]
    lettering = lettering_for(lexicon)
    legend = figure.legend(
        handles,
        [label for label, _ in lettering],
        loc="outside right center",
        ncols=ceil(len(lexicon) / (3.6 * figure.get_figheight())),
        frameon=False,
    )
    for text, (_, properties) in zip(legend.get_texts(), lettering, strict=True):
        text.set(**properties)
