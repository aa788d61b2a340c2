"""Listening on the loopback address."""

import asyncio
import os
import signal
import socket
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from tornado.httpserver import HTTPServer
from tornado.web import Application

from huelex._system import ENDING_SIGNALS
from huelex.studio._files import UPLOAD_LIMITS, Download, Upload
from huelex.studio._guard import Guarded
from huelex.studio._hub import Hub
from huelex.studio._session import Session
from huelex.studio._socket import Socket

_ADDRESS = "127.0.0.1"
_MAX_MESSAGE_BYTES = 1 << 20


def serve(session: Session, port: int, ready: Callable[[str, str], None]) -> None:
    """Serve the page until Ctrl-C, SIGTERM or SIGHUP, from the main thread.

    `ready` is given the page's address, and one that leads there once. Port 0 takes any free one.
    """

    async def main() -> None:
        stop = asyncio.Event()
        loop = asyncio.get_running_loop()
        for number in (signal.SIGINT, *ENDING_SIGNALS):
            if number.name == "SIGHUP" and signal.getsignal(number) == signal.SIG_IGN:  # nohup
                continue
            if sys.platform == "win32":  # Its loop takes no signal handlers.
                signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop.set))
            else:
                loop.add_signal_handler(number, stop.set)
        async with _listening(session, port) as hub:
            ready(f"http://{hub.host}/{hub.token}/", f"http://{hub.host}/{hub.ticket}/")
            await stop.wait()

    asyncio.run(main())


class _Elsewhere(Guarded):
    def get(self) -> None:
        if self.request.path != f"/{self.hub.token}":
            raise self.refusal(404, "The studio has no such file.")
        self.redirect(f"/{self.hub.token}/")


@asynccontextmanager
async def _listening(session: Session, port: int) -> AsyncIterator[Hub]:
    try:
        listener = socket.create_server((_ADDRESS, port))
    except OSError as error:
        raise OSError(f"cannot listen on port {port}: {os.strerror(error.errno or 0)}") from None
    listener.setblocking(False)
    port = listener.getsockname()[1]
    with TemporaryDirectory(prefix="huelex-studio-") as folder:
        # Browsers leave the default port out of Host and Origin.
        hub = Hub(session, f"{_ADDRESS}:{port}".removesuffix(":80"), Path(folder))
        application = Application(
            [
                (r"/[^/]+/socket", Socket),
                (rf"/[^/]+/upload/({'|'.join(UPLOAD_LIMITS)})", Upload),
                (r"/[^/]+/([\w.]*)", Download),
            ],
            default_handler_class=_Elsewhere,
            hub=hub,
            log_function=lambda _: None,  # The addresses hold the token.
            websocket_max_message_size=_MAX_MESSAGE_BYTES,
        )
        server = HTTPServer(application, max_body_size=_MAX_MESSAGE_BYTES)
        server.add_socket(listener)
        try:
            yield hub
        finally:
            server.stop()
            await server.close_all_connections()
            hub.close()
