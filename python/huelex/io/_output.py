"""The safe writer: an output's name holds the old file or the whole new one, and never a part.

A run first gives all its outputs and inputs to `check_outputs`. Each file is then written under a
hidden name in the same folder, flushed to the disk, and renamed.
"""

import errno
import io
import os
import platform
import re
import stat
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from huelex._system import copy_permissions, free_name, is_running
from huelex._typing import StrPath
from huelex.io._cleanup import cleaning_up

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def check_outputs(
    outputs: Iterable[StrPath | None], inputs: Iterable[StrPath] = (), overwrite: bool = False
) -> None:
    """Refuse, before the work starts, any output that could not be written when it ends.

    Also removes what a killed run left of the same outputs. None stands for an output that was not
    asked for. `inputs` is read only if an output exists.

    Raises
    ------
    ValueError
        If two outputs are one file, or one is an input, under whatever name or link.
    OSError
        If one exists without `overwrite`, is not a file, or cannot be created.
    """
    paths = [path for path in outputs if path is not None]
    if len(set(map(os.path.realpath, paths))) < len(paths):
        raise ValueError("two outputs have the same name")
    if existing := set(map(_identity, paths)) - {None}:
        for source in inputs:
            if _identity(source) in existing:
                raise ValueError(f"{source} is an input, and an input is never overwritten")
    for path in paths:
        target = target_of(path, overwrite)
        _remove_abandoned(target)
        with temporary_beside(target, path):
            pass


@contextmanager
def atomic_output(path: StrPath, overwrite: bool = False) -> Iterator[Path]:
    """Give a temporary path, with the same suffix, that becomes `path` if the block succeeds.

    A link is followed, and a file that is replaced hands on its permissions.
    """
    target = target_of(path, overwrite)
    with temporary_beside(target, path) as temporary:
        yield temporary
        with temporary.open("rb+") as file:
            publish(file, temporary, target, overwrite)


def write_output(path: StrPath, data: bytes, overwrite: bool = False) -> None:
    """Do as `atomic_output` does, for contents that are ready."""
    target = target_of(path, overwrite)
    with temporary_beside(target, path) as temporary, temporary.open("rb+") as file:
        file.write(data)
        publish(file, temporary, target, overwrite)


@contextmanager
def standard_output() -> Iterator[BinaryIO]:
    """Give standard output for bytes. Those that cannot be written raise within the block."""
    if sys.stdout is None:
        raise OSError("standard output is closed: give -o FILE")
    with errors_naming("standard output"):
        sys.stdout.flush()
        if isinstance(sys.stdout.buffer, io.RawIOBase):  # Under python -u, a write may stop short.
            with open(sys.stdout.fileno(), "wb", closefd=False) as buffered:
                yield buffered
        else:
            yield sys.stdout.buffer
            sys.stdout.flush()


@contextmanager
def errors_naming(path: StrPath, temporary: Path | None = None) -> Iterator[None]:
    """Put `path` in the errors about `temporary`, and in a full disk's, which name no file."""
    try:
        yield
    except OSError as error:
        nameless = error.filename is None and error.errno in _NO_ROOM
        if nameless or (temporary is not None and temporary.name in str(error.filename)):
            raise OSError(error.errno, error.strerror, os.fspath(path)) from error
        raise


def target_of(path: StrPath, overwrite: bool) -> Path:
    """Return the file that writing to `path` would make or replace, if it may."""
    try:
        status = Path(path).stat()
    except (FileNotFoundError, NotADirectoryError):
        status = None
    if status is not None and not stat.S_ISREG(status.st_mode):
        raise OSError(f"cannot write {path}: it is a folder or a device, not a file")
    if status is not None and status.st_size and not overwrite:
        raise FileExistsError(
            f"{path} exists; to replace it, give --overwrite (in Python, overwrite=True)"
        )
    target = Path(os.path.realpath(path))
    if not target.parent.is_dir():
        folder = (target if Path(path).is_symlink() else Path(path)).parent
        raise FileNotFoundError(f"cannot write {path}: there is no folder {folder}")
    return target


def draft_mode(target: Path) -> int:
    """The permissions of a file that will replace `target`: no more open, but ours to write."""
    try:
        return target.stat().st_mode & 0o777 | 0o600
    except FileNotFoundError:
        return 0o666


@contextmanager
def temporary_beside(target: Path, shown: StrPath) -> Iterator[Path]:
    """Give a new, empty, hidden file beside `target`, and remove it. Errors call it `shown`."""
    name = f"{_prefix(target)}{os.getpid()}-{os.urandom(4).hex()}{Path(shown).suffix[:16]}"
    temporary = target.with_name(name)

    def remove() -> None:
        with suppress(OSError):  # It was renamed, or could not be made.
            temporary.unlink()

    with cleaning_up(remove), errors_naming(shown, temporary):
        temporary.touch(draft_mode(target), exist_ok=False)
        yield temporary


def publish(file: BinaryIO, draft: Path, target: Path, overwrite: bool) -> None:
    """Flush `file`, whose path is `draft`, to the disk, and rename it to `target`."""
    file.flush()
    os.fsync(file.fileno())  # A full disk may show itself only here.
    with suppress(OSError):  # There is no old file, or this file system has no owners.
        copy_permissions(target.stat(), file)
    free_name(file)
    draft.replace(target_of(target, overwrite))


def _identity(path: StrPath) -> tuple[int, int] | None:
    try:
        status = os.stat(path)  # noqa: PTH116
    except (OSError, ValueError):
        return None
    return status.st_dev, status.st_ino


def _prefix(target: Path) -> str:
    """How this machine's temporary files for `target` start. The writer's process id follows."""
    return f".huelex-{zlib.crc32(os.fsencode(platform.node() + target.name)):08x}-"


def _remove_abandoned(target: Path) -> None:
    pattern = re.compile(re.escape(_prefix(target)) + r"([1-9]\d{0,8})-")
    with suppress(OSError), os.scandir(target.parent) as entries:
        for entry in entries:
            if (match := pattern.match(entry.name)) and not is_running(int(match[1])):
                Path(entry).unlink()
