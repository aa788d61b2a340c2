"""The records of JSON Lines or of one JSON list, read one at a time so that memory stays flat."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from huelex.io import open_text

_MAX_RECORD = 2**22  # characters
_CHUNK = 2**16
_BETWEEN = re.compile(r"[\s,\[\]\ufeff]*")


def json_records(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield each outermost object, with its number from 1."""
    decoder, text, start, count, open_lists = json.JSONDecoder(), "", 0, 0, 0
    with open_text(path) as file:
        while True:
            between = _BETWEEN.match(text, start)
            assert between is not None
            open_lists += between[0].count("[") - between[0].count("]")
            start = between.end()
            try:
                record, start = decoder.raw_decode(text, start)
            except (ValueError, RecursionError) as error:
                text, start = text[start:], 0
                if len(text) < _MAX_RECORD and (more := file.read(max(_CHUNK, len(text)))):
                    text += more
                    continue
                if text:
                    raise ValueError(
                        f"{path}, record {count + 1} is not valid JSON, or is over "
                        f"{_MAX_RECORD >> 20} MB: {getattr(error, 'msg', error)}"
                    ) from None
                break
            count += 1
            if not isinstance(record, dict):
                raise ValueError(f"{path}, record {count} is {record!r:.40}, not a JSON object")
            yield count, record
    if open_lists:
        raise ValueError(f"{path} is cut short: its list does not end")
