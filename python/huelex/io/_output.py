"""Writing files so that nothing is lost."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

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
