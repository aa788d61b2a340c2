"""No command loses or cuts a file: on a full disk, on a signal, or by replacing its own input."""

import faulthandler
import gc
import os
import random
import re
import resource
import signal
import subprocess
import sys
import threading
import time
import warnings
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import huelex
from huelex.io import _cleanup
from huelex.jobs import _evaluate, _lexicons, _train
from huelex.jobs._sources import Feed
from huelex.media import write_shares
from tests.cli.commands import fails, huelex_command, start, succeeds, wait_for
from tests.io.videos import noise, write_video

TRAIN = "train crops -m scnn --epochs 1"
# The last word of each is the output under test. Only on one thread does x264 repeat its size.
WRITERS = [
    *(f"label p.png -o out/o.{kind}" for kind in ("png", "jpg", "bmp", "webp", "tif")),
    *(f"label v.mp4 -j 1 -o out/o.{kind}" for kind in ("mp4", "mov", "mkv")),
    "label p.png --labels out/o.png",
    "label v.mp4 --labels out/o.npy",
    "label v.mp4 --labels out/o.mkv",
    "shares crops -o out/o.csv",
    "shares v.mp4 -o out/o.jsonl",
    "shares v.mp4 --plot out/o.svg",
    "describe crops -o out/o.csv",
    "describe v.mp4 --boxes tracks.txt -o out/o.csv",
    "describe v.mp4 --boxes tracks.txt -j 1 --video out/o.mp4",
    "classify crops -m lamps -o out/o.csv",
    "find v.mp4 --boxes tracks.txt -o out/o.csv",
    "find v.mp4 --boxes tracks.txt --sheet out/o.jpg",
    "detect p.png -o out/o.jpg",
    "detect v.mp4 -j 1 -o out/o.mp4",
    "detect p.png --threshold 0 --json out/o.jsonl",
    "light p.png -o out/o.json",
    "fit names.csv -o out/o.json",
    "teach teal 008080 -o out/o.json",
    "plot chart -o out/o.png",
    "export photo -o out/o.huelex",
    "export road -o out/o.huelex",
    "export m.huelex -o out/o.onnx",
    f"{TRAIN} -o out/o.huelex",
    "evaluate crops -m m.huelex --roc out/o.pdf",
    "evaluate crops -m m.huelex --filters out/o.png",
]
SLOW = [
    "train boxes.csv --detector -o out/o.huelex",
    "demo -o out/o.mp4",
    f"{TRAIN} -o out/m.huelex --filters out/o.png",
]
OLD = b"the old file"


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("inputs"), np.random.default_rng(0)
    cells = rng.integers(0, 256, (15, 20, 3), np.uint8)
    Image.fromarray(cells.repeat(16, 0).repeat(16, 1)).save(folder / "p.png")
    write_video(folder / "v.mp4", 8, draw=noise)
    for name in ("red", "blue"):
        (folder / "crops" / name).mkdir(parents=True)
        for index in range(4):
            Image.new("RGB", (32, 32), name).save(folder / f"crops/{name}/{index}.png")
    (folder / "names.csv").write_text("name,hex\nred,#c81e28\nblue,#1e28c8\n")
    (folder / "boxes.csv").write_text("file,label,x0,y0,x1,y1\np.png,car,10,10,90,60\n")
    (folder / "tracks.txt").write_text("1,1,2,2,20,20\n2,1,3,2,20,20\n")
    Image.new("L", (320, 240), 255).save(folder / "mask.png")
    huelex.load().save(folder / "l.json")
    succeeds("train", folder / "crops", "-m", "scnn", "--epochs", 1, "-o", folder / "m.huelex")
    succeeds("export", "road", "-o", folder / "d.huelex")
    return folder


@pytest.fixture(autouse=True)
def _among_the_inputs(inputs, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("out").mkdir()
    for path in inputs.iterdir():
        Path(path.name).symlink_to(path)


def files():
    """The names in the output folder, but for rows that are kept for --resume."""
    return sorted(path.name for path in Path("out").iterdir() if ".partial" not in path.name)


@contextmanager
def room_for(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("line", WRITERS)
def test_a_full_disk_keeps_the_old_file(line):
    words = [*line.split(), "--overwrite"]
    output = Path(words[-2])
    succeeds(*words)
    size = output.stat().st_size
    output.write_bytes(OLD)
    for room in (0, size // 2, size - 8):
        with room_for(room):
            message = fails(*words)
        assert f"{output}: File too large" in message
        assert output.read_bytes() == OLD
        assert files() == [output.name]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_may_collect_the_encoder_of_a_failed_run():
    gc.disable()
    try:
        with room_for(100):
            fails("label", "v.mp4", "-j", 2, "-o", "out/o.mp4")
        if not (child := os.fork()):
            signal.alarm(30)
            gc.collect()
            os._exit(0)
    finally:
        gc.enable()
    assert os.waitpid(child, 0)[1] == 0


def test_a_full_disk_stops_the_demo():
    Path("out/o.mp4").write_bytes(OLD)
    with room_for(20_000):
        message = fails("demo", "-o", "out/o.mp4", "--overwrite")
    assert "out/o.mp4: File too large" in message
    assert Path("out/o.mp4").read_bytes() == OLD
    assert files() == ["o.mp4"]


def signalled(words, number, delay):
    """Run a command in a fork, which is far quicker than a new Python, and return its status.

    The signal comes after `delay` seconds, or if that is None, just before the output is renamed.
    """
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    status = 130

    def leave():
        _cleanup._clean_all()  # As at a normal exit.
        os._exit(status)

    try:
        try:
            signal.signal(signal.SIGINT, signal.default_int_handler)
            faulthandler.register(signal.SIGALRM, sys.__stderr__, chain=True)
            signal.alarm(120)
            if delay is None:
                os.fsync = lambda _: signal.raise_signal(number)
            else:
                threading.Timer(delay, os.kill, (os.getpid(), number)).start()
            status = huelex_command(*words).exit_code
        finally:
            leave()
    finally:  # The signal may come while leaving.
        leave()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("line", WRITERS)
def test_a_signal_at_any_moment_leaves_the_old_file_or_the_whole_new_one(line):
    words, output = [*line.split(), "--overwrite"], Path(line.split()[-1])
    started = time.perf_counter()
    succeeds(*words)
    seconds, size = time.perf_counter() - started, output.stat().st_size
    moments = random.Random(line)
    for number, status in [(signal.SIGTERM, -signal.SIGTERM), (signal.SIGINT, 130)]:
        output.write_bytes(OLD)
        assert signalled(words, number, None) == status
        assert output.read_bytes() == OLD
        assert files() == [output.name]
        for _ in range(2):
            output.write_bytes(OLD)
            assert signalled(words, number, moments.uniform(0, seconds)) != -signal.SIGALRM
            assert output.read_bytes() == OLD or output.stat().st_size == size
            assert files() == [output.name]


def start_writing(*words):
    """Start a command, and wait until it has written something."""
    process = start(*words, "--overwrite")

    def written():
        assert process.poll() is None, process.communicate()
        with suppress(FileNotFoundError):
            return any(path.stat().st_size > len(OLD) for path in Path("out").glob("*"))

    wait_for(written)
    return process


@pytest.fixture
def long_video():
    part = write_video(Path("long.h264"), 10, draw=noise)
    part.write_bytes(part.read_bytes() * 3000)
    return part


@pytest.mark.parametrize(
    ("line", "number"),
    [
        ("label long.h264 --labels out/l.npy -o out/o.mp4", signal.SIGTERM),
        ("label long.h264 --labels out/l.mkv -o out/o.mov", signal.SIGHUP),
        ("detect long.h264 --json out/l.jsonl -o out/o.mkv", signal.SIGINT),
        ("demo -o out/o.mp4", signal.SIGTERM),
        ("demo -o out/o.mp4", signal.SIGINT),
    ],
)
@pytest.mark.usefixtures("long_video")
def test_a_signal_in_the_middle_of_the_work_leaves_nothing(line, number):
    output = Path(line.split()[-1])
    output.write_bytes(OLD)
    process = start_writing(*line.split())
    time.sleep(random.Random(f"{line}{number}").uniform(0, 0.1))
    process.send_signal(number)
    assert process.communicate()[1].strip() in ("", "Interrupted.")
    assert process.returncode in (130, -number)
    assert output.read_bytes() == OLD
    assert files() == [output.name]


def test_sigterm_finishes_a_recording_and_then_ends_the_program():
    script = """
import itertools, os, signal, time, numpy, huelex
from huelex.io import Clip
from huelex.jobs import _sources
from huelex.media import run

def frames():
    for index in itertools.count():
        time.sleep(0.01)
        yield huelex.Frame.from_rgb(numpy.zeros((48, 64, 3), numpy.uint8), time=index / 25)

seen = itertools.count(1)
_sources.read_camera = lambda _: Clip(frames())
stop = lambda _: next(seen) == 5 and signal.raise_signal(signal.SIGTERM)
run("camera:0", stop, lambda frame, _: frame.rgb(), output="out/o.mp4")
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == -signal.SIGTERM
    assert files() == ["o.mp4"]
    assert len(list(huelex.read_video("out/o.mp4"))) == 5


def test_the_next_run_removes_what_a_killed_one_left(long_video):
    process = start_writing("label", long_video, "-o", "out/o.mp4")
    [hidden] = files()
    succeeds("label", "v.mp4", "-o", "out/o.mp4")
    assert files() == [hidden, "o.mp4"]
    process.kill()
    process.communicate()
    succeeds("label", "v.mp4", "-o", "out/o.mp4", "--overwrite")
    assert files() == ["o.mp4"]


@pytest.mark.parametrize("option", ["--overwrite", "--resume"])
def test_a_second_run_does_not_touch_the_rows_of_the_first(option):
    def second_run(_):
        assert "another run" in fails("shares", "p.png", "-o", "out/o.csv", option)

    assert write_shares("crops", huelex.load(), "out/o.csv", watch=second_run) == (8, 0)
    assert Path("out/o.csv").read_text() == succeeds("shares", "crops")
    assert [path.name for path in Path("out").iterdir()] == ["o.csv"]


@pytest.mark.parametrize(
    "line",
    [
        "label p.png -o p.png",
        "label v.mp4 -o out/o.mp4 --labels out/link.png -l out/link.png",
        "shares crops --plot crops/red/0.png",
        "shares p.png -l l.json --format jsonl -o l.json",
        "describe p.png -l l.json --format jsonl -o l.json",
        "describe --boxes boxes.csv -o boxes.csv",
        "classify p.png -m m.huelex --format csv -o m.huelex",
        "classify --boxes boxes.csv -m signs -o boxes.csv",
        "detect p.png -l l.json --json l.json",
        "detect p.png -d d.huelex --json d.huelex",
        "light p.png -o p.png",
        "fit names.csv -o names.csv",
        "fit crops -o crops/red/0.png",
        "teach teal p.png -o p.png",
        "teach teal p.png --mask mask.png -o mask.png",
        "teach teal 008080 -l l.json -o l.json",
        "plot memberships --image p.png -o p.png",
        "plot chart --chart out/chart.png -o out",
        "export l.json -o l.json",
        "demo -l l.json -o l.json",
        "train crops -o crops/red/0.png",
        "train crops --color names -l l.json -o l.json",
        "train . --detector -o boxes.csv",
        "train boxes.csv --detector -o p.png",
        "evaluate crops --roc crops/red/0.png",
    ],
)
def test_no_input_is_replaced(line):
    Path("out/link.png").symlink_to("../l.json")
    Path("out/chart.png").symlink_to("../p.png")
    assert "never overwritten" in fails(*line.split(), "--overwrite")


@pytest.mark.parametrize("line", [*WRITERS, *SLOW])
def test_an_unwritable_folder_is_found_before_the_work(line, monkeypatch):
    def refuse(path, *_, **__):
        raise PermissionError(13, "Permission denied", str(path))

    def work(*_, **__):
        pytest.fail("the work has started")

    monkeypatch.setattr(Path, "touch", refuse)  # Permissions do not hold for root.
    monkeypatch.setattr(Feed, "__init__", work)
    monkeypatch.setattr(huelex.Lexicon, "label", work)
    monkeypatch.setattr(huelex.Lexicon, "teach", work)
    for module, reader in [
        (_train, "read_crops"),
        (_train, "read_scenes"),
        (_evaluate, "read_crops"),
        (_lexicons, "read_examples"),
    ]:
        monkeypatch.setattr(module, reader, work)
    assert re.fullmatch(r"Error: out/[om]\.\w+: Permission denied", fails(*line.split()))


@pytest.mark.parametrize("line", ["shares p.png", "describe p.png"])
def test_a_link_is_followed_and_permissions_are_kept(line):
    real = Path("out/real.csv")
    real.write_bytes(OLD)
    real.chmod(0o440)
    Path("link.csv").symlink_to(real)
    succeeds(*line.split(), "-o", "link.csv", "--overwrite")
    assert Path("link.csv").is_symlink()
    assert real.read_text() == succeeds(*line.split())
    assert real.stat().st_mode & 0o777 == 0o440


def test_a_save_cleans_up_on_sigterm_and_leaves_the_signal_as_it_was():
    script = """
import os, signal, huelex
huelex.load().save("out/first.json")
assert signal.getsignal(signal.SIGTERM) is signal.SIG_DFL
os.fsync = lambda _: signal.raise_signal(signal.SIGTERM)
huelex.load().save("out/second.json")
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == -signal.SIGTERM
    assert files() == ["first.json"]


@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize("line", ["shares p.png", "describe p.png", "--help"])
def test_a_full_standard_output_is_one_line(line, unbuffered):
    command = [sys.executable, "-B", "-m", "huelex", *line.split()]
    room = len(succeeds(*line.split())) - 8 if line != "--help" else 0
    environment = os.environ | {"PYTHONUNBUFFERED": unbuffered}
    with Path("got").open("w") as out, room_for(room):
        done = subprocess.run(command, stdout=out, stderr=subprocess.PIPE, env=environment)
    assert done.returncode == 1
    assert done.stderr.endswith(b"File too large\n")
    assert done.stderr.count(b"\n") == 1


def test_closed_streams():
    process = start("shares", "p.png", preexec_fn=lambda: os.close(1))
    assert process.communicate()[1] == "Error: standard output is closed: give -o FILE\n"
    process = start("shares", "p.png", "-o", "out/o.csv", preexec_fn=lambda: os.closerange(0, 3))
    process.communicate()
    assert Path("out/o.csv").read_text() == succeeds("shares", "p.png")


def test_any_error_or_warning_is_one_line(monkeypatch):
    def no_threads(*_):
        raise RuntimeError("can't start\nnew thread")

    assert succeeds("shares", "v.mp4", "-j", 10**11) == succeeds("shares", "v.mp4")
    monkeypatch.setattr(threading.Thread, "start", no_threads)
    assert "can't start new thread" in fails("label", "v.mp4", "-o", "out/o.mp4")
    assert not files()
    monkeypatch.setattr(
        huelex.Lexicon, "name", lambda *_, **__: warnings.warn("a\nb", stacklevel=1) or ""
    )
    warnings.simplefilter("always")
    assert huelex_command("name", "f00").stderr == "Warning: a b\n"
