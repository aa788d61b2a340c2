"""Working in strips, which keeps each intermediate copy in the cache and a huge picture small."""

from collections.abc import Iterator

_STRIP_PIXELS = 2**16


def strips(height: int, width: int) -> Iterator[slice]:
    """Yield slices of rows that cover a picture."""
    rows = max(1, _STRIP_PIXELS // max(1, width))
    for top in range(0, height if width else 0, rows):
        yield slice(top, min(top + rows, height))
