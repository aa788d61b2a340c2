"""The `huelex` command. Each subcommand reads its options, calls one job and prints the result."""

import atexit
import gc

from huelex.cli._errors import guarded_streams, one_line_errors


def main() -> None:
    """Run the command. Even a failure to load the core is reported in one line."""
    atexit.register(gc.freeze)  # Collecting the modules at exit would take a tenth of a short run.
    with guarded_streams(), one_line_errors():
        from huelex.cli._main import cli

        cli(prog_name="huelex")
