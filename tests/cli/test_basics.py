"""`huelex name`, `huelex info`, and what all commands share."""

import os
import subprocess
import sys

import pytest

import huelex
from huelex.cli._main import COMMANDS


def run(*arguments, **environment):
    command = [sys.executable, "-m", "huelex", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)


def test_name():
    assert run("name", "#C81E28", "00f", "rgb(30, 165, 55)").stdout == "red\nblue\ngreen\n"
    assert run("name", 200, 30, 40).stdout == run("name", "200,", "30,", "40").stdout == "red\n"
    assert run("name", "-l", "extended", "000080").stdout == "navy\n"


def test_info():
    printed = run("info", HUELEX_TABLES="0", OMP_NUM_THREADS="1").stdout
    assert "label tables: no\n" in printed
    assert "threads: 1\n" in printed
    slowest = huelex.info()["available sets"][0]
    assert f"instruction set: {slowest}\n" in run("info", HUELEX_ISA=slowest).stdout
    assert "terms: black, blue, brown" in run("info", "photo").stdout


@pytest.mark.parametrize(
    ("arguments", "environment", "message"),
    [
        (["name", "reddish"], {}, "'reddish' is not a colour"),
        (["name"], {}, "Missing argument"),
        (["name", "f00", "--lexicon", "foto"], {}, "shipped lexicons are"),
        (["name", "f00", "--lexicon", __file__], {}, "not valid JSON"),
        (["name", "f00"], {"HUELEX_ISA": "mmx"}, "HUELEX_ISA may be"),
        (["nme"], {}, "No such command"),
    ],
)
def test_a_mistake_is_one_line(arguments, environment, message):
    done = run(*arguments, **environment)
    assert done.returncode != 0
    assert done.stdout == ""
    assert message in done.stderr
    assert done.stderr.count("\n") == 1


def test_help_lists_every_command():
    listed = run("--help").stdout.partition("Commands:")[2]
    assert [line.split()[0] for line in listed.strip().splitlines()] == list(COMMANDS)


def test_naming_a_colour_loads_no_job():
    loaded = run("name", "f00", PYTHONPROFILEIMPORTTIME="1").stderr.split()
    assert "huelex.cli._name" in loaded
    assert not {"huelex.jobs", "huelex.recognition", "PIL", "av", "scipy", "tqdm"} & set(loaded)
