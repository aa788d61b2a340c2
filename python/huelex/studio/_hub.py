"""What the handlers share: the session, the one thread that works on it, and the open pages."""

import asyncio
import secrets
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from huelex.studio._session import Session
from huelex.studio._view import View

_T = TypeVar("_T")


class Hub:
    """Make it on the event loop's thread.

    Attributes
    ----------
    host : str
        The one value that a request's Host may have.
    folder : Path
        A temporary folder, for uploads.
    ticket : str or None
        Buys the token once. It goes on a browser's command line, which other users can read.
    pages : set of asyncio.Event
        One for each open page, set when that may be out of date.
    """

    def __init__(self, session: Session, host: str, folder: Path) -> None:
        self.session, self.view = session, View(session)
        self.host, self.folder, self.token = host, folder, secrets.token_urlsafe(24)
        self.ticket: str | None = secrets.token_urlsafe(24)
        self.pages: set[asyncio.Event] = set()
        self.upload: TemporaryDirectory[str] | None = None
        self._loop = asyncio.get_running_loop()
        self._worker = ThreadPoolExecutor(1, "huelex-studio")
        session.changed = self._frame_came

    async def run(self, work: Callable[..., _T], *arguments: Any) -> _T:
        """Do `work` on the session's thread, after all that was asked for before."""
        return await self._loop.run_in_executor(self._worker, work, *arguments)

    def refresh(self) -> None:
        for page in self.pages:
            page.set()

    def keep_upload(self, folder: "TemporaryDirectory[str] | None") -> None:
        """Keep the folder of the source on show, and delete the one before."""
        if self.upload is not None:
            self.upload.cleanup()
        self.upload = folder

    def close(self) -> None:
        self.session.changed = lambda: None
        self._worker.shutdown()
        self.keep_upload(None)

    def _frame_came(self) -> None:
        self._loop.call_soon_threadsafe(self.refresh)
