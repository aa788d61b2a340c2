"""Tables and swatches for notebooks. All text is escaped here."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from itertools import islice
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from huelex.color import format_color

_Record = TypeVar("_Record", bound=NamedTuple)
Palette = tuple[Sequence[str], NDArray[np.uint8]]
"""Terms, and their display colours."""

_MAX_ROWS = 100
_MAX_SHARES = 3
_TERM_FIELDS = ("term", "runner_up", "color", "shares", "palette")
_IGNORE_TEX = 'class="tex2jax_ignore mathjax_ignore"'  # or a "$" in a name would start a formula
_SWATCH = "display:inline-block;width:1em;height:1em;border:1px solid #888;vertical-align:middle"


class Results(list[_Record]):
    """A list of named tuples, which a notebook shows as a table."""

    def __init__(self, records: Iterable[_Record] = (), palette: Palette | None = None) -> None:
        super().__init__(records)
        self._palette = palette

    def _repr_html_(self) -> str:
        return records_html(self, len(self), self._palette)


def palette_html(palette: Palette) -> str:
    """Each term beside a swatch of its display colour."""
    entries = (
        f'<span style="display:inline-block;margin:0.2em 1em 0.2em 0">{_swatch(color, term)}</span>'
        for term, color in zip(*palette, strict=True)
    )
    return f"<div {_IGNORE_TEX}>{''.join(entries)}</div>"


def records_html(records: Iterable[NamedTuple], count: int, palette: Palette | None = None) -> str:
    """A table of the first of `count` records, with a column for each field that has a value."""
    rows = [record._asdict() for record in islice(records, _MAX_ROWS)]
    if not rows:
        return "<p>None found</p>"
    colors = dict(zip(*palette, strict=True)) if palette else {}
    fields = [field for field in rows[0] if any(row[field] is not None for row in rows)]
    lines = ["".join(f"<th>{field}</th>" for field in fields)]
    for row in rows:
        cells = (_cell(f, row[f], colors if f in _TERM_FIELDS else {}) for f in fields)
        lines.append("".join(f"<td>{cell}</td>" for cell in cells))
    if count > len(rows):
        lines.append(f'<td colspan="{len(fields)}">and {count - len(rows):,} more</td>')
    return f"<table {_IGNORE_TEX}>{''.join(f'<tr>{line}</tr>' for line in lines)}</table>"


def _cell(field: str, value: Any, colors: Mapping[str, NDArray[np.uint8]]) -> str:
    if value is None:
        return ""
    if isinstance(value, str):
        return _swatch(colors[value], value) if value in colors else escape(value)
    if field == "color":
        return _swatch(value, format_color(value))
    if field in ("shares", "palette"):
        largest = sorted(dict(value).items(), key=lambda item: -item[1])[:_MAX_SHARES]
        return ", ".join(f"{_cell(field, t, colors)} {share:.0%}" for t, share in largest if share)
    if isinstance(value, tuple | np.ndarray):
        return ", ".join(f"{round(float(number), 1):.10g}" for number in value)
    return f"{value:.2f}" if isinstance(value, float) else escape(str(value))


def _swatch(color: NDArray[np.uint8], text: str) -> str:
    return f'<span style="{_SWATCH};background:{format_color(color)}"></span>&nbsp;{escape(text)}'
