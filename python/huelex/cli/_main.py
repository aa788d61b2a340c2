"""The group of subcommands.

Their modules hold only options, and import their jobs when they run, so that all of them load in a
few milliseconds.
"""

from typing import Any

import click

import huelex
from huelex.cli import (
    _demo,
    _describe,
    _detect,
    _evaluate,
    _export,
    _fit,
    _info,
    _label,
    _name,
    _plot,
    _shares,
    _teach,
    _train,
)
from huelex.cli._errors import one_line_errors


class _Commands(click.Group):
    """Lists the commands in their own order, and reports a user's mistake in one line."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        with one_line_errors():
            return super().invoke(ctx)


@click.group(
    cls=_Commands,
    commands=[
        _demo.command,
        _name.command,
        _label.command,
        _shares.command,
        _describe.command,
        _fit.command,
        _teach.command,
        _plot.command,
        _train.command,
        _evaluate.command,
        _detect.command,
        _export.command,
        _info.command,
    ],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(huelex.__version__, prog_name="huelex")
def cli() -> None:
    """Name the colours in pictures and video, and find road objects."""
