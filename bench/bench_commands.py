"""Each command as a user types it, from start-up and with its defaults, on little and on much."""

import shlex
import subprocess
import sys

import pytest

import huelex
from bench.pictures import first_frames, pictures
from huelex.cli._main import cli

# A command, and what its output or the file after -o must hold.
COMMANDS = {
    "demo -o out.mp4": "ftyp",
    "name c81e28": "red",
    "info": "version",
    "label small.jpg -o out.png": "PNG",
    "label clip.mp4 -o out.mp4": "ftyp",
    "shares small.jpg": "small.jpg",
    "shares clip.mp4": "clip.mp4",
    "describe large.jpg --box 800,20,1000,200": "blue",
    "describe clip.mp4 --boxes tracks.txt": "blue",
    "find short.mp4 --class car": "class",
    "find clip.mp4 --class car": "car",
    "detect large.jpg": "car",
    "classify small.jpg -m lamps": "small.jpg",
    "classify crops -m signs": "clutter",
    "light small.jpg -o out.json": "gains",
    "light clip.mp4 --grey 300,450,500,500 -o out.json": "gains",
    "fit chips.csv -o out.json": "purple",
    "teach teal 008080 -o out.json": "teal",
    "teach sky large.jpg --box 800,20,1000,200 -o out.json": "sky",
    "plot chart -o out.png": "PNG",
    "plot memberships --image large.jpg -o out.png": "PNG",
    "train crops -m scnn -o out.huelex": "clutter",
    "evaluate crops -m scnn --folds 2": "clutter",
    "evaluate frames --detector road --class car=Car": "car",
    "export photo -o out.huelex": "purple",
    "export road --format onnx -o out.onnx": "Conv",
}
NOTE = (
    "small.jpg is 64 x 64 and large.jpg 1080p. clip.mp4 has 221 frames of 540p, and short.mp4 two. "
    "crops has 90 pictures, frames the 81 of KITTI, and chips.csv the named Munsell chips."
)


@pytest.fixture(scope="module")
def folder(data_dir, tmp_path_factory):
    from recipes.naming_data import BASIC_TERMS, chart

    folder = tmp_path_factory.mktemp("commands")
    for name, size in ("small", "64 x 64"), ("large", "1080p"):
        huelex.write_image(folder / f"{name}.jpg", pictures("footage", size)[0])
    first_frames(folder / "short.mp4", 2)
    sources = {"clip.mp4": "solidWhiteRight.mp4", "crops": "sample", "frames": "frames_kitti"}
    for name, source in sources.items():
        (folder / name).symlink_to(data_dir / "traffic" / source)
    tracks = (f"{frame + 1},1,400,20,120,90,1,-1,-1,-1\n" for frame in range(221))
    (folder / "tracks.txt").write_text("".join(tracks))
    chips = zip(*chart("berlin_kay"), strict=True)
    rows = (f"{BASIC_TERMS[votes.argmax()]},{r},{g},{b}\n" for (r, g, b), votes in chips)
    (folder / "chips.csv").write_text("name,r,g,b\n" + "".join(rows))
    return folder


@pytest.mark.parametrize("line", COMMANDS)
def test_command(race, folder, line):
    words = shlex.split(line)
    output = folder / words[words.index("-o") + 1] if "-o" in words else None

    def run():
        if output:
            output.unlink(missing_ok=True)
        command = [sys.executable, "-m", "huelex", *words]
        return subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout

    printed = race(f"`huelex {line}`", run, {}, note=NOTE if "demo" in line else None, rounds=3)
    assert COMMANDS[line].encode() in (output.read_bytes() if output else printed)


def test_every_command_has_a_row():
    assert {line.split()[0] for line in COMMANDS} | {"studio"} == set(cli.list_commands(None))
