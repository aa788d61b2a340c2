"""Finding lexicons by name or path."""

from functools import cache
from pathlib import Path

from huelex import _core
from huelex._typing import StrPath
from huelex.naming._lexicon import Lexicon

_FOLDER = Path(__file__).with_name("lexicons")


@cache
def shipped_lexicons() -> tuple[str, ...]:
    """The names that `load` knows."""
    return tuple(sorted(path.stem for path in _FOLDER.glob("*.json")))


def load(source: StrPath | Lexicon = "photo") -> Lexicon:
    """Load a shipped lexicon by name, or a file that `save` or `huelex export` wrote.

    A `Lexicon` is returned as it is. A shipped name gives the same object each time, so its label
    tables are shared.

    Raises
    ------
    FileNotFoundError
        If there is no such name or file. The message lists the names.
    ValueError
        If the file is not a usable lexicon. The message names the field.
    """
    if isinstance(source, Lexicon):
        return source
    if isinstance(source, str) and source.lower() in shipped_lexicons():
        return _load_shipped(source.lower())
    try:
        return _read(Path(source))
    except FileNotFoundError:
        raise FileNotFoundError(
            f"there is no lexicon file {source}, and the shipped lexicons are "
            + ", ".join(shipped_lexicons())
        ) from None


@cache
def _load_shipped(name: str) -> Lexicon:
    return _read(_FOLDER / f"{name}.json")


def _read(path: Path) -> Lexicon:
    with path.open("rb") as file:
        text = file.read(_core.Lexicon.MAX_FILE_BYTES + 1)
    try:
        return Lexicon.from_json(text)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
