"""Finding an installed font that can write a piece of text."""

import os
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path

from PIL import ImageFont

# The system's and the user's own, on Linux, macOS and Windows.
_FOLDERS = (
    *("/usr/share/fonts", "/usr/local/share/fonts", "~/.local/share/fonts", "~/.fonts"),
    *("/System/Library/Fonts", "/Library/Fonts", "~/Library/Fonts"),
    *(os.environ.get("WINDIR", "/Windows") + "/Fonts", "~/AppData/Local/Microsoft/Windows/Fonts"),
)
_SUFFIXES = (".ttf", ".ttc", ".otf")
_PREFERRED = ("dejavusans", "notosans-regular", "notosanscjk-regular", "arial unicode", "arial")
_STYLES = ("bold", "italic", "oblique", "light", "thin", "mono")
_PROBE_SIZE = 16


def has_glyphs(font: ImageFont.FreeTypeFont | ImageFont.ImageFont, text: str) -> bool:
    """Tell whether `font` has every letter of `text`, and so would draw no placeholder."""
    letters = {letter for letter in text if not letter.isspace()}
    placeholder = bytes(font.getmask("\uffff"))
    return all(bytes(font.getmask(letter)) != placeholder for letter in letters)


@lru_cache(maxsize=512)
def find_font(text: str, first: str | None = None) -> str | None:
    """Return a font file that can write `text`: `first` if that can, or else an installed one."""
    if first is not None and _can_write(first, text):
        return first
    return next((file for file in _installed() if _can_write(file, text)), None)


def _can_write(file: str, text: str) -> bool:
    with suppress(OSError):  # A damaged font, or one of fixed sizes.
        return has_glyphs(ImageFont.truetype(file, _PROBE_SIZE), text)
    return False


@cache
def _installed() -> Sequence[str]:
    """List the font files, with the usual and the plain ones first."""

    def rank(file: Path) -> tuple[bool, bool, str]:
        name = file.stem.lower()
        return name not in _PREFERRED, any(style in name for style in _STYLES), name

    folders = (Path(os.path.expanduser(folder)) for folder in _FOLDERS)  # noqa: PTH111
    files = (f for folder in folders for f in folder.rglob("*") if f.suffix.lower() in _SUFFIXES)
    # "Last Resort" has a placeholder for every letter.
    return [str(file) for file in sorted(files, key=rank) if "lastresort" not in file.stem.lower()]
