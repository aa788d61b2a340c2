"""An output that gathers in NAME.partial, so that a later run can continue it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from huelex._system import NO_FOLLOW, free_name, lock
from huelex._typing import StrPath
from huelex.io._cleanup import cleaning_up
from huelex.io._output import draft_mode, errors_naming, publish, target_of


@contextmanager
def resumable_output(
    path: StrPath, settings: str, resume: bool, overwrite: bool
) -> Iterator[BinaryIO]:
    """Open the partial file for this run alone. It becomes `path` if the block succeeds.

    If the block fails, the file stays unless it is empty. A hidden note beside it holds `settings`,
    and with `resume` a file that was begun with the same ones is given with its content.
    """
    target = target_of(path, overwrite)
    named = target if Path(path).is_symlink() else Path(path)
    partial = named.with_name(named.name + ".partial")
    note = named.with_name(f".{partial.name}.json")
    mode = draft_mode(target)

    def keep_or_create(name: str, flags: int) -> int:
        return os.open(name, flags | os.O_CREAT | NO_FOLLOW, mode)

    def tidy() -> None:
        with suppress(OSError):
            if not file.closed and _is_at(file, partial) and not partial.stat().st_size:
                free_name(file)
                partial.unlink()
            if not partial.exists():
                note.unlink()

    with errors_naming(path), open(partial, "r+b", opener=keep_or_create) as file:
        _lock(file, partial)
        with cleaning_up(tidy):
            if partial.stat().st_size and resume:
                if note.exists() and note.read_text(encoding="utf-8") != settings:
                    raise ValueError(f"{partial} was begun with another lexicon or other options")
            elif partial.stat().st_size and not overwrite:
                raise FileExistsError(
                    f"{partial} is unfinished: --resume continues it, --overwrite starts again"
                )
            else:
                file.truncate(0)
                note.unlink(missing_ok=True)
                with note.open("x", encoding="utf-8") as new:
                    new.write(settings)
            yield file
            publish(file, partial, target, overwrite)


def _lock(file: BinaryIO, partial: Path) -> None:
    """Keep other runs out until `file` is closed."""
    busy = False
    try:
        lock(file)
    except OSError as error:  # Any other error means that this file system has no locks.
        busy = isinstance(error, BlockingIOError | PermissionError)
    if busy or not _is_at(file, partial):  # The other run may have just renamed it.
        raise FileExistsError(f"another run is writing {partial}: wait, or choose another output")


def _is_at(file: BinaryIO, path: Path) -> bool:
    return path.exists() and os.path.samestat(os.fstat(file.fileno()), path.stat())
