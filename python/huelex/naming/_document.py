"""The JSON form of a lexicon."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from huelex.color import format_color, parse_color

FORMAT = "huelex-lexicon"
VERSION = 1
MOST_BYTES = 4 << 20
# Where each field lies in a row of parameters.
FIELDS: dict[str, slice | int] = {
    "center": slice(0, 3),
    "axes": slice(3, 6),
    "angles": slice(6, 9),
    "steepness": 9,
}


def dump_metadata(metadata: object) -> str:
    if not isinstance(metadata, dict):
        raise ValueError(f"metadata must be a dictionary, not {type(metadata).__name__}")
    try:
        text = json.dumps(metadata, ensure_ascii=False, allow_nan=False, indent=2)
        size = len(text.encode())
    except (TypeError, ValueError, RecursionError) as error:
        raise ValueError(f"metadata must hold plain JSON values: {error}") from None
    if size > MOST_BYTES // 4:
        raise ValueError(f"metadata takes {size} bytes; the limit is {MOST_BYTES // 4}")
    return text


def dump(
    terms: Sequence[str],
    parameters: NDArray[np.float64],
    space: str,
    colors: NDArray[np.uint8],
    metadata: str,
) -> str:
    """JSON with a field to a line. Numbers are written in full, so they come back exactly."""

    def block(fields: dict[str, str], indent: str) -> str:
        lines = (f'  "{key}": {text}'.replace("\n", "\n  ") for key, text in fields.items())
        return (indent + "{\n" + ",\n".join(lines) + "\n}").replace("\n", "\n" + indent)

    entries = []
    for term, row, color in zip(terms, parameters, colors, strict=True):
        values = {"name": term, "color": format_color(color)}
        values |= {field: row[place].tolist() for field, place in FIELDS.items()}
        texts = {key: json.dumps(value, ensure_ascii=False) for key, value in values.items()}
        entries.append(block(texts, "  "))
    fields = {
        "format": f'"{FORMAT}"',
        "version": str(VERSION),
        "space": f'"{space}"',
        "metadata": metadata,
        "terms": "[\n" + ",\n".join(entries) + "\n]",
    }
    return block(fields, "") + "\n"


def parse(text: str | bytes) -> dict[str, Any]:
    """The arguments of `Lexicon`, which checks their values. This checks the structure."""
    if len(text) > MOST_BYTES:
        raise ValueError(f"a lexicon file is at most {MOST_BYTES >> 20} MB; this is larger")
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"not a lexicon: it is not valid JSON ({error})") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError(f'not a lexicon: the field "format" must be "{FORMAT}"')
    version = _field(document, "version", int)
    if version != VERSION:
        advice = "; upgrade huelex" if version > VERSION else ""
        raise ValueError(f'"version" is {version}, but this huelex reads {VERSION}{advice}')
    entries = _field(document, "terms", list)
    names, rows, colors = [], [], []
    for number, entry in enumerate(entries, 1):
        where = f"term {number}"
        try:
            names.append(_field(entry, "name", str))
            where = f"term {names[-1][:40]!r}"
            rows.append([value for field in FIELDS for value in _numbers(entry, field)])
            color = _field(entry, "color", str)
            where += ': "color"'
            colors.append(parse_color(color))
        except ValueError as error:
            raise ValueError(f"{where}: {error}") from None
    return {
        "terms": names,
        "parameters": rows,
        "space": _field(document, "space", str),
        "colors": np.array(colors, np.uint8),
        "metadata": document.get("metadata"),
    }


def _field(entry: object, name: str, kind: type) -> Any:
    if not isinstance(entry, dict) or name not in entry:
        raise ValueError(f'the field "{name}" is missing')
    if type(entry[name]) is not kind:
        wanted = {int: "a whole number", str: "text", list: "a list"}[kind]
        raise ValueError(f'"{name}" must be {wanted}, not {entry[name]!r:.40}')
    return entry[name]


def _numbers(entry: dict[str, Any], name: str) -> list[float]:
    single = isinstance(FIELDS[name], int)
    values = [entry.get(name)] if single else _field(entry, name, list)
    if len(values) != (1 if single else 3) or any(type(v) not in (int, float) for v in values):
        wanted = "a number" if single else "three numbers"
        raise ValueError(f'"{name}" must be {wanted}, not {entry.get(name)!r:.60}')
    # By way of text, a whole number too large for a float becomes infinity.
    return [float(str(value)) for value in values]
