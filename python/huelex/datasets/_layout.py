"""Where a data set keeps things: its splits, and the pictures that its labels name."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path, PurePath, PureWindowsPath
from typing import TypeVar

from huelex.io import PICTURE_SUFFIXES, suffix_of

T = TypeVar("T")

SPLITS = ("train", "val", "test")
_QUOTED = re.compile(r'"([^"]*)"')
_SPLIT = re.compile(
    r"(?<![a-z])(?:(?P<train>train(?:ing|val)?)|(?P<val>val(?:id(?:ation)?)?)"
    r"|(?P<test>test(?:ing)?))(?![a-z])"
)


def split_of(path: PurePath | str) -> str | None:
    """The split that a path or name speaks of: "valid/a.jpg" and "x_val2017" give "val"."""
    match = _SPLIT.search(str(path).lower())
    return match.lastgroup if match else None


def choose_split(parts: Mapping[str, T], split: str | None, source: Path) -> T:
    """One of a source's parts. A single part is always taken, and "test" stands in for "val"."""
    if len(parts) == 1:
        return next(iter(parts.values()))
    for name in (split, "test") if split == "val" else (split,):
        if name and name in parts:
            return parts[name]
    raise ValueError(
        f"{source} is split into {' and '.join(sorted(parts))}; choose one with --split (in "
        "Python, split=) or name its own folder or file, so that a test stays unseen"
    )


def in_split(
    files: Sequence[Path],
    root: Path,
    split: str | None,
    named_by: Callable[[Path], PurePath] = lambda file: file.parent,
) -> list[Path]:
    """The files of one split, if the folders under `root` divide them among several."""
    paths = [str(named_by(file.relative_to(root))).lower() for file in files]
    names = [[match.lastgroup or "" for match in _SPLIT.finditer(path)] for path in paths]
    # A folder such as training_set may hold them all.
    for depth in range(max(map(len, names), default=0)):
        parts = defaultdict(list)
        for file, found in zip(files, names, strict=True):
            if depth < len(found):
                parts[found[depth]].append(file)
        if len(parts) > 1:
            return choose_split(parts, split, root)
    return list(files)


def files_under(folder: Path) -> list[Path]:
    """The files in `folder` and its subfolders, sorted, but for hidden ones."""
    files, seen = [], set()
    for place, folders, names in os.walk(folder, onerror=_raise, followlinks=True):
        if (target := Path(place).resolve()) in seen:  # A link may lead back up the tree.
            folders.clear()
            continue
        seen.add(target)
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__")))
        files += [Path(place, name) for name in sorted(names) if not name.startswith(".")]
    return files


def _raise(error: OSError) -> None:
    raise error


def parent_of(folder: Path) -> Path:
    """The folder above, also for "." and ".."."""
    return folder.parent if folder.name not in ("", "..") else folder.resolve().parent


def locate(written: str, folders: Sequence[Path]) -> Path | None:
    """Find a path from one of `folders`, though it may have been written on another machine.

    Leading parts are dropped until the rest exists, but never the part that names its split.
    """
    path = PureWindowsPath(written)  # It takes either kind of slash.
    parts = path.parts[bool(path.anchor) :]
    splits = [i for i, part in enumerate(parts) if i >= len(parts) - 3 and split_of(part)]
    tails = [PurePath(*parts[i:]) for i in range(splits[-1] + 1 if splits else len(parts))]
    for tail in (PurePath(path.as_posix()), *tails):
        for folder in folders:
            if os.path.exists(folder / tail):  # noqa: PTH110 (It takes any text.)
                return folder / tail
    return None


class PictureIndex:
    """Finds pictures by name in any letter case, or without the extension. Lists a folder once."""

    def __init__(self) -> None:
        self._folders: dict[Path, dict[str, list[str]]] = {}

    def find(self, name: str, folders: Iterable[Path]) -> Path | None:
        """The picture `name`, which may have folders in it, from the first folder that has it."""
        relative = PureWindowsPath(name).as_posix()
        for folder in folders:
            path = folder / relative
            if os.path.isfile(path):  # noqa: PTH113 (It takes any text.)
                return path
            found = self._listing(path.parent).get(path.name.casefold(), [])
            if len(found) > 1:
                raise ValueError(f"{path} could be {found[0]} or {found[1]}")
            if found:
                return path.with_name(found[0])
        return None

    def _listing(self, folder: Path) -> dict[str, list[str]]:
        if folder not in self._folders:
            listing = self._folders[folder] = defaultdict[str, list[str]](list)
            for name in sorted(os.listdir(folder)) if os.path.isdir(folder) else ():  # noqa: PTH112, PTH208
                if suffix_of(name) in PICTURE_SUFFIXES:
                    listing[name.casefold()].append(name)
                    listing[name.rpartition(".")[0].casefold()].append(name)
        return self._folders[folder]


def numbered_lines(text: str | Iterable[str]) -> Iterator[tuple[int, str]]:
    """Each line that holds more than separators or a # comment, with its number from 1."""
    for number, line in enumerate(text.split("\n") if isinstance(text, str) else text, 1):
        line = line.strip().removeprefix("\ufeff")
        if line.strip(",; \t") and not line.startswith("#"):
            yield number, line


def split_numbers(line: str) -> list[float]:
    """The numbers of a line, between spaces, semicolons or commas. Raises ValueError."""
    if line.count(",") >= 4:
        try:  # As programs write them, by the million.
            return list(map(float, line.split(",")))
        except ValueError:
            pass
    line = unicodedata.normalize("NFKC", line.partition("#")[0]).replace("\u2212", "-")
    line = line.strip().rstrip(";, \t")
    cells = line.split(";") if ";" in line else [cell.rstrip(",") for cell in line.split()]
    if len(cells) < 5:  # Then the commas are no decimal ones.
        cells = line.split(",")
    if "." not in line:  # Otherwise a comma may set off thousands, and is refused.
        cells = [cell.replace(",", ".") for cell in cells]
    return [float(_QUOTED.sub(r"\1", cell) if '"' in cell else cell) for cell in cells]
