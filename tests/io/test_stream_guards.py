"""Only the user's address is opened, and its password is never shown."""

import socket
import traceback
from pathlib import Path

import av.logging
import pytest

import huelex
from huelex.io import hide_passwords, open_stream, parse_address, read_video
from huelex.media import batch_shares
from tests.cli.commands import fails, huelex_command
from tests.io.servers import (
    LOGIN,
    closed_port,
    http_server,
    jpeg,
    scripted_rtsp_server,
    untouched_listener,
)

SECRET = "s3cr3t"
SDP = "v=0\no=- 0 0 IN IP4 127.0.0.1\ns=x\nc=IN IP4 127.0.0.1\nt=0 0\nm=video {0} RTP/AVP 96\n"
SDP += "a=rtpmap:96 H264/90000\na=control:rtsp://127.0.0.1:{0}/a\n"
PLAYLISTS = {
    "m3u8": "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nhttp://127.0.0.1:{0}/a.ts\n",
    "ffconcat": "ffconcat version 1.0\nfile http://127.0.0.1:{0}/a.mp4\n",
    "sdp": SDP,
    "txt": "rtsp://127.0.0.1:{0}/a\n",
}


@pytest.mark.parametrize("status", [301, 302, 307])
def test_an_http_redirect_is_not_followed(status):
    with (
        untouched_listener() as port,
        http_server(lambda h: h.begin(status, Location=f"http://127.0.0.1:{port}/")) as server,
        pytest.raises(OSError, match="redirects"),
    ):
        open_stream(server.url)


@pytest.mark.parametrize("method", ["OPTIONS", "DESCRIBE"])
@pytest.mark.parametrize("status", ["302", "+0301", "3\r02"])
def test_an_rtsp_redirect_is_not_followed(method, status):
    with untouched_listener() as port:
        answer = status, f"Location: rtsp://127.0.0.1:{port}/a\r\n", ""
        with scripted_rtsp_server({method: answer}) as place, pytest.raises(OSError, match="redir"):
            open_stream(f"rtsp://{place}/", timeout=1)


@pytest.mark.parametrize("transport", ["RTP/AVP/TCP;interleaved=0-1", "RTP/AVP;server_port={0}"])
def test_a_session_description_leads_nowhere_else(transport):
    with untouched_listener() as port, socket.socket(type=socket.SOCK_DGRAM) as datagrams:
        datagrams.bind(("127.0.0.1", port))
        answers = {
            "DESCRIBE": (200, f"Content-Base: rtsp://127.0.0.1:{port}/\r\n", SDP.format(port)),
            "SETUP": (200, f"Session: 1\r\nTransport: {transport.format(port)}\r\n", ""),
        }
        with scripted_rtsp_server(answers) as place, pytest.raises(OSError, match="cannot open"):
            open_stream(f"rtsp://{place}/", timeout=0.2)
        with pytest.raises(BlockingIOError):
            datagrams.recv(1, socket.MSG_DONTWAIT)


@pytest.mark.parametrize("suffix", PLAYLISTS)
def test_a_playlist_is_not_followed(suffix, tmp_path, monkeypatch):
    with untouched_listener() as port:
        text = PLAYLISTS[suffix].format(port).encode()
        for name in (f"list.{suffix}", "list.mp4"):
            (tmp_path / name).write_bytes(text)
            fails("label", tmp_path / name, "-o", tmp_path / "named.mp4")
        assert huelex_command("shares", tmp_path).exit_code == 1
        with http_server(lambda h: h.send_file(text)) as server:
            with pytest.raises(ValueError, match=r"playlist|not a whole"):
                open_stream(f"{server.url}.{suffix}")
            monkeypatch.setattr("huelex.io.video._receiving._PLAYLIST", NeverMatches)
            with pytest.raises(ValueError, match="not a whole"):  # That check is only for words.
                open_stream(f"{server.url}.{suffix}")


class NeverMatches:
    match = staticmethod(lambda _: None)


def test_names_of_files_are_not_addresses(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with untouched_listener() as port:
        url = f"http://127.0.0.1:{port}/a.jpg"
        with pytest.raises(FileNotFoundError, match="open_stream"):
            read_video(url)
        Path("boxes.csv").write_text(f"file,x0,y0,x1,y1\n{url},0,0,9,9\n")
        fails("describe", "--boxes", "boxes.csv")
        Path(url).parent.mkdir(parents=True)
        Path(url).write_bytes(jpeg(0))
        Path("-").write_bytes(jpeg(0))
        result = huelex_command("shares", ".")
        assert (result.exit_code, len(result.stdout.splitlines())) == (0, 3)


def test_no_proxy_is_used(monkeypatch):
    with untouched_listener() as port, http_server(lambda h: h.send_file(jpeg(0))) as server:
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{port}")
        monkeypatch.setenv("no_proxy", "")
        assert len(list(open_stream(server.url))) == 1


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("rtsp://admin:s3cr3t@camera:554/live", "rtsp://admin:***@camera:554/live"),
        ("RTSP://me@home.org:s3 cr@3t@camera/", "RTSP://me@home.org:***@camera/"),
        ("rtsp://admin:12/s3cr3t@camera/", "rtsp://admin:***@camera/"),
        ("http://s3cr3t@camera/", "http://***@camera/"),
        ("admin:s3cr3t@camera/live", "admin:***@camera/live"),
        ("http://camera/cgi?usr=me&pwd=s3cr3t&n=1", "http://camera/cgi?usr=me&pwd=***&n=1"),
        ("rtsp://camera/user=me&password=s3cr3t", "rtsp://camera/user=me&password=***"),
        ("http://[::1]:8080/a.mp4", "http://[::1]:8080/a.mp4"),
    ],
)
def test_the_name_of_an_address(typed, shown):
    address = parse_address(typed)
    assert address.name == shown
    assert "s3" not in repr(address)


def test_other_text_is_left_alone():
    assert hide_passwords("key=1 in a:b@2x.png") == "key=1 in a:b@2x.png"


def test_a_password_is_not_taken_for_a_host():
    with untouched_listener() as port, pytest.raises(ValueError, match="%2F"):
        open_stream(f"rtsp://127.0.0.1:{port}/{SECRET}@127.0.0.1/live")


def assert_nothing_shows(call, address):
    with pytest.raises((OSError, ValueError)) as raised:
        call(address)
    error = raised.value
    while error is not None:  # Even what "from None" hides.
        assert SECRET not in repr(error) + "".join(traceback.format_exception(error))
        error = error.__context__


@pytest.mark.parametrize("scheme", ["rtsp://", "http://", "https://", "rtmp://", "rtsp:/", ""])
def test_errors_hide_the_password(scheme, tmp_path):
    with closed_port() as place:
        address = f"{scheme}{LOGIN}{place}/live?password={SECRET}"
        assert_nothing_shows(open_stream, address)
        assert_nothing_shows(read_video, address)
        if scheme.startswith(("rtsp", "http")):
            assert_nothing_shows(read_video, Path(address))
            assert SECRET not in repr(list(batch_shares(Path(address), huelex.load())))
        line = fails("label", address, "-o", tmp_path / "named.mp4")
        assert SECRET not in line
        assert place in line
        table = huelex_command("shares", address)
        assert SECRET not in table.output
        assert place in table.stdout
        if scheme:  # As an argument that is no source.
            for words in (["label", "a.mp4"], ["label", "a.mp4", "-o"], ["describe"], ["name"], []):
                assert SECRET not in fails(*words, address)


def test_ffmpeg_does_not_show_the_password(caplog, capfd):
    before = av.logging.get_level()
    av.logging.set_level(av.logging.VERBOSE)
    try:
        with caplog.at_level(1), scripted_rtsp_server({"DESCRIBE": (500, "", "")}) as place:
            assert_nothing_shows(open_stream, f"rtsp://{LOGIN}{place}/live")
    finally:
        av.logging.set_level(before)
    assert "DESCRIBE" in caplog.text
    assert SECRET not in caplog.text + "".join(capfd.readouterr())
