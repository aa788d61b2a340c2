"""CSV files as people and spreadsheets really save them."""

import csv
import math
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path

from huelex._typing import StrPath
from huelex.io._text import MAX_TEXT_BYTES, open_text

_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 100  # rows
_REMEDY = '"CSV UTF-8"'
_GROUPING = re.compile(r"(?<=\d)[ '\u2019](?=\d{3}(?!\d))")
# A point before three digits might set off thousands.
_PLAIN_NUMBER = re.compile(r"-?\d{1,99}(?:\.(?:\d{1,2}|\d{4,99}))?", re.ASCII)
_NUMBERS = {
    mark: re.compile(
        rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{group}]\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)"
        r"(?:[eE][+-]?\d+)?",
        re.ASCII,
    )
    for mark, group in (".,", ",.")
}


def column_key(name: str) -> str:
    """Reduce a column's name to what matters: "X Min", "x_min" and "xmin" are one column."""
    return re.sub(r"[\s_\-\ufeff]+", "", unicodedata.normalize("NFKC", name)).casefold()


def as_text(cell: str) -> str:
    """Guard a cell about to be written, so that a spreadsheet does not run it as a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


@dataclass
class Table:
    """The rows under a header. Iterate over it; `column in table` tells whether it has a column.

    It holds no rows, and reads the file on each pass.

    Attributes
    ----------
    header : tuple of str
        The columns' names as they are written, without surrounding space.
    layout : tuple of str
        The first of the layouts given to `read_table` that the header satisfies.
    """

    path: StrPath
    header: tuple[str, ...]
    layout: tuple[str, ...]
    separator: str
    _aliases: dict[str, str]
    _header_line: int
    _positions: dict[str, int | None] = field(default_factory=dict)

    def __iter__(self) -> Iterator["Row"]:
        header = list(self.header)
        for line, cells in _split(self.path, self.separator):
            if line > self._header_line and cells != header:
                self._check(row := Row(self, line, cells))
                yield row

    def _check(self, row: "Row") -> None:
        cells, columns = row.cells, len(self.header)
        # An open quote swallows the rows after it into one cell.
        if "\n" in "".join(cells) and any(
            "\n" in cell and cell.count(self.separator) >= columns - 1 > 0 for cell in cells
        ):
            raise row.error("a quote is left open")
        if len(cells) > columns:
            raise row.error(
                f"{len(cells)} cells under {columns} column names, ending in {cells[-1]!r}; "
                "put quotes around a value that holds the separator"
            )

    def bind(self, column: str, position: int | None) -> None:
        """Let `column` mean the one at this position, or none, whatever the header says."""
        self._positions[column] = position

    def __contains__(self, column: str) -> bool:
        return self.position(column) is not None

    def position(self, column: str) -> int | None:
        """Return the index of `column` in the header. Its own name wins over an alias."""
        if column not in self._positions:
            wanted, keys = column_key(column), [column_key(name) for name in self.header]
            found = [i for i, key in enumerate(keys) if key == wanted] or [
                i for i, key in enumerate(keys) if self._aliases.get(key) == wanted
            ]
            if len(found) > 1:
                names = " and ".join(repr(self.header[i]) for i in found)
                raise ValueError(f"{self.path}: the columns {names} both give {column}; keep one")
            self._positions[column] = found[0] if found else None
        return self._positions[column]

    @cached_property
    def decimal_mark(self) -> str | None:
        """The mark that the table's unambiguous numbers use, if they agree."""
        marks: set[str] = set()
        for row in self:
            for cell in row.cells:
                if ("," in cell or "." in cell) and len(readings := _readings(cell)) == 1:
                    marks.update(readings)
        return marks.pop() if len(marks) == 1 else None


@dataclass(slots=True)
class Row:
    """One row of a `Table`. Columns are named as for `read_table`; `line` counts from 1."""

    table: Table
    line: int
    cells: list[str]

    def get(self, column: str) -> str:
        """Return a cell, or "" if it is empty or the table has no such column."""
        position = self.table.position(column)
        return self.cells[position] if position is not None and position < len(self.cells) else ""

    def text(self, column: str) -> str:
        """Return a cell that must not be empty."""
        if cell := self.get(column):
            return cell
        raise self.error(f"{column} is empty")

    def number(self, column: str, default: float | None = None) -> float:
        """Return a cell as a finite number. An empty one gives `default`, if there is one."""
        if default is not None and not self.get(column):
            return default
        cell = self.text(column)
        if _PLAIN_NUMBER.fullmatch(cell):
            return float(cell)
        readings = _readings(cell)
        if not readings:
            raise self.error(f"{column} is {cell!r}, which is not a number")
        if len(set(readings.values())) == 1:
            return next(iter(readings.values()))
        mark = self.table.decimal_mark
        if mark is None and self.table.separator != ";" and "," not in cell:
            mark = "."
        if mark is None:
            low, high = sorted(readings.values(), key=abs)
            raise self.error(
                f"{column} is {cell!r}, which could be {low:g} or {high:g}; "
                "write it without a thousands separator, or with four decimals"
            )
        return readings[mark]

    def error(self, message: str) -> ValueError:
        """Make an error that names the file and this row's line."""
        return ValueError(f"{self.table.path}, line {self.line}: {message}")


def is_number(cell: str) -> bool:
    """Tell whether a cell is a number, with either decimal mark."""
    return bool(_readings(cell))


def _readings(cell: str) -> dict[str, float]:
    """Return the value of `cell` for each decimal mark with which it is a number."""
    text = _GROUPING.sub("", unicodedata.normalize("NFKC", cell).replace("\u2212", "-"))
    scale = 100 if text.endswith("%") else 1
    text = text.removesuffix("%").rstrip()
    values = {
        mark: float(text.replace(group, "").replace(mark, ".")) / scale
        for mark, group in (".,", ",.")
        if _NUMBERS[mark].fullmatch(text)
    }
    return {mark: value for mark, value in values.items() if math.isfinite(value)}


def read_table(
    path: StrPath, *layouts: Sequence[str], aliases: Mapping[str, Sequence[str]] | None = None
) -> Table:
    """Read a UTF-8 table whose cells are separated by commas, semicolons, tabs or bars.

    Titles above the header, empty rows and repeats of the header are skipped.

    Parameters
    ----------
    *layouts : sequences of str
        The sets of columns that the caller can work with. The header is the first row that has
        all of one set, in any order, letter case and spacing. Other columns may stand beside them.
    aliases : mapping, optional
        Other names that a column may have, as in ``{"file": ["filename", "image"]}``.

    Raises
    ------
    ValueError
        If there is no such header; or, while iterating, if a row does not fit it. The message
        names the line.
    """
    if Path(path).stat().st_size > MAX_TEXT_BYTES:
        raise ValueError(f"{path} exceeds the limit of {MAX_TEXT_BYTES >> 20:,} MB")
    with open_text(path, remedy=_REMEDY) as text:
        if not sum(map(len, iter(lambda: text.read(2**16), ""))):  # All of it must be UTF-8.
            raise ValueError(f"{path} is empty")
    other_names = {
        column_key(alias): column_key(column)
        for column, names in (aliases or {}).items()
        for alias in names
    }
    closest: tuple[int, int, list[str]] = (0, 0, [])
    for separator in _SEPARATORS:
        for line, cells in islice(_split(path, separator), _HEADER_WITHIN):
            keys = {column_key(cell) for cell in cells}
            keys |= {other_names[key] for key in keys if key in other_names}
            for layout in layouts:
                missing = [column for column in layout if column_key(column) not in keys]
                if not missing:
                    header, found = tuple(cells), tuple(layout)
                    return Table(path, header, found, separator, other_names, line)
                if len(layout) - len(missing) > closest[0]:
                    closest = (len(layout) - len(missing), line, missing)
    expected = "; or ".join(", ".join(layout) for layout in layouts)
    hint = f" Line {closest[1]} lacks {', '.join(closest[2])}." if closest[0] else ""
    raise ValueError(f"{path} has no header row with the columns {expected}.{hint}")


def _split(path: StrPath, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Yield each row that is not empty, with its first line and without trailing empty cells."""
    line = 1
    with open_text(path, "", _REMEDY) as text:
        reader = csv.reader(text, delimiter=separator, skipinitialspace=True)
        try:
            for row in reader:
                cells = [cell.strip() for cell in row]
                while cells and not cells[-1]:
                    cells.pop()
                if cells:
                    yield line, cells
                line = reader.line_num + 1
        except csv.Error as error:
            raise ValueError(f"{path}, line {line}: {error}; is a quote left open?") from None
