"""Commands on addresses and pipes."""

import csv
import io
import signal
import subprocess
import sys
from concurrent.futures import Executor

import numpy as np
import PIL.Image
import pytest

import huelex
from huelex.io import read_video
from huelex.media import batch_shares
from tests.cli.commands import fails, huelex_command, start, succeeds, wait_for
from tests.io.servers import LOGIN, http_server, jpeg
from tests.io.videos import write_video

HUELEX = [sys.executable, "-m", "huelex"]


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("pipes") / "clip.mp4", 10, sound="aac")


def test_one_command_pipes_into_another(clip):
    named = subprocess.run(
        [*HUELEX, "label", "-", "-o", "-"], input=clip.read_bytes(), capture_output=True, check=True
    )
    assert named.stderr.startswith(b"10 frames")
    table = subprocess.run(
        [*HUELEX, "shares", "-", "-o", "-"], input=named.stdout, capture_output=True, check=True
    )
    rows = list(csv.DictReader(table.stdout.decode().splitlines()))
    assert [float(row["time"]) for row in rows] == pytest.approx([n / 25 for n in range(10)])


def test_what_goes_to_a_pipe(clip, tmp_path):
    (tmp_path / "piped").write_bytes(huelex_command("detect", clip, "-o", "-").stdout_bytes)
    with read_video(tmp_path / "piped") as piped:
        assert (len(list(piped)), piped.origin.sound is not None) == (10, True)
    assert "only one output" in fails("detect", clip, "-o", "-", "--json", "-")
    with http_server(lambda h: h.send_file(jpeg(0))) as server:
        picture = huelex_command("label", server.url, "-o", "-", "--no-legend").stdout_bytes
    assert PIL.Image.open(io.BytesIO(picture)).size == (96, 64)


def test_a_closed_pipe_ends_a_live_run_quietly():
    with (
        http_server(lambda h: h.send_camera()) as server,
        start("label", server.url, "-o", "-") as process,
    ):
        assert process.stdout.buffer.read(4) == b"\x1a\x45\xdf\xa3"
        process.stdout.close()
        process.wait(20)
        assert process.stderr.read() == ""


def test_a_table_names_the_stream_without_its_password(clip):
    with http_server(lambda h: h.is_let_in("Basic") and h.send_file(clip.read_bytes())) as server:
        address = f"http://{LOGIN}{server.place}/clip.mp4"
        rows = list(csv.DictReader(succeeds("shares", address, clip).splitlines()))
        # No worker is given the password, or a stream that never ends.
        assert len(list(batch_shares(address, huelex.load(), executor=Executor()))) == 10
    assert [row.pop("file") for row in rows[::10]] == [
        f"http://admin:***@{server.place}/clip.mp4",
        str(clip),
    ]
    assert rows[0] == rows[10]


def test_a_refusal_takes_one_line(tmp_path):
    output = ["-o", tmp_path / "named.mp4"]
    with http_server(lambda h: h.is_let_in("Basic")) as server:
        wrong = f"http://admin:***@{server.place}/video"
        assert f"{server.url}: it needs a login" in fails("label", server.url, *output)
        line = fails("label", wrong.replace("***", "guess"), *output)
        assert line == f"Error: cannot open {wrong}: the user name or password is wrong"
        assert f"{wrong}: write / ?" in fails("label", wrong.replace("***", "a/b"), *output)
    assert not list(tmp_path.iterdir())


def test_a_lost_camera_leaves_its_recording(tmp_path):
    output = tmp_path / "named.mp4"
    with http_server(lambda h: (h.send_camera(25), h.stall())) as server:
        line = fails("label", server.url, "-o", output, "--timeout", 0.4, "--reconnect", 0)
    assert "sent nothing for 0.4 s; the good frames are kept" in line
    assert list(read_video(output))


@pytest.mark.parametrize("source", ["camera", "pipe"])
def test_a_signal_finishes_the_recording_of_a_stalled_stream(tmp_path, source):
    output, live = tmp_path / "labels.npy", source == "camera"
    with http_server(lambda h: (h.send_camera(25), h.stall())) as server:
        arguments = ["label", server.url if live else "-", "--labels"]
        with start(*arguments, output, "--timeout", 100, stdin=subprocess.PIPE) as process:
            process.stdin.buffer.write(b"".join(map(jpeg, range(60))) * (not live))
            process.stdin.flush()
            wait_for(lambda: any(path.stat().st_size for path in tmp_path.glob(".huelex*")))
            process.send_signal(signal.SIGTERM if live else signal.SIGINT)
            assert process.wait(20) == (-signal.SIGTERM if live else 0)
    assert len(np.load(output)) > 0


def test_a_source_that_waits_behind_a_live_one_is_remarked_on(clip):
    with http_server(lambda h: h.send_camera(3)) as server:
        behind = huelex_command("shares", server.url, clip, "--reconnect", 0)
        ahead = huelex_command("shares", clip, server.url, "--reconnect", 0)
    assert "its own command" in behind.stderr
    assert "its own command" not in ahead.stderr
