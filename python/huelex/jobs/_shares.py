"""The share of each colour term in many pictures and videos."""

# Making a Path for each file shows beside the decoding of a small picture.
# ruff: noqa: PTH116, PTH118

import os
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from huelex import _core
from huelex._extras import require
from huelex._typing import StrPath
from huelex.io import VIDEO_SUFFIXES, picture_format, read_head, read_video, suffix_of, walk
from huelex.io.image import decode_view, open_picture
from huelex.naming import Lexicon

# One task is long enough to hide the cost of handing it over, and short enough for Ctrl-C.
_TASK_FILES = 32
_TASK_BYTES = 2**20
_TASKS_AHEAD = 256


class ShareRow(NamedTuple):
    """The shares of one picture or frame, or why a file, or the rest of it, could not be read.

    `frame` and `time` are None for a still picture. A row has either `shares` or an `error`.
    """

    file: str
    frame: int | None
    time: float | None
    shares: dict[str, float] | None
    error: str | None = None


def find_media(paths: StrPath | Iterable[StrPath]) -> list[str]:
    """List `paths` once each, with the pictures and videos under each folder in its place."""
    found: dict[str, None] = {}
    for path in [paths] if isinstance(paths, str | os.PathLike) else paths:
        try:
            found.update(dict.fromkeys(walk(path, videos=True)))
        except OSError:  # A file, or something whose row will say what is wrong with it.
            found[str(Path(path))] = None
    return list(found)


def batch_shares(
    paths: StrPath | Iterable[StrPath],
    lexicon: Lexicon,
    *,
    executor: Executor | None = None,
    context: bool = False,
    threads: int | None = None,
) -> Generator[ShareRow, None, None]:
    """Yield a row for each picture and each frame under `paths`, in order.

    A file that cannot be read gives a row with an error, after the rows of its good frames.

    Parameters
    ----------
    paths : path, or iterable of paths
        Pictures, videos, and folders of them.
    executor : concurrent.futures.Executor, optional
        Runs the work; its workers must see the files under the same absolute paths. By default
        pictures are shared among threads, and a video is decoded on all of them.
    context : bool
        Label with each pixel's neighbourhood and the scene's light.
    threads : int, optional
        How many threads to use when there is no `executor`.
    """
    return measure_files(find_media(paths), lexicon, executor, context, threads)


def measure_files(
    files: Sequence[str],
    lexicon: Lexicon,
    executor: Executor | None,
    context: bool,
    threads: int | None,
) -> Generator[ShareRow, None, None]:
    """Do the work of `batch_shares` on a list of files."""
    folder = str(Path.cwd())
    workers = threads or _core.default_threads()
    if executor is None and workers == 1:
        for file in files:
            yield from _measure(folder, file, lexicon, context, 1)
        return
    with ExitStack() as stack:
        pending: deque[Future[list[ShareRow]] | str] = deque()
        own = executor is None
        ahead = _TASKS_AHEAD
        if executor is None:
            executor = stack.enter_context(ThreadPoolExecutor(workers, "huelex-shares"))
            ahead = 4 * workers
        stack.callback(lambda: [task.cancel() for task in pending if not isinstance(task, str)])
        # Another process keeps the lexicon that it made from this text, and so its tables.
        sent = lexicon if isinstance(executor, ThreadPoolExecutor) else lexicon.to_json()

        groups = _groups(files)
        while True:
            for group in islice(groups, ahead - len(pending)):
                if (
                    own and len(group) == 1 and _is_video(group[0])
                ):  # Streamed from here, to keep memory flat.
                    pending.append(group[0])
                else:
                    pending.append(executor.submit(_measure_group, folder, group, sent, context))
            if not pending:
                return
            if isinstance(task := pending[0], str):
                yield from _measure(folder, task, lexicon, context, threads)
            else:
                yield from _result(task)
            pending.popleft()


@contextmanager
def dask_executor(address: str) -> Iterator[Executor]:
    """Connect to the Dask scheduler at `address`. It runs again the tasks of a worker that dies."""
    with require("distributed", "cluster").Client(address, set_as_default=False) as client:
        yield client.get_executor(pure=False)


def _result(task: Future[list[ShareRow]]) -> list[ShareRow]:
    try:
        return task.result()
    except Exception as error:  # A file's own errors are rows, so this one is the executor's.
        raise OSError(f"the workers failed: {type(error).__name__}: {error}") from error


def _is_video(file: str) -> bool:
    try:
        return picture_format(read_head(file)) in (None, "GIF") or suffix_of(file) in VIDEO_SUFFIXES
    except (OSError, ValueError):
        return False


def _groups(files: Iterable[str]) -> Iterator[list[str]]:
    group: list[str] = []
    total = 0
    for file in files:
        try:
            size = _TASK_BYTES + 1 if suffix_of(file) in VIDEO_SUFFIXES else os.stat(file).st_size
        except (OSError, ValueError):
            size = 0
        if group and (total + size > _TASK_BYTES or len(group) == _TASK_FILES):
            yield group
            group, total = [], 0
        group.append(file)
        total += size
    if group:
        yield group


@lru_cache(maxsize=2)
def _received(text: str) -> Lexicon:
    return Lexicon.from_json(text)


def _measure_group(
    folder: str, files: list[str], lexicon: Lexicon | str, context: bool
) -> list[ShareRow]:
    lexicon = _received(lexicon) if isinstance(lexicon, str) else lexicon
    return [row for file in files for row in _measure(folder, file, lexicon, context, 1)]


def _photograph(path: str) -> NDArray[np.uint8] | None:
    """Read a sound JPEG file, the usual case, without opening it twice to learn what it is."""
    if suffix_of(path) in (".jpg", ".jpeg"):
        with suppress(ValueError), open_picture(path) as picture:
            if picture.format in ("JPEG", "MPO"):
                return decode_view(picture)
    return None


def _measure(
    folder: str, file: str, lexicon: Lexicon, context: bool, threads: int | None
) -> Iterator[ShareRow]:
    path = os.path.join(folder, file)
    try:
        if (pixels := _photograph(path)) is not None:
            yield ShareRow(
                file, None, None, lexicon.shares(pixels, context=context, threads=threads)
            )
            return
        with read_video(path, threads=threads) as clip:
            for index, frame in enumerate(clip):
                shares = lexicon.shares(frame, context=context, threads=threads)
                if clip.still:
                    yield ShareRow(file, None, None, shares)
                else:
                    yield ShareRow(file, index, frame.time, shares)
    except (ValueError, OSError, ImportError, MemoryError) as error:
        cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
        yield ShareRow(file, None, None, None, cause.replace(path, file))
