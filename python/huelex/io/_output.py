"""Writing files so that nothing is lost."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from huelex._typing import StrPath


def check_output(path: StrPath, overwrite: bool = False) -> Path:
    """Refuse an output that cannot be written, or that would replace something unasked."""
    path = Path(path)
    if not path.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: there is no folder {path.parent}")
    if path.exists():
        if not path.is_file():
            raise OSError(f"cannot write {path}: it is a folder or a device, not a file")
        if not overwrite and path.stat().st_size:
            raise FileExistsError(
                f"{path} exists; to replace it, give --overwrite (in Python, overwrite=True)"
            )
    return path


@contextmanager
def atomic_output(path: StrPath, overwrite: bool = False) -> Iterator[Path]:
    """Give a temporary path, with the same suffix, that becomes `path` if the block succeeds."""
    target = check_output(path, overwrite).resolve()
    temporary = target.with_name(f".huelex-{os.urandom(6).hex()}{Path(path).suffix}")
    try:
        try:
            temporary.touch(exist_ok=False)
        except OSError as error:
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        if target.exists():
            temporary.chmod(target.stat().st_mode | 0o600)
        yield temporary
        # A full disk may show itself only when the data is flushed.
        with temporary.open("rb+") as file:
            os.fsync(file.fileno())
        check_output(path, overwrite)
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)


def refuse_clashes(outputs: Iterable[StrPath | None], inputs: Iterable[StrPath] = ()) -> None:
    """Raise a ValueError if two outputs are one file, or an output is one of `inputs`."""
    paths = [Path(path) for path in outputs if path is not None]
    if len({path.resolve() for path in paths}) < len(paths):
        raise ValueError("two outputs have the same name")
    if existing := set(map(_identity, paths)) - {None}:
        for source in inputs:
            if _identity(source) in existing:
                raise ValueError(f"{source} is an input, and an input is never overwritten")


def _identity(path: StrPath) -> tuple[int, int] | None:
    try:
        status = os.stat(path)  # noqa: PTH116
    except OSError:
        return None
    return status.st_dev, status.st_ino


@contextmanager
def resumable_output(
    path: StrPath, settings: str, resume: bool, overwrite: bool
) -> Iterator[BinaryIO]:
    """Open the file in which rows gather. A note beside it says how they were measured."""
    output = Path(path)
    partial = output.with_name(output.name + ".partial")
    note = output.with_name(f".{partial.name}.json")
    check_output(output, overwrite)
    continuing = resume and partial.exists()
    if continuing and note.exists() and note.read_text(encoding="utf-8") != settings:
        raise ValueError(f"{partial} was begun with another lexicon or another --context")
    if not continuing and partial.exists():
        if not overwrite:
            raise FileExistsError(
                f"{partial} is unfinished: --resume continues it, --overwrite starts again"
            )
        partial.unlink()
    with partial.open("r+b") if continuing else partial.open("x+b") as file:
        if not continuing:
            note.write_text(settings, encoding="utf-8")
        yield file
        file.flush()
        os.fsync(file.fileno())
    check_output(output, overwrite)
    partial.replace(output)
    note.unlink(missing_ok=True)
