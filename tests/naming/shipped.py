"""The networks that the core embeds for `describe`, for its reference."""

from functools import cache
from pathlib import Path

from huelex.nn import read_archive
from huelex.reference import regions

DESCRIBE_FILE = Path(__file__).parents[2] / "cpp" / "context" / "describe.huelex"


@cache
def describe_model():
    entries = read_archive(DESCRIBE_FILE)
    return regions.Model(entries["surface"].graph, entries["correction"].graph)
