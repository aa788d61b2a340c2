"""Rows of results, as CSV or as JSON Lines."""

import csv
import io
import json
from collections.abc import Sequence
from typing import Literal

from huelex._typing import StrPath
from huelex.io._files import suffix_of
from huelex.io._tables import as_text

Format = Literal["csv", "jsonl"]
Cell = str | int | float | None

_FORMATS: dict[str, Format] = {".csv": "csv", ".jsonl": "jsonl", ".ndjson": "jsonl"}


def format_for(path: StrPath | None, format: Format | None) -> Format:
    """Return `format`, or else the one that the extension asks for. Standard output takes CSV."""
    if format is not None or path is None:
        return format or "csv"
    if (suffix := suffix_of(path)) not in _FORMATS:
        raise ValueError(f"cannot write {path}: its name must end in .csv or .jsonl")
    return _FORMATS[suffix]


def printable(text: str) -> str:
    """Spell out the bytes of a file name that are not valid text, so that it can be written."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


class Records:
    """Turns rows into lines. In CSV, text never starts a formula."""

    def __init__(self, columns: Sequence[str], format: Format) -> None:
        if repeated := {name for name in columns if columns.count(name) > 1}:
            raise ValueError(f"the term {min(repeated)!r} is also a column's name: rename the term")
        self.columns, self.format = tuple(columns), format
        self._buffer = io.StringIO()
        self._writer = csv.writer(self._buffer, lineterminator="\r\n")
        self.header = self.line(columns) if format == "csv" else ""

    def line(self, cells: Sequence[Cell]) -> str:
        """Return one row, with its line end."""
        if self.format == "jsonl":
            row = {
                name: printable(cell) if isinstance(cell, str) else cell
                for name, cell in zip(self.columns, cells, strict=True)
            }
            return json.dumps(row, ensure_ascii=False) + "\n"
        self._buffer.seek(0)
        self._buffer.truncate()
        self._writer.writerow([as_text(printable(c)) if isinstance(c, str) else c for c in cells])
        return self._buffer.getvalue()[:-2] + "\n"

    def cells(self, line: str) -> list[Cell]:
        """Read back what `line` wrote. From CSV every cell is text, as it was written."""
        if self.format == "jsonl":
            row = json.loads(line)
            cells = list(row.values()) if tuple(row) == self.columns else []
        else:
            cells = [cell or None for cell in next(csv.reader([line]), [])]
        if len(cells) != len(self.columns):
            raise ValueError("the columns differ")
        return cells

    def as_written(self, text: str) -> str:
        """Return a text cell as `cells` gives it back."""
        return as_text(printable(text)) if self.format == "csv" else printable(text)
