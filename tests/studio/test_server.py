"""What the server answers, and what it refuses."""

import os
import signal
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pytest
from PIL import Image

import huelex
from tests.cli.commands import fails, start
from tests.studio.studios import running

pytest.importorskip("tornado")

HANDSHAKE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}


@pytest.fixture(scope="module")
def studio(clip):
    with running(clip) as process:
        yield process


def ask(studio, path, body=None, headers=None):
    """The status and body. A path that starts with a slash goes without the token."""
    address = urlsplit(studio.address)
    connection = HTTPConnection(address.hostname, address.port, timeout=30)
    try:
        path = path if path.startswith("/") else address.path + path
        connection.request("GET" if body is None else "POST", path, body, headers or {})
        with connection.getresponse() as response:
            return response.status, response.read()
    finally:
        connection.close()


@pytest.mark.parametrize(
    ("path", "body", "headers", "status"),
    [
        ("", None, {}, 200),
        ("main.js", None, {}, 200),
        ("lexicon.json", None, {}, 200),
        ("socket", None, HANDSHAKE, 101),
        ("upload/lexicon", huelex.load().to_json().encode(), {}, 200),
    ],
    ids=["page", "script", "download", "socket", "upload"],
)
def test_each_request_needs_the_token_the_host_and_the_origin(studio, path, body, headers, status):
    address = urlsplit(studio.address)
    assert address.hostname == "127.0.0.1"
    assert ask(studio, path, body, headers | {"Origin": f"http://{address.netloc}"})[0] == status
    for prefix in ("/", "/wrong/", address.path[:-2] + "/"):
        assert ask(studio, prefix + path, body, headers)[0] == 403
    for wrong in (
        {"Host": f"other.invalid:{address.port}"},
        {"Origin": "http://other.invalid"},
        {"Origin": "http://127.0.0.1"},
        {"Origin": "null"},
    ):
        assert ask(studio, path, body, headers | wrong)[0] == 403


@pytest.mark.parametrize(
    "path", ["..", "../_server.py", "..%2f_server.py", "_server.py", "light.json"]
)
def test_it_serves_no_other_file(studio, path):
    assert ask(studio, path)[0] == 404


@pytest.mark.parametrize("kind", ["source", "lexicon", "light"])
def test_a_bad_upload_gets_a_message_and_changes_nothing(studio, kind):
    before = ask(studio, "lexicon.json")
    status, message = ask(studio, f"upload/{kind}?name=mine.json", b'{"terms": 3}')
    assert status == 400
    assert b"mine.json" in message
    assert b"huelex-studio-" not in message
    status, message = ask(studio, f"upload/{kind}", b"", {"Content-Length": str(1 << 30)})
    assert status == 413
    assert b"limit" in message
    assert ask(studio, "lexicon.json") == before


def test_the_browser_is_given_an_address_that_works_once(clip):
    with start("studio", clip, env=os.environ | {"BROWSER": "echo %s"}) as own:
        try:
            own.address, opened = (own.stdout.readline().strip() for _ in range(2))
            path = urlsplit(opened).path
            assert urlsplit(own.address).path not in opened
            assert [ask(own, path)[0] for _ in range(2)] == [302, 403]
            assert ask(own, "")[0] == 200
        finally:
            own.terminate()


def test_a_missing_source_and_a_taken_port_get_one_line(studio, clip):
    assert "absent.mp4" in fails("studio", "absent.mp4", "--no-browser")
    port = urlsplit(studio.address).port
    assert f"port {port}" in fails("studio", clip, "--no-browser", "--port", port)


def test_ctrl_c_deletes_the_uploads_and_saves_what_was_not_downloaded(studio, tmp_path):
    folder, picture, light = tmp_path / "tmp", tmp_path / "a.png", tmp_path / "light.json"
    folder.mkdir()
    Image.fromarray(np.full((8, 8, 3), 99, np.uint8)).save(picture)
    huelex.Light((1, 1, 2)).save(light)
    with running(picture, env=os.environ | {"TMPDIR": str(folder)}) as own:
        assert urlsplit(own.address).path != urlsplit(studio.address).path
        assert ask(own, "upload/source?name=../../b.png", picture.read_bytes())[0] == 200
        assert ask(own, "upload/light", light.read_bytes())[0] == 200
        own.send_signal(signal.SIGINT)
        _, errors = own.communicate(timeout=30)
    assert own.returncode == 0
    assert "Traceback" not in errors
    saved = Path(errors.split(" are in ")[1].strip())
    assert list(folder.iterdir()) == [saved]
    assert huelex.Light.load(saved / "light.json") == huelex.Light((1, 1, 2))
