"""Settings and facts of the running core."""

from huelex import _core


def use_tables(enabled: bool) -> None:
    """Turn label tables on or off for the process. The labels are the same either way.

    Without tables a lexicon needs no memory beyond its parameters, and scores each term for each
    pixel. The environment variable `HUELEX_TABLES=0` starts with them off.
    """
    _core.enable_tables(bool(enabled))


def info() -> dict[str, object]:
    """The instruction sets, threads and table setting in effect."""
    return {
        "instruction set": _core.isa(),
        "available sets": tuple(_core.supported_isas()),
        "OpenMP": _core.has_openmp(),
        "threads": _core.default_threads(),
        "label tables": _core.tables_enabled(),
    }
