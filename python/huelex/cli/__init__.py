"""The `huelex` command. Each subcommand reads its options, calls one job and prints the result."""

from huelex.cli._errors import guarded_streams, one_line_errors


def main() -> None:
    """Run the command. Even a failure to load the core is reported in one line."""
    with guarded_streams(), one_line_errors():
        from huelex.cli._main import cli

        cli(prog_name="huelex")
