"""Servers on 127.0.0.1 for the tests of streams. Each is a context manager."""

import base64
import hashlib
import io
import re
import socket
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from pathlib import Path
from urllib.parse import quote

import PIL.Image
import pytest

PASSWORD = "s3cr3t/p@ss"
LOGIN = f"admin:{quote(PASSWORD, safe='')}@"
SYSTEM_PYTHON = "/usr/bin/python3"


@cache
def jpeg(level):
    """A grey picture, whose level can number a frame."""
    encoded = io.BytesIO()
    PIL.Image.new("RGB", (96, 64), (level,) * 3).save(encoded, "JPEG", quality=95)
    return encoded.getvalue()


def level_of(frame):
    return int(frame.rgb()[8, 8, 1])


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((time.monotonic(), self.headers.get("Authorization")))
        with suppress(OSError):
            self.server.answer(self)

    def log_message(self, *_):
        pass

    def begin(self, status=200, **headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()

    def send_file(self, data, cut=None, sized=True):
        self.begin(**({"Content_Length": len(data)} if sized else {}))
        self.wfile.write(data[:cut])

    def send_camera(self, frames=None, sized=True):
        """Send Motion JPEG at 50 frames a second, each frame a level lighter."""
        self.begin(Content_Type="multipart/x-mixed-replace; boundary=frame")
        for index in count() if frames is None else range(frames):
            data = jpeg(index % 256)
            length = b"Content-Length: %d\r\n" % len(data) * sized
            self.wfile.write(
                b"--frame\r\nContent-Type: image/jpeg\r\n%s\r\n%s\r\n" % (length, data)
            )
            if self.server.closing.wait(0.02):
                return

    def stall(self):
        self.server.closing.wait()

    def is_let_in(self, scheme):
        given = self.headers.get("Authorization", "")
        if scheme == "Basic":
            right = given == "Basic " + base64.b64encode(f"admin:{PASSWORD}".encode()).decode()
        else:
            fields = dict(re.findall(r'(\w+)="([^"]*)"', given))
            secret, action = _md5(f"admin:camera:{PASSWORD}"), _md5(f"GET:{self.path}")
            right = fields.get("response") == _md5(f"{secret}:once:{action}")
        if not right:
            self.begin(401, WWW_Authenticate=f'{scheme} realm="camera", nonce="once"')
        return right


def _md5(text):
    return hashlib.md5(text.encode()).hexdigest()


@contextmanager
def http_server(answer, port=0):
    """Answer each request with `answer(handler)`."""
    with ThreadingHTTPServer(("127.0.0.1", port), _Handler) as server:
        server.answer, server.requests, server.closing = answer, [], threading.Event()
        server.place = f"127.0.0.1:{server.server_port}"
        server.url = f"http://{server.place}/video"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()


@contextmanager
def rtsp_server(recording="", port=0):
    """Run GStreamer's server, and give its process, with `port` and `place`."""
    if not Path(SYSTEM_PYTHON).exists():
        pytest.skip("needs Debian's Python")
    script = Path(__file__).with_name("rtsp_server.py")
    command = [SYSTEM_PYTHON, "-I", script, str(port), PASSWORD, recording]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            if not (line := process.stdout.readline()):
                errors = process.stderr.read().decode()
                assert re.search("No module named 'gi'|Namespace \\w+ not available", errors), (
                    errors
                )
                pytest.skip("needs GStreamer's RTSP server: see the packages in .ci/run")
            process.port, process.place = int(line), f"127.0.0.1:{int(line)}"
            yield process
        finally:
            process.kill()


@contextmanager
def scripted_rtsp_server(answers):
    """Answer each method with its (status, headers, body) from `answers`, or else with 200."""

    def serve():
        with suppress(OSError), listener.accept()[0] as client, client.makefile("rb") as lines:
            while request := lines.readline():
                number = 0
                while line := lines.readline().strip():
                    number = int(line[5:]) if line.startswith(b"CSeq:") else number
                status, headers, body = answers.get(request.split()[0].decode(), (200, "", ""))
                head = f"RTSP/1.0 {status} X\r\nCSeq: {number}\r\n{headers}"
                client.sendall(f"{head}Content-Length: {len(body)}\r\n\r\n{body}".encode())

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield f"127.0.0.1:{listener.getsockname()[1]}"


@contextmanager
def closed_port():
    """Hold a port on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"


@contextmanager
def untouched_listener():
    """Give a port, and fail at the end if anything has connected to it."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener.getsockname()[1]
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
