"""The settings that every job shares."""

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING

from huelex._typing import StrPath
from huelex.color import as_threads
from huelex.io import RECONNECT_SECONDS, TIMEOUT_SECONDS

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from huelex.io import Matrix

_MAX_THREADS = max(32, os.cpu_count() or 1)


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """How a job runs, whatever it computes.

    Attributes
    ----------
    matrix, full_range
        Override a video's tags, as for `read_video`.
    live, timeout, reconnect
        As for `open_stream`.
    threads : int, optional
        The most threads for each of decoding, the work and encoding.
    executor : concurrent.futures.Executor or str, optional
        Runs the work on many files in place of our own threads. Text is a Dask scheduler's address.
    overwrite : bool
        Whether an output may replace a file.
    inputs : paths
        Files that the run reads beside its sources, such as a lexicon. No output replaces them.
    progress : bool
        Whether to draw a progress bar on a terminal.
    """

    matrix: "Matrix | None" = None
    full_range: bool | None = None
    live: bool | None = None
    timeout: float = TIMEOUT_SECONDS
    reconnect: float = RECONNECT_SECONDS
    threads: int | None = None
    executor: "Executor | str | None" = None
    overwrite: bool = False
    inputs: tuple[StrPath, ...] = ()
    progress: bool = False

    def __post_init__(self) -> None:
        # It is only a bound, and codecs and pools start every thread that they are given.
        object.__setattr__(self, "threads", min(as_threads(self.threads), _MAX_THREADS) or None)


DEFAULTS = RunOptions()
