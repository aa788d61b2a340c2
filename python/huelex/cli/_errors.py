"""Reporting a failure or a warning in one line."""

import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import click

from huelex import io


@contextmanager
def one_line_errors() -> Iterator[None]:
    """End the program with a line that names the cause. HUELEX_TRACEBACK=1 shows the traceback."""
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            yield
    except (click.exceptions.Exit, click.Abort, BrokenPipeError):
        raise  # click ends the program quietly.
    except KeyboardInterrupt:
        click.echo("\nInterrupted.", err=True)
        raise SystemExit(130) from None
    except click.UsageError as error:
        hint = f" See '{error.ctx.command_path} --help'." if error.ctx else ""
        message = error.format_message().strip()
        stop = "" if message.endswith((".", "?", ")")) else "."
        raise _exit(message + stop + hint, error.exit_code) from None
    except click.ClickException as error:
        raise _exit(error.format_message(), error.exit_code) from None
    except Exception as error:
        if os.environ.get("HUELEX_TRACEBACK"):
            raise
        raise _exit(_cause(error), 1) from None


@contextmanager
def guarded_streams() -> Iterator[None]:
    """Make closed or full standard streams harmless, for the life of the program."""
    # Otherwise an output could be opened as descriptor 2, and take in a library's messages.
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        pass
    os.close(descriptor)
    if sys.stderr is None:
        sys.stderr = open(2, "w", encoding="utf-8", closefd=False)  # noqa: SIM115
    try:
        yield
    finally:
        try:
            if sys.stdout is not None:
                sys.stdout.flush()
        except OSError:  # It has been reported, and Python would try again at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)


def _one_line(text: object) -> str:
    return io.hide_passwords(" ".join(line.strip() for line in str(text).splitlines()))


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    click.echo(f"Warning: {_one_line(message)}", err=True)


def _exit(message: str, status: int) -> SystemExit:
    with suppress(OSError):
        click.echo(f"Error: {_one_line(message)}", err=True)
    return SystemExit(status)


def _cause(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "out of memory"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    if isinstance(error, ValueError | OSError | ImportError):
        return str(error)
    cause = getattr(error, "strerror", None) or error
    return f"{cause} ({type(error).__name__}; HUELEX_TRACEBACK=1 shows where)"
