"""Named colours to fit a lexicon to: a folder for each colour, or a table."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from huelex._typing import StrPath
from huelex.color import parse_color
from huelex.fitting import cell_index, cell_means, selected_pixels
from huelex.io import Row, find_pictures, is_number, read_table
from huelex.io.image import read_image, read_mask
from huelex.naming import term_key

MAX_TERMS = 255
_MAX_VOTES = 2**24

_MASK_NAME = re.compile(r"(.+?)[ _.-]mask", re.IGNORECASE)
_ALIASES = {
    "name": ("term", "label", "colour name", "color name", "names"),
    "hex": ("hex code", "hex value", "code", "rgb", "srgb", "html"),
    "color": ("colour",),
    "r": ("red",),
    "g": ("green",),
    "b": ("blue",),
    "weight": ("weights", "count", "votes", "frequency"),
}
# The name's column comes first. Beside a column of values, "colour" holds the names.
_LAYOUTS = (
    ("name", "hex"),
    ("name", "r", "g", "b"),
    ("name", "color"),
    ("color", "hex"),
    ("color", "r", "g", "b"),
)


class Examples(NamedTuple):
    """The first three arguments of `huelex.fit`."""

    colors: NDArray[np.uint8]
    weights: NDArray[np.float64]
    terms: tuple[str, ...]


def read_examples(
    path: StrPath, progress: Callable[[list[Path]], Iterable[Path]] = iter
) -> Examples:
    """Read named colours from a folder or a CSV file.

    A folder holds one subfolder of pictures for each term. A picture's mask, if it has one, lies
    beside it as ``NAME_mask.png``. Every picture counts the same, whatever its size. `progress`
    wraps the list of pictures, as `tqdm` does.

    A table has a column ``name``, and ``hex`` or ``r``, ``g`` and ``b``. A column ``weight`` may
    say how much each row counts.

    Returns
    -------
    Examples(colors, weights, terms)
        The first three arguments of `huelex.fit`.

    Raises
    ------
    ValueError
        With the file, and for a table the line, that cannot be used.
    """
    return _read_folder(Path(path), progress) if Path(path).is_dir() else _read_table(path)


def _read_folder(folder: Path, progress: Callable[[list[Path]], Iterable[Path]]) -> Examples:
    masks = _pair_masks(find_pictures(folder))
    if loose := [picture for picture in masks if picture.parent == folder]:
        raise ValueError(f"{loose[0]} has no term: put it in a subfolder named after its colour")
    if not masks:
        raise ValueError(f"{folder} has no pictures; give it a subfolder of them for each colour")
    found = {picture.relative_to(folder).parts[0] for picture in masks}
    for entry in sorted(folder.iterdir()):
        if entry.is_dir() and entry.name not in found and not entry.name.startswith((".", "__")):
            raise ValueError(f"{entry} has no pictures to learn {entry.name!r} from")

    votes = _Votes(folder)
    for picture in progress(list(masks)):
        image, mask = read_image(picture), masks[picture]
        selection = None if mask is None else read_mask(mask)
        try:
            colors = selected_pixels(image, selection)
        except ValueError as error:
            raise ValueError(f"{mask}: {error}") from None
        if not len(colors):
            raise ValueError(f"{mask or picture} selects no opaque pixel")
        term = votes.index(picture.relative_to(folder).parts[0])
        # Near-equal colours are merged, so that thousands of pictures take little memory.
        cells = cell_index(colors >> 2)
        means = cell_means(cells, colors.astype(np.float64), np.ones(len(colors)))
        votes.add(term, means.round().astype(np.uint8), np.bincount(cells) / len(colors))
    return votes.examples(coarsen=2)


def _pair_masks(files: list[Path]) -> dict[Path, Path | None]:
    """Map each picture to its mask."""
    pictures, masks = defaultdict(list), defaultdict(list)
    for file in files:
        if match := _MASK_NAME.fullmatch(file.stem):
            masks[file.parent, match[1].casefold()].append(file)
        else:
            pictures[file.parent, file.stem.casefold()].append(file)
    for key, own in masks.items():
        if key not in pictures:
            raise ValueError(f"{own[0]} is named as a mask, but no picture beside it matches")
        if len(own) > 1:
            raise ValueError(f"{own[0]} and {own[1]} are masks of the same picture; keep one")
    return {
        file: masks[key][0] if key in masks else None
        for key, own in pictures.items()
        for file in own
    }


def _read_table(path: StrPath) -> Examples:
    table = read_table(path, *_LAYOUTS, aliases=_ALIASES)
    name, *columns = table.layout
    if "color" in table and "color" not in columns and all(is_number(r.get(name)) for r in table):
        name = "color"  # Names win over the classes' numbers.
    votes = _Votes(path)
    rows = defaultdict(list)
    for row in table:
        weight = row.number("weight") if "weight" in table else 1.0
        if weight < 0:
            raise row.error(f"the weight {weight:g} is negative")
        color = _hex_color(row, columns[0]) if len(columns) == 1 else _channels(row)
        typed = " ".join(unicodedata.normalize("NFKC", row.text(name)).split())
        rows[votes.index(typed.rstrip(".") or typed)].append((*color, weight))
    if not rows:
        raise ValueError(f"{path} has no rows under its header")
    for term, values in rows.items():
        array = np.array(values, np.float64)
        votes.add(term, array[:, :3].astype(np.uint8), array[:, 3])
    examples = votes.examples(coarsen=0)
    if len(columns) == 3 and examples.colors.max() == 1:
        raise ValueError(f"{path}: r, g and b run from 0 to 1 here; give them from 0 to 255")
    return examples


def _hex_color(row: Row, column: str) -> tuple[int, ...]:
    text = row.text(column)
    try:
        return parse_color(text)
    except ValueError as error:
        mangled = re.fullmatch(r"[\d.,]+(e\+?\d+)?", text, re.IGNORECASE)
        hint = "; a spreadsheet turns hex without # into a number" if mangled else ""
        raise row.error(f"{error}{hint}") from None


def _channels(row: Row) -> tuple[int, ...]:
    values = [row.number(channel) for channel in "rgb"]
    for channel, value in zip("rgb", values, strict=True):
        if not 0 <= value <= 255 or value % 1:
            raise row.error(f"{channel} is {value:g}; give a whole number from 0 to 255")
    return tuple(map(int, values))


class _Votes:
    """Votes for terms, under the first spelling of each."""

    def __init__(self, source: StrPath) -> None:
        self._source = source
        self._terms: dict[str, tuple[int, str]] = {}
        self._votes: list[tuple[int, NDArray[np.uint8], NDArray[np.float64]]] = []

    def index(self, name: str) -> int:
        index, _ = self._terms.setdefault(term_key(name), (len(self._terms), name))
        if index >= MAX_TERMS:
            raise ValueError(f"{self._source} names more than {MAX_TERMS} terms, the limit")
        return index

    def add(self, term: int, colors: NDArray[np.uint8], weights: NDArray[np.float64]) -> None:
        self._votes.append((term, colors[weights > 0], weights[weights > 0]))

    def examples(self, coarsen: int) -> Examples:
        """Give one row to the colours that agree in all but their lowest `coarsen` bits.

        More bits go if the table of votes would be too large.
        """
        terms = np.concatenate([np.full(len(own), term) for term, own, _ in self._votes])
        if not len(terms):
            raise ValueError(f"{self._source}: every weight is 0")
        colors = np.vstack([own for _, own, _ in self._votes])
        weights = np.concatenate([own for _, _, own in self._votes])
        while ((cells := cell_index(colors >> coarsen)).max() + 1) * len(self._terms) > _MAX_VOTES:
            coarsen += 1
        table = np.zeros((cells.max() + 1, len(self._terms)))
        np.add.at(table, (cells, terms), weights)
        means = cell_means(cells, colors.astype(np.float64), weights).round().astype(np.uint8)
        return Examples(means, table, tuple(name for _, name in self._terms.values()))
