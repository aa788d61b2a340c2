"""A connection to an RTSP server that FFmpeg cannot leave.

FFmpeg's RTSP client follows a redirect to any host, and has no option against that. So it talks to
a port on 127.0.0.1, as through an SSH tunnel. A thread relays that one connection to the server,
and cuts it before a redirect gets through. The video travels within it.
"""

import re
import selectors
import socket
import threading
import time
from contextlib import ExitStack, suppress
from urllib.parse import quote

from huelex.io._address import Address
from huelex.io._connections import NO_FRAMES, POLL_SECONDS, REDIRECTED, Connection, plain_error

# Any status but a plain one of another class: FFmpeg reads "+0302" as a redirect too.
_REDIRECT = re.compile(rb"RTSP/\S{0,4096}\s+(?![1245]\d\d\s)[-+]?\d+\D")
_LINE_BYTES = 8192  # FFmpeg reads less of a line.
_BLOCK_BYTES = 2**16


class RtspRelay(Connection):
    """Connects to the server at once. FFmpeg then opens `url()`.

    `heard` is when the server last sent anything, by `time.monotonic`.
    """

    def __init__(self, address: Address, timeout: float) -> None:
        super().__init__(address, timeout)
        with ExitStack() as sockets:
            try:
                server = socket.create_connection((address.host, address.port), timeout)
            except OSError as error:
                raise plain_error(error, timeout) from None
            self._server = sockets.enter_context(server)
            self._listener = sockets.enter_context(socket.create_server(("127.0.0.1", 0)))
            self._port = self._listener.getsockname()[1]
            self._sockets = sockets.pop_all()
        self.heard = time.monotonic()
        self._thread = threading.Thread(target=self._run, name="huelex-rtsp", daemon=True)
        self._thread.start()

    def url(self) -> str:
        """Return the address for FFmpeg. It holds the password."""
        login = ":".join(quote(part, safe="") for part in self.address.login or ())
        return f"rtsp://{login}{'@' * bool(login)}127.0.0.1:{self._port}{self.address.path}"

    def close(self) -> None:
        super().close()
        self._thread.join()

    def _run(self) -> None:
        with self._sockets, selectors.DefaultSelector() as selector:
            self._listener.settimeout(POLL_SECONDS)
            client = None
            try:
                while client is None and not self.closed.is_set():
                    with suppress(TimeoutError):
                        client = self._sockets.enter_context(self._listener.accept()[0])
                self._listener.close()
                if client is not None:
                    self._relay(client, selector)
            except OSError as error:
                refused = isinstance(error, PermissionError)
                self.failure = error if refused else plain_error(error, self.timeout)
            if client is not None:
                with suppress(OSError):
                    client.shutdown(socket.SHUT_WR)
                self.closed.wait()  # Closing now would discard what FFmpeg has yet to read.

    def _relay(self, client: socket.socket, selector: selectors.BaseSelector) -> None:
        client.settimeout(POLL_SECONDS)
        for end in (client, self._server):
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            selector.register(end, selectors.EVENT_READ)
        recent = b""
        while True:
            ready = [key.fileobj for key, _ in selector.select(POLL_SECONDS)]
            if client in ready:
                if not (block := client.recv(_BLOCK_BYTES)):
                    return
                self._server.sendall(block)
            if self.closed.is_set():
                return
            if time.monotonic() > self.deadline:
                raise OSError(NO_FRAMES)
            if self._server in ready:
                if not (block := self._server.recv(_BLOCK_BYTES)):
                    raise ConnectionResetError
                self.heard = time.monotonic()
                recent = recent[-_LINE_BYTES:] + block.replace(b"\r", b"")  # As FFmpeg reads it.
                if _REDIRECT.search(recent):
                    raise PermissionError(REDIRECTED)
                while block and not self.closed.is_set():
                    with suppress(TimeoutError):  # FFmpeg waits for the user of a recording.
                        block = block[client.send(block) :]
