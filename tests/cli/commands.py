"""Running commands as a user would."""

import subprocess
import sys
import time

from click.testing import CliRunner

from huelex.cli._main import cli


def huelex_command(*arguments):
    return CliRunner().invoke(cli, [str(a) for a in arguments], catch_exceptions=False)


def succeeds(*arguments):
    result = huelex_command(*arguments)
    assert result.exit_code == 0, result.stderr
    return result.stdout


def fails(*arguments):
    """Return the one line that explains the failure."""
    result = huelex_command(*arguments)
    assert result.exit_code != 0
    [line] = result.stderr.splitlines()
    return line


def start(*arguments, python=sys.executable, **options):
    command = [python, "-m", "huelex", *map(str, arguments)]
    return subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options
    )


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.005)
