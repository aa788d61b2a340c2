"""Files to and from the page: its own, the downloads, and uploads."""

import os
import re
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO, cast

from tornado.http1connection import HTTP1Connection
from tornado.web import stream_request_body

from huelex.io import suffix_of
from huelex.jobs import Source
from huelex.naming import Light, load
from huelex.studio._guard import Guarded
from huelex.studio._usage import LEXICON_FILE, LIGHT_FILE

UPLOAD_LIMITS = {"source": 512 << 20, "lexicon": 4 << 20, "light": 1 << 20}
"""In bytes, for each kind of upload."""

_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_PAGE = {p.name: p for p in Path(__file__).with_name("page").iterdir() if p.suffix in _TYPES}


class Download(Guarded):
    """Serves a fixed set of names. No part of a request becomes a path."""

    async def get(self, name: str) -> None:
        session = self.hub.session
        if path := _PAGE.get(name or "index.html"):
            self.set_header("Content-Type", f"{_TYPES[path.suffix]}; charset=utf-8")
            self.write(path.read_bytes())
            return
        # Asking on the session's thread waits for the commands that came before.
        edits = await self.hub.run(lambda: session.edits)
        if name == LEXICON_FILE:
            self.write(edits.text)
        elif name == LIGHT_FILE and edits.light is not None:
            edits.light.save(saved := self.hub.folder / LIGHT_FILE, overwrite=True)
            self.write(saved.read_bytes())
        else:
            raise self.refusal(404, "The studio has no such file.")
        self.set_header("Content-Type", "application/json")
        self.set_header("Content-Disposition", f'attachment; filename="{name}"')
        session.kept.add(edits.text if name == LEXICON_FILE else edits.light)


@stream_request_body
class Upload(Guarded):
    """Takes a file as the body of a POST. One that cannot be used changes nothing."""

    SUPPORTED_METHODS = ("POST",)
    _file: BinaryIO | None = None

    def prepare(self) -> None:
        super().prepare()
        self._name = self.get_query_argument("name", "") or "upload"
        limit, size = (
            UPLOAD_LIMITS[self.path_args[0]],
            self.request.headers.get("Content-Length", ""),
        )
        if size.isdecimal() and int(size) > limit:
            raise self.refusal(413, f"{self._name} is over the limit of {limit >> 20} MB.")
        cast(HTTP1Connection, self.request.connection).set_max_body_size(limit)
        # Some formats are known only by their suffix. The rest of the name stays out of the path.
        suffix = suffix_of(self._name)
        self._folder = TemporaryDirectory(dir=self.hub.folder)
        self._path = Path(
            self._folder.name, "upload" + suffix * bool(re.fullmatch(r"\.\w{1,9}", suffix))
        )
        self._file = self._path.open("wb")

    def data_received(self, chunk: bytes) -> None:
        if self._file is not None:
            self._file.write(chunk)

    async def post(self, kind: str) -> None:
        file, self._file = cast(BinaryIO, self._file), None
        try:
            file.close()
            await self.hub.run(self._use, kind)
        except (ValueError, OSError, ImportError) as error:
            message = str(error).replace(os.fspath(self._path), self._name)
            raise self.refusal(400, message) from None
        finally:
            if self._folder is not self.hub.upload:
                self._folder.cleanup()
        self.hub.refresh()

    def on_connection_close(self) -> None:
        super().on_connection_close()
        if self._file is not None:
            self._file.close()
            self._file = None
            self._folder.cleanup()

    def _use(self, kind: str) -> None:
        session = self.hub.session
        if kind == "lexicon":
            session.start_from(self._name, load(self._path))
        elif kind == "light":
            session.set_light(Light.load(self._path))
        else:
            session.open(Source(self._name, os.fspath(self._path)))
            self.hub.keep_upload(self._folder)
