"""Reporting a failure in one line."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import click


@contextmanager
def one_line_errors() -> Iterator[None]:
    """End the program with a line that names the cause. HUELEX_TRACEBACK=1 shows the traceback."""
    try:
        yield
    except KeyboardInterrupt:
        click.echo("\nInterrupted.", err=True)
        raise SystemExit(130) from None
    except click.UsageError as error:
        hint = f" See '{error.ctx.command_path} --help'." if error.ctx else ""
        message = error.format_message().strip()
        stop = "" if message.endswith((".", "?", ")")) else "."
        raise _exit(message + stop + hint, error.exit_code) from None
    except (ValueError, OSError, ImportError, MemoryError) as error:
        if isinstance(error, BrokenPipeError) or os.environ.get("HUELEX_TRACEBACK"):
            raise
        raise _exit(_cause(error), 1) from None


def _exit(message: str, status: int) -> SystemExit:
    click.ClickException(" ".join(line.strip() for line in message.splitlines())).show()
    return SystemExit(status)


def _cause(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "out of memory"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)
