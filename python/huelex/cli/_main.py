"""The `huelex` command."""

import os
import sys
from importlib import import_module
from typing import Any

import click

import huelex

COMMANDS = [
    "demo",
    "name",
    "label",
    "shares",
    "describe",
    "fit",
    "teach",
    "plot",
    "train",
    "evaluate",
    "detect",
    "export",
    "info",
]


class _Commands(click.Group):
    """Imports only the command that runs, and reports a user's mistake in one line."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"huelex.cli._{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            click.echo("\nInterrupted.", err=True)
            ctx.exit(130)
        except click.UsageError as error:
            raise _one_line(error) from None
        except (ValueError, OSError, ImportError, MemoryError) as error:
            if isinstance(error, BrokenPipeError) or os.environ.get("HUELEX_TRACEBACK"):
                raise
            raise click.ClickException(_describe(error)) from None


def _one_line(error: click.UsageError) -> click.ClickException:
    hint = f" See '{error.ctx.command_path} --help'." if error.ctx else ""
    brief = click.ClickException(" ".join(error.format_message().split()) + hint)
    brief.exit_code = error.exit_code  # type: ignore[misc]
    return brief


def _describe(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "out of memory"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return " ".join(str(error).splitlines())


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(huelex.__version__, prog_name="huelex")
def cli() -> None:
    """Name the colours in pictures and video, and find road objects."""


def main() -> None:
    cli(sys.argv[1:], prog_name="huelex")
