"""The group of subcommands."""

from typing import Any

import click

import huelex
from huelex.cli._errors import one_line_errors

COMMANDS = (
    *("demo", "name", "label", "shares", "describe", "find", "light", "fit", "teach", "plot"),
    *("studio", "train", "evaluate", "classify", "detect", "export", "info"),
)


class _Commands(click.Group):
    """Imports only the command that runs, and reports a user's mistake in one line."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        match cmd_name:
            case "demo":
                from huelex.cli._demo import command
            case "name":
                from huelex.cli._name import command
            case "label":
                from huelex.cli._label import command
            case "shares":
                from huelex.cli._shares import command
            case "describe":
                from huelex.cli._describe import command
            case "light":
                from huelex.cli._light import command
            case "find":
                from huelex.cli._find import command
            case "fit":
                from huelex.cli._fit import command
            case "teach":
                from huelex.cli._teach import command
            case "plot":
                from huelex.cli._plot import command
            case "studio":
                from huelex.cli._studio import command
            case "train":
                from huelex.cli._train import command
            case "evaluate":
                from huelex.cli._evaluate import command
            case "classify":
                from huelex.cli._classify import command
            case "detect":
                from huelex.cli._detect import command
            case "export":
                from huelex.cli._export import command
            case "info":
                from huelex.cli._info import command
            case _:
                return None
        return command

    def invoke(self, ctx: click.Context) -> Any:
        with one_line_errors():
            return super().invoke(ctx)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(huelex.__version__, prog_name="huelex")
def cli() -> None:
    """Name the colours in pictures and video, and find road objects."""
