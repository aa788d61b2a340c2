"""Colours as people type them."""

import unicodedata
from collections.abc import Iterable

from huelex import _core


def parse_color(text: str) -> tuple[int, int, int]:
    """Read 8-bit sRGB from `#C81E28`, `c81e28`, `#f00`, `200,30,40` or `rgb(200, 30, 40)`."""
    # NFKC makes plain the no-break spaces and full-width digits of pasted text.
    return _core.parse_color(unicodedata.normalize("NFKC", text).encode(errors="replace"))


def format_color(rgb: Iterable[int]) -> str:
    """8-bit sRGB as `#c81e28`."""
    return "#" + bytes(map(int, rgb)).hex()
