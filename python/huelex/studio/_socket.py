"""The page's WebSocket.

The page sends commands as JSON, `{"command": name, "values": {...}}`. The server sends the parts of
the view that have changed, and then no more until the page says "next". So a slow page skips frames
and never falls behind. A message is a 4-byte length, JSON of that length, and the rasters' bytes.
"""

import asyncio
import json
from contextlib import suppress
from typing import Any

from tornado.log import app_log
from tornado.websocket import WebSocketClosedError, WebSocketHandler

from huelex.studio._files import UPLOAD_LIMITS
from huelex.studio._guard import Guarded
from huelex.studio._session import COMMANDS
from huelex.studio._view import Raster


class Socket(Guarded, WebSocketHandler):
    def initialize(self) -> None:
        self._stale, self._wanted = asyncio.Event(), asyncio.Event()
        self._sender: asyncio.Task[None] | None = None
        # These belong to the session's thread.
        self._sent: dict[str, Any] = {}
        self._done = 0
        self._refusals: list[tuple[int, str]] = []

    def open(self, *_: str, **__: str) -> None:
        self.set_nodelay(True)
        self.hub.pages.add(self._stale)
        self._stale.set()
        self._wanted.set()
        self._sender = asyncio.create_task(self._send_views())

    def on_close(self) -> None:
        self.hub.pages.discard(self._stale)
        if self._sender is not None:
            self._sender.cancel()

    async def on_message(self, message: str | bytes) -> None:
        if message == "next":
            self._wanted.set()
        else:
            await self.hub.run(self._obey, message)
            self.hub.refresh()

    def _obey(self, message: str | bytes) -> None:
        self._done += 1
        try:
            match json.loads(message):
                case {"command": str(name), "values": dict(values)} if name in COMMANDS:
                    COMMANDS[name](self.hub.session, **values)
                case _:
                    raise ValueError("the studio has no such command")
        except (ValueError, TypeError, OSError) as error:
            text = str(error).removesuffix(".")
            self._refusals.append((self._done, f"{text[:1].upper()}{text[1:]}."))

    async def _send_views(self) -> None:
        try:
            with suppress(WebSocketClosedError):
                while await self._wanted.wait() and await self._stale.wait():
                    self._wanted.clear()
                    self._stale.clear()
                    await self.write_message(await self.hub.run(self._changes), binary=True)
        except Exception:
            app_log.exception("The studio failed to show its state.")
            self.close()

    def _changes(self) -> bytes:
        parts, sent = self.hub.view.parts() | {"limits": UPLOAD_LIMITS}, self._sent
        new = {
            name: part
            for name, part in parts.items()
            if name not in sent or (sent[name] is not part and sent[name] != part)
        }
        rasters = {name: part for name, part in new.items() if isinstance(part, Raster)}
        head = {
            "parts": {name: part for name, part in new.items() if name not in rasters},
            "rasters": [(name, r.width, r.height, len(r.data)) for name, r in rasters.items()],
            "done": self._done,
            "refusals": self._refusals,
        }
        self._sent, self._refusals = parts, []
        text = json.dumps(head, allow_nan=False, separators=(",", ":")).encode()
        return b"".join(
            [len(text).to_bytes(4, "little"), text, *(r.data for r in rasters.values())]
        )
