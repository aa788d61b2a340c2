"""What a search finds, and its pictures: a folder of thumbnails and a contact sheet."""

import hashlib
import io
import os
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from huelex.color import Box, Frame
from huelex.io import atomic_output, read_bytes
from huelex.io.image import PICTURE_FORMATS, write_image
from huelex.jobs._sinks import known_suffix
from huelex.jobs._sources import Source

_MAX_TILES = 400
_THUMBNAIL = re.compile(r"(.*?-[0-9a-f]{8}-).+\.jpg")


class Hit(NamedTuple):
    """One object that matches, or why a file, or the rest of it, could not be searched.

    `start` and `end` are the times of its first and last sighting, in seconds. `state` is a light's
    or a sign's. `jpeg` is its best view, and `thumbnail` the file in which that is saved.
    """

    file: str
    id: int | str | None = None
    label: str | None = None
    term: str | None = None
    confidence: float | None = None
    start: float | None = None
    end: float | None = None
    state: str | None = None
    thumbnail: str | None = None
    error: str | None = None
    jpeg: bytes | None = None


def thumbnail_jpeg(frame: Frame, box: Box, threads: int | None) -> bytes:
    """The picture of a hit."""
    from huelex.drawing import draw_thumbnail

    encoded = io.BytesIO()
    draw_thumbnail(frame, box, threads).save(encoded, "JPEG", quality=90, subsampling=0)
    return encoded.getvalue()


def thumbnail_name(video: str, track: int | str, visit: int) -> str:
    """A name that no other video or object shares, and that an id cannot turn into a path."""
    own = str(track) if isinstance(track, int) else f"{_plain(track)}-{_digest(track)}"
    return f"{_prefix(video)}{own}{f'.{visit}' * (visit > 1)}.jpg"


def _prefix(video: str) -> str:
    return f"{_plain(Path(video).stem)}-{_digest(video)}-"


def _plain(text: str) -> str:
    return re.sub(r"\W+", "_", text)[:24]


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:8]


@dataclass
class Gallery:
    """Saves each hit's picture in `folder`, and all of them on `sheet`. Either may be None."""

    folder: Path | None
    sheet: Path | None
    resume: bool
    overwrite: bool

    def __post_init__(self) -> None:
        if self.sheet is not None:
            known_suffix(self.sheet, list(PICTURE_FORMATS))
            if self.resume and self.folder is None:
                raise ValueError(
                    "a contact sheet is resumed from its thumbnails: give --thumbnails"
                )

    def without_thumbnails(self, sources: list[Source]) -> list[Source]:
        """Leave out an earlier run's thumbnails, which may lie in the folder that is searched."""
        earlier = set(map(os.path.realpath, self._thumbnails_of(sources)))
        return [s for s in sources if not earlier or os.path.realpath(s.name) not in earlier]

    def _thumbnails_of(self, sources: list[Source]) -> list[Path]:
        if self.folder is None or not self.folder.is_dir():
            return []
        prefixes = {_prefix(source.name) for source in sources}
        matches = ((file, _THUMBNAIL.fullmatch(file.name)) for file in self.folder.iterdir())
        return sorted(file for file, match in matches if match and match[1] in prefixes)

    @contextmanager
    def collecting(self, sources: list[Source]) -> Iterator[Callable[[Hit], None]]:
        """Give a function that takes each row. The sheet is written if the block succeeds."""
        if not (self.overwrite or self.resume) and (earlier := self._thumbnails_of(sources)):
            raise FileExistsError(f"{earlier[0]} exists; to replace it, give --overwrite")
        if self.folder is not None:
            self.folder.mkdir(parents=True, exist_ok=True)
        shown, count = list[Hit](), 0

        def add(hit: Hit) -> None:
            nonlocal count
            if hit.jpeg is not None and hit.thumbnail is not None:
                with atomic_output(hit.thumbnail, self.overwrite or self.resume) as temporary:
                    temporary.write_bytes(hit.jpeg)
            if self.sheet is not None and hit.error is None:
                count += 1
                if count <= _MAX_TILES:
                    shown.append(hit)

        yield add
        if self.sheet is not None:
            from huelex.drawing import draw_contact_sheet

            picture = draw_contact_sheet([self._tile(hit) for hit in shown])
            write_image(self.sheet, np.asarray(picture), self.overwrite)
            if count > _MAX_TILES:
                warnings.warn(f"{self.sheet} shows the first {_MAX_TILES} of {count} hits", None, 1)

    def _tile(self, hit: Hit) -> tuple[Image.Image, str, str]:
        jpeg = hit.jpeg
        if jpeg is None and self.folder is not None:  # An earlier run found it.
            saved = self.folder / Path(hit.thumbnail or "").name
            jpeg = read_bytes(saved) if saved.is_file() else None
        picture = (
            Image.open(io.BytesIO(jpeg), formats=["JPEG"]) if jpeg else Image.new("RGB", (4, 3))
        )
        minutes, seconds = divmod(int(hit.start or 0), 60)
        when = f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
        what = f"{hit.label}: {hit.state}" if hit.state else f"{hit.term or ''} {hit.label or ''}"
        return picture, f"{what} #{hit.id} at {when}", hit.file
