"""Colours as people type them."""

import re
from collections.abc import Iterable

_FORMS = "#c81e28, c81e28, #f00, 200,30,40 or rgb(200, 30, 40)"
_HEX = r"(#|0x)?([0-9a-f]{6}|[0-9a-f]{3})"
_NUMBERS = r"(?:rgb\s*)?[(\[]?\s*(\d{1,9})[\s,;]+(\d{1,9})[\s,;]+(\d{1,9})\s*[)\]]?"


def parse_color(text: str) -> tuple[int, int, int]:
    """Read 8-bit sRGB from `#C81E28`, `c81e28`, `#f00`, `200,30,40` or `rgb(200, 30, 40)`."""
    if len(text) == 7 and text[0] == "#":
        try:
            r, g, b = bytes.fromhex(text[1:])
        except ValueError:
            pass
        else:
            return r, g, b
    plain = text.strip().lower()
    if match := re.fullmatch(_NUMBERS, plain):
        r, g, b = map(int, match.groups())
        if max(r, g, b) > 255:
            raise ValueError(f"{text!r} is not a colour: each number must be from 0 to 255")
        return r, g, b
    # A bare "200" is more likely part of a triple than the colour #220000.
    if (match := re.fullmatch(_HEX, plain)) and not (len(plain) == 3 and plain.isdigit()):
        digits = match[2] if len(match[2]) == 6 else "".join(2 * digit for digit in match[2])
        return parse_color(f"#{digits}")
    raise ValueError(f"{text[:60]!r} is not a colour; write it as {_FORMS}")


def format_color(rgb: Iterable[int]) -> str:
    """8-bit sRGB as `#c81e28`."""
    return "#" + bytes(map(int, rgb)).hex()
