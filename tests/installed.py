"""Uses an installed huelex as a newcomer would, with nothing but its own dependencies.

python tests/installed.py [VIDEO]
"""

import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

import huelex
from huelex import recognition

TESTS = Path(__file__).resolve().parent


def command(*arguments):
    subprocess.run(
        [sys.executable, "-m", "huelex", *map(str, arguments)],
        check=True,
        stdout=subprocess.DEVNULL,
    )


def count_frames(path):
    return sum(1 for _ in huelex.read_video(path))


def check_files():
    package = Path(huelex.__file__).resolve().parent
    assert not package.is_relative_to(TESTS.parent / "python"), "this huelex is not installed"
    for name in ("py.typed", "_core/__init__.pyi"):
        assert (package / name).is_file(), name


def check_video(folder, video):
    command("demo", "-o", folder / "demo.mp4")
    video = video or folder / "demo.mp4"
    for job in ("label", "detect"):
        command(job, video, "-o", folder / f"{job}.mp4")
        assert count_frames(folder / f"{job}.mp4") == count_frames(video) > 0


def check_models():
    drawn = runpy.run_path(str(TESTS / "recognition/road_things.py"))
    for model, thing, meaning in [("lamps", "light", "green"), ("signs", "sign", "no entry")]:
        assert list(recognition.load(model).predict([drawn[thing](meaning)])) == [meaning]
    picture, boxes = drawn["street"]()
    assert len(recognition.Detector.load("road").detect(picture, threshold=0.01)) > 0
    [region] = huelex.load().describe(picture, boxes=boxes[2:])
    assert region.term == "red"


if __name__ == "__main__":
    check_files()
    with tempfile.TemporaryDirectory() as name:
        check_video(Path(name), Path(sys.argv[1]) if sys.argv[1:] else None)
    check_models()
    print(f"huelex in {Path(huelex.__file__).parent} works")
