"""The bytes of a stream: from standard input, or from one HTTP request.

FFmpeg is given only the bytes. Its own HTTP client would follow redirects.
"""

import math
import os
import socket
import threading
import time
from abc import ABC, abstractmethod
from contextlib import suppress
from http import HTTPStatus
from http.client import HTTPException, HTTPResponse, IncompleteRead
from typing import Any
from urllib import request
from urllib.error import HTTPError, URLError

from huelex._system import wait_for_input
from huelex.io._address import Address

POLL_SECONDS = 0.1
REDIRECTED = "it redirects to another address, which huelex does not follow: give that one"
NO_FRAMES = "it sends no frames"
_BLOCK_BYTES = 2**16


class Connection:
    """One connection to a stream. `close` may be called from any thread, and ends a read.

    Attributes
    ----------
    live : bool
        Whether the server said that it will not wait.
    length : int or None
        The bytes that it announced.
    deadline : float
        When to stop waiting for a frame, by `time.monotonic`.
    ended : bool
        Whether the last byte has come.
    failure : OSError or None
        Why that was too early.
    """

    def __init__(self, address: Address, timeout: float) -> None:
        self.address, self.timeout = address, timeout
        self.live = self.ended = False
        self.length: int | None = None
        self.deadline = math.inf
        self.failure: OSError | None = None
        self.closed = threading.Event()

    def close(self) -> None:
        """End the connection."""
        self.closed.set()


class ByteStream(Connection, ABC):
    """A connection that reads as a file does. An error ends it, and is kept as its `failure`.

    `received` counts its bytes.
    """

    received, _ahead = 0, b""

    @abstractmethod
    def _receive(self) -> bytes:
        """Wait for some bytes. There are none at the end."""

    def peek(self, count: int) -> bytes:
        """Return the coming bytes, `count` or more unless it ends first, without taking them."""
        blocks, size = [self._ahead], len(self._ahead)
        while size < count and (block := self._next_block()):
            blocks.append(block)
            size += len(block)
        self._ahead = b"".join(blocks)
        return self._ahead

    def read(self, size: int = _BLOCK_BYTES, /) -> bytes:
        """Take up to `size` bytes, as soon as there are any."""
        data = self._ahead or self._next_block()
        self._ahead = data[size:]
        return data[:size]

    def _next_block(self) -> bytes:
        block = b""
        if not self.ended and not self.closed.is_set():
            try:
                if time.monotonic() > self.deadline:
                    raise OSError(NO_FRAMES)
                block = self._receive()
            except (OSError, HTTPException) as error:
                self.failure = plain_error(error, self.timeout)
        self.ended, self.received = not block, self.received + len(block)
        return block


class StandardInput(ByteStream):
    """Standard input. It has no timeout, because the program that writes it may take its time."""

    def __init__(self, address: Address, timeout: float) -> None:
        if os.isatty(0):
            raise OSError("it is a terminal: pipe a video into it")
        super().__init__(address, timeout)

    def _receive(self) -> bytes:
        while not self.closed.is_set():
            if wait_for_input(0, POLL_SECONDS):
                return os.read(0, _BLOCK_BYTES)
        return b""


class HttpStream(ByteStream):
    """The body of one GET request, with Basic or Digest authentication, and through no proxy."""

    def __init__(self, address: Address, timeout: float) -> None:
        super().__init__(address, timeout)
        self._response = _get(address, timeout)
        self._lock = threading.Lock()
        self.length = self._response.length
        multipart = self._response.headers.get_content_maintype() == "multipart"
        self.live = multipart and self.length is None
        # Shutting this twin down wakes a thread that is reading the response.
        self._socket = socket.fromfd(self._response.fileno(), socket.AF_INET, socket.SOCK_STREAM)

    def _receive(self) -> bytes:
        with self._lock:
            block = self._response.read1(_BLOCK_BYTES)
        if not block and self._response.length:
            raise IncompleteRead(block)
        return block

    def close(self) -> None:
        super().close()
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        with self._lock:
            self._socket.close()
            self._response.close()


def plain_error(error: BaseException | str, timeout: float) -> OSError:
    """Say what went wrong in our own words. A library's or a server's may quote the address."""
    if isinstance(error, URLError):
        return plain_error(error.reason, timeout)
    if isinstance(error, TimeoutError):
        return TimeoutError(f"it sent nothing for {timeout:g} s")
    if isinstance(error, IncompleteRead | ConnectionResetError):
        return ConnectionError("the server closed the connection")
    if isinstance(error, socket.gaierror):
        return OSError("no host of that name was found")
    if isinstance(error, OSError):
        kind = ConnectionError if isinstance(error, ConnectionError) else OSError
        return kind(error.strerror or str(error))
    return OSError("its answer is not HTTP")


def status_error(status: int, address: Address) -> OSError:
    """Explain a server's refusal. RTSP has HTTP's codes. A `PermissionError` is not retried."""
    if status == HTTPStatus.UNAUTHORIZED and address.login is None:
        return PermissionError("it needs a login: put the user name and password in the address")
    if status == HTTPStatus.UNAUTHORIZED:
        return PermissionError("the user name or password is wrong")
    if status == HTTPStatus.FORBIDDEN:
        return PermissionError("the server forbids it (403)")
    if 300 <= status < 400:
        return PermissionError(REDIRECTED)
    if status == HTTPStatus.NOT_FOUND:
        return FileNotFoundError("the server has nothing at that path (404)")
    return OSError(f"the server answered with status {status}")


class _OneTry(request.HTTPPasswordMgr):
    """Gives the login once. urllib would repeat a wrong one, for which cameras lock an account."""

    def __init__(self, login: tuple[str, str] | None) -> None:
        super().__init__()
        self._login = login

    def find_user_password(self, realm: str, authuri: str) -> tuple[str | None, str | None]:
        login, self._login = self._login, None
        return login or (None, None)


class _BasicLogin(request.HTTPBasicAuthHandler):
    def http_error_401(self, *answer: Any) -> Any:
        with suppress(ValueError):  # It was offered only Digest, and that has failed.
            return super().http_error_401(*answer)
        return None


def _get(address: Address, timeout: float) -> HTTPResponse:
    passwords = _OneTry(address.login)
    opener = request.OpenerDirector()  # Unlike the usual one, it has no redirects and no proxies.
    for handler in (
        request.HTTPSHandler() if address.scheme == "https" else request.HTTPHandler(),
        request.HTTPDigestAuthHandler(passwords),
        _BasicLogin(passwords),
        request.HTTPDefaultErrorHandler(),
        request.HTTPErrorProcessor(),
    ):
        opener.add_handler(handler)
    host = f"[{address.host}]" if ":" in address.host else address.host
    usual = address.port == (443 if address.scheme == "https" else 80)
    url = f"{address.scheme}://{host}{f':{address.port}' * (not usual)}{address.path}"
    try:
        response: HTTPResponse = opener.open(url, timeout=timeout)
        return response
    except HTTPError as error:
        error.close()
        failure = status_error(error.code, address)
    except (OSError, HTTPException) as error:
        failure = plain_error(error, timeout)
    except ValueError:
        failure = PermissionError("it asks for a login that is neither Basic nor Digest (MD5)")
    raise failure  # Outside the handlers, so that it has no context to show.
