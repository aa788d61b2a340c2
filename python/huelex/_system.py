"""The few calls that differ between POSIX and Windows."""

import os
import signal
import sys
from collections.abc import Callable
from typing import BinaryIO

if sys.platform == "win32":
    import ctypes
    import msvcrt
    import time
    from ctypes import wintypes

    ENDING_SIGNALS = (signal.SIGTERM, signal.SIGBREAK)
    NO_FOLLOW = 0

    _SYNCHRONIZE, _WAIT_TIMEOUT, _INVALID_PARAMETER = 0x100000, 258, 87
    _LOCKED_BYTE = 2**40  # A lock here also keeps readers out, so it lies past the content.
    _kernel = ctypes.WinDLL("kernel32", use_last_error=True)
    _kernel.OpenProcess.restype = wintypes.HANDLE

    def at_fork(**hooks: Callable[[], object]) -> None:
        """Windows never forks."""

    def is_running(process: int) -> bool:
        """Tell whether a process has this id. Here `os.kill` would interrupt it."""
        if not (handle := _kernel.OpenProcess(_SYNCHRONIZE, False, process)):
            return ctypes.get_last_error() != _INVALID_PARAMETER
        try:
            return bool(_kernel.WaitForSingleObject(wintypes.HANDLE(handle), 0) == _WAIT_TIMEOUT)
        finally:
            _kernel.CloseHandle(wintypes.HANDLE(handle))

    def lock(file: BinaryIO) -> None:
        """Lock a file that is at its start, until it is closed, or raise `PermissionError`."""
        os.lseek(file.fileno(), _LOCKED_BYTE, os.SEEK_SET)
        try:
            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        finally:
            os.lseek(file.fileno(), 0, os.SEEK_SET)

    def free_name(file: BinaryIO) -> None:
        """Let a file be renamed or removed, by closing it."""
        file.close()

    def copy_permissions(old: os.stat_result, file: BinaryIO) -> None:
        """A new file takes the permissions of its folder."""

    def wait_for_input(descriptor: int, seconds: float) -> bool:
        """Tell whether a read would return at once. Only a pipe can be asked, and only polled."""
        handle, waiting = wintypes.HANDLE(msvcrt.get_osfhandle(descriptor)), wintypes.DWORD()
        end = time.monotonic() + seconds
        while _kernel.PeekNamedPipe(handle, None, 0, None, ctypes.byref(waiting), None):
            if waiting.value or time.monotonic() > end:
                return waiting.value > 0
            time.sleep(0.0005)
        return True

else:
    import fcntl
    import select

    ENDING_SIGNALS = (signal.SIGTERM, signal.SIGHUP)
    NO_FOLLOW = os.O_NOFOLLOW

    def at_fork(**hooks: Callable[[], object]) -> None:
        """Register hooks as `os.register_at_fork` does."""
        os.register_at_fork(**hooks)

    def is_running(process: int) -> bool:
        """Tell whether a process has this id."""
        try:
            os.kill(process, 0)  # Sends nothing.
        except OSError as error:
            return not isinstance(error, ProcessLookupError)
        return True

    def lock(file: BinaryIO) -> None:
        """Lock a file until it is closed, or raise `BlockingIOError` or `PermissionError`."""
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)

    def free_name(file: BinaryIO) -> None:
        """An open file can be renamed or removed, and keeps its lock meanwhile."""

    def copy_permissions(old: os.stat_result, file: BinaryIO) -> None:
        """Give `file` the mode and group of another, and its owner too if we may."""
        os.fchmod(file.fileno(), old.st_mode & 0o777)
        os.fchown(file.fileno(), old.st_uid if os.geteuid() == 0 else -1, old.st_gid)

    def wait_for_input(descriptor: int, seconds: float) -> bool:
        """Wait until a read would return at once, and tell whether it would."""
        return bool(select.select([descriptor], [], [], seconds)[0])
