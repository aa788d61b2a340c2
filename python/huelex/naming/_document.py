"""Python's side of the lexicon file. The core reads, checks and writes the file itself."""

import json
from typing import Any

from huelex import _core

MAX_METADATA_BYTES = 1 << 20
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
    if size > MAX_METADATA_BYTES:
        raise ValueError(f"metadata takes {size} bytes; the limit is {MAX_METADATA_BYTES}")
    return text


def arguments_of(native: _core.Lexicon) -> dict[str, Any]:
    """The arguments of the `Lexicon` that equals one of the core's."""
    names, parameters, colors, space, metadata = native.fields()
    try:
        notes = json.loads(metadata)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"metadata must hold plain JSON values: {error}") from None
    return {
        "terms": names,
        "parameters": parameters,
        "space": space.name,
        "colors": colors,
        "metadata": notes,
    }
