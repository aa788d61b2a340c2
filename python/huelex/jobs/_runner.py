"""The runner under every command: it opens each source and gives its frames to a job.

One source runs on the calling thread. Many are grouped into tasks for a pool of threads, the
caller's executor or a Dask cluster, and their results come back in the order of the sources.
"""

# Making a Path for each file shows beside the decoding of a small picture.
# ruff: noqa: PTH116

import os
import pickle
import warnings
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from typing import Any, ClassVar, Generic, TypeVar

from huelex import _core
from huelex._extras import require
from huelex.io import VIDEO_SUFFIXES, picture_format, read_head, suffix_of
from huelex.jobs._options import RunOptions
from huelex.jobs._sources import Feed, Pace, Source

R = TypeVar("R")

# One task is long enough to hide the cost of handing it over, and short enough for Ctrl-C.
_TASK_FILES = 32
_TASK_BYTES = 2**20
_TASKS_AHEAD = 256


class Job(ABC, Generic[R]):
    """What to make of each source. Threads share one job, and other processes get it by pickle.

    `pace` is how a video is read when it has several threads to itself.
    """

    pace: ClassVar[Pace] = "inline"

    @abstractmethod
    def results(self, feed: Feed) -> Iterable[R]:
        """Go through one source's frames. What belongs to that source is kept in locals."""

    def failure(self, source: Source, error: Exception) -> R:
        """Return the result that stands for an error in a source. By default it ends the run."""
        raise error


def run_source(
    job: Job[R], source: Source, options: RunOptions, pace: Pace, last: bool = True
) -> Iterator[R]:
    """Yield the job's results for one source. Unless it is the `last`, others wait for it."""
    try:
        with Feed(source, options, pace) as feed:
            if feed.dropped is not None and not last:
                message = "is live, so the sources after it wait; give each camera its own command"
                warnings.warn(f"{source.name} {message}", None, 1)
            yield from job.results(feed)
    except (ValueError, OSError, ImportError, MemoryError) as error:
        yield job.failure(source, error)


def run_sources(
    job: Job[R], sources: Sequence[Source], options: RunOptions
) -> Generator[R, None, None]:
    """Yield the job's results for each source in turn, while working on several at once."""
    workers = options.threads or _default_workers()
    pace = job.pace if workers > 1 else "inline"
    if options.executor is None and (workers == 1 or len(sources) == 1):
        for source in sources:
            yield from run_source(job, source, options, pace, source is sources[-1])
        return
    own = options.executor is None
    for_worker = replace(options, executor=None, threads=1, progress=False)
    run = os.urandom(16)
    with ExitStack() as stack:
        executor = stack.enter_context(_executor(options.executor, workers))
        sent = job if isinstance(executor, ThreadPoolExecutor) else pickle.dumps(job)
        pending: deque[Future[list[R]] | Source] = deque()
        stack.callback(lambda: [task.cancel() for task in pending if not isinstance(task, Source)])
        groups = _groups(sources)
        while True:
            for group in islice(groups, (4 * workers if own else _TASKS_AHEAD) - len(pending)):
                # A video's results are streamed from this thread, to keep memory flat.
                if group[0].is_stream or (own and len(group) == 1 and _moves(group[0])):
                    pending.append(group[0])
                else:
                    pending.append(executor.submit(_run_task, sent, group, for_worker, run))
            if not pending:
                return
            if isinstance(task := pending[0], Source):
                yield from run_source(job, task, options, pace, task is sources[-1])
            else:
                yield from task.result() if own else _foreign_result(task)
            pending.popleft()


def _default_workers() -> int:
    """Without OpenMP the core has one thread, but files can still be shared among all cores."""
    if _core.has_openmp():
        return _core.default_threads()
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def _executor(given: Executor | str | None, workers: int) -> Iterator[Executor]:
    if given is None:
        with ThreadPoolExecutor(workers, "huelex-worker") as pool:
            yield pool
    elif isinstance(given, str):
        with require("distributed", "cluster").Client(given, set_as_default=False) as client:
            yield client.get_executor()
    else:
        yield given


def _foreign_result(task: Future[list[R]]) -> list[R]:
    try:
        return task.result()
    except Exception as error:
        raise OSError(f"the workers failed: {type(error).__name__}: {error}") from error


def _run_task(
    job: Job[R] | bytes, sources: list[Source], options: RunOptions, _run: bytes
) -> list[R]:
    """`_run` is new for each run: Dask would answer the same arguments from memory."""
    ready: Job[R] = _received(job) if isinstance(job, bytes) else job
    return [result for each in sources for result in run_source(ready, each, options, "inline")]


@lru_cache(maxsize=2)
def _received(pickled: bytes) -> Job[Any]:
    """A process keeps the job from task to task, and so its lexicon's tables."""
    job: Job[Any] = pickle.loads(pickled)
    return job


def _moves(source: Source) -> bool:
    if not isinstance(file := source.location, str):
        return True
    try:
        return picture_format(read_head(file)) in (None, "GIF") or suffix_of(file) in VIDEO_SUFFIXES
    except (OSError, ValueError):
        return False


def _groups(sources: Iterable[Source]) -> Iterator[list[Source]]:
    group: list[Source] = []
    total = 0
    for source in sources:
        size = _size(source)
        if group and (total + size > _TASK_BYTES or len(group) == _TASK_FILES):
            yield group
            group, total = [], 0
        group.append(source)
        total += size
    if group:
        yield group


def _size(source: Source) -> int:
    """The bytes to decode. A video counts as more than a task holds, and so gets its own."""
    if not isinstance(file := source.location, str) or suffix_of(file) in VIDEO_SUFFIXES:
        return _TASK_BYTES + 1
    try:
        return os.stat(file).st_size
    except (OSError, ValueError):
        return 0
