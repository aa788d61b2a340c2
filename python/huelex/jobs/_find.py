"""Searching videos for the objects of some colour and class."""

import hashlib
import io
import os
import warnings
from collections import Counter
from collections.abc import Generator, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from pathlib import Path

from huelex._typing import StrPath
from huelex.color import Box, Frame
from huelex.datasets import DatasetWarning, VideoBoxes, box_files, loose
from huelex.io import PICTURE_SUFFIXES, Cell, Format, check_outputs, suffix_of
from huelex.jobs._hits import Gallery, Hit, thumbnail_name
from huelex.jobs._objects import Scenes, Seen, detected, listed
from huelex.jobs._options import DEFAULTS, RunOptions
from huelex.jobs._runner import run_sources
from huelex.jobs._sources import Feed, Source, files_of, find_sources
from huelex.jobs._table_writer import FileCount, TableJob, write_table
from huelex.naming import Lexicon
from huelex.recognition.detection import Detector, Tracker

RATE, CANDIDATES = 5.0, 64
_GONE_AFTER = 3.0  # seconds


@dataclass(frozen=True, kw_only=True)
class Query:
    """What to look for, and how. The attributes are the parameters of `find_objects`."""

    colors: Sequence[str] = ()
    classes: Sequence[str] = ()
    boxes: StrPath | None = None
    first_frame: int | None = None
    detector: StrPath = "road"
    threshold: float = 0.5
    rate: float = RATE
    min_size: float | None = None
    candidates: int = CANDIDATES


def find_objects(
    paths: StrPath | Iterable[StrPath],
    lexicon: Lexicon,
    *,
    colors: str | Sequence[str] = (),
    classes: str | Sequence[str] = (),
    boxes: StrPath | None = None,
    first_frame: int | None = None,
    detector: StrPath = "road",
    threshold: float = 0.5,
    rate: float = RATE,
    min_size: float | None = None,
    candidates: int = CANDIDATES,
    thumbnails: bool = False,
    executor: Executor | None = None,
    threads: int | None = None,
) -> Generator[Hit, None, None]:
    """Yield a row for each matching object in the videos under `paths`, once it has left.

    A file that cannot be read gives a row with an error, after the hits in its good frames.

    Parameters
    ----------
    colors, classes : names, optional
        An object must have one of each. By default any will do.
    boxes : path, optional
        Another detector's boxes, as for `describe_video`, in place of `detector`. For several
        videos: a folder with a file named after each, or a table that has a column `file`.
    first_frame : int, optional
        As for `describe_video`.
    detector, threshold, min_size, candidates
        As for `Detector.load` and `Detector.detect`, but sizes start at 1/30 of the frame's
        shorter side.
    rate : float
        How many frames a second `detector` searches, from 2 up; thrice that when an object is new.
    thumbnails : bool
        Whether each hit gets its best view as `jpeg`.
    executor, threads
        As for `batch_shares`.

    Returns
    -------
    generator of Hit(file, id, label, term, confidence, start, end, thumbnail, error, jpeg)
        `start` and `end` are in seconds.
    """
    query = Query(
        colors=[colors] if isinstance(colors, str) else colors,
        classes=[classes] if isinstance(classes, str) else classes,
        boxes=boxes,
        first_frame=first_frame,
        detector=detector,
        threshold=threshold,
        rate=rate,
        min_size=min_size,
        candidates=candidates,
    )
    sources = _searched(find_sources(paths), query)
    job = replace(_job(query, lexicon, sources), pictures=thumbnails)
    return run_sources(job, sources, RunOptions(executor=executor, threads=threads))


def write_hits(
    paths: StrPath | Iterable[StrPath],
    lexicon: Lexicon,
    query: Query,
    output: StrPath | None = None,
    *,
    format: Format | None = None,
    resume: bool = False,
    thumbnails: Path | None = None,
    sheet: Path | None = None,
    options: RunOptions = DEFAULTS,
) -> FileCount:
    """Do the work of `huelex find`: write the table, a folder of thumbnails and a contact sheet."""
    gallery = Gallery(thumbnails, sheet, resume, options.overwrite)
    sources = _searched(gallery.without_thumbnails(find_sources(paths)), query)
    job = replace(_job(query, lexicon, sources), pictures=bool(thumbnails or sheet))
    job = replace(job, folder=None if thumbnails is None else os.fspath(thumbnails))
    if query.boxes is not None:
        options = replace(options, inputs=(*options.inputs, *box_files(Path(query.boxes))))
    check_outputs([output, sheet], [*files_of(sources), *options.inputs], options.overwrite)
    with gallery.collecting(sources) as add:
        return write_table(job, sources, output, format, resume, options, add)


def _searched(sources: list[Source], query: Query) -> list[Source]:
    """Boxes belong to videos, so pictures that lie among those are left out."""
    if query.boxes is None:
        return sources
    videos = [s for s in sources if suffix_of(s.name) not in PICTURE_SUFFIXES - {".gif"}]
    stems = Counter(Path(source.name).stem.casefold() for source in videos)
    if twice := [s.name for s in videos if stems[Path(s.name).stem.casefold()] > 1]:
        raise ValueError(
            f"boxes go by a video's name, and {twice[0]} shares its name with another; "
            "search their folders one at a time"
        )
    return videos or sources


def _job(query: Query, lexicon: Lexicon, sources: list[Source]) -> "_FindJob":
    """Check the query, and spell its colours and classes as they will be compared."""
    if not 2 <= query.rate <= 1e6:
        raise ValueError(f"the rate must be from 2 frames a second up, not {query.rate:g}")
    detector, boxes = None, query.boxes
    if boxes is None:
        detector = Detector.load(query.detector, lexicon)
        Tracker(  # It checks them.
            detector,
            threshold=query.threshold,
            min_size=query.min_size,
            candidates=query.candidates,
        )
        if unknown := [c for c in query.classes if loose(c) not in map(loose, detector.labels)]:
            raise ValueError(
                f"{query.detector} has no class {unknown[0]}, only {', '.join(detector.labels)}"
            )
    else:
        Path(boxes).stat()
        boxes = Path(boxes).absolute()  # A worker may be in another folder.
    colors = sorted({lexicon.terms[lexicon.index(color)] for color in query.colors})
    classes = sorted(set(map(loose, query.classes)))
    query = replace(query, colors=colors, classes=classes, boxes=boxes)
    return _FindJob(query, lexicon, detector, len(sources) > 1)


@dataclass
class _Object:
    """An object that is still in view. `view` is the frame and box in which it is largest."""

    seen: Seen
    start: float
    end: float = 0.0
    labels: Counter[str | None] = field(default_factory=Counter)
    view: tuple[Frame, Box] | None = None
    size: float = -1.0


@dataclass(frozen=True)
class _FindJob(TableJob[Hit]):
    """A row for each matching object. With `pictures` it has a JPEG, to be saved in `folder`."""

    query: Query
    lexicon: Lexicon
    detector: Detector | None
    shared: bool
    pictures: bool = False
    folder: str | None = None

    def results(self, feed: Feed) -> Iterator[Hit]:
        query = self.query
        if self.detector is not None:
            search = query.threshold, query.rate, query.min_size, query.candidates
            yield from self._hits(feed, detected(feed, self.detector, *search))
            return
        assert query.boxes is not None
        name = feed.source.name
        with VideoBoxes(Path(query.boxes), name, query.first_frame, self.shared) as boxes:
            labels = boxes.labels() if query.classes and boxes.frames else None
            if labels == []:
                raise ValueError(f"the boxes of {name} have no classes: search without one")
            if labels and not set(map(loose, labels)).intersection(query.classes):
                known = ", ".join(labels[:20])
                warnings.warn(f"the classes of {name} are only {known}", DatasetWarning, 1)
            else:
                yield from self._hits(feed, listed(feed, boxes, self.lexicon))

    def _hits(self, feed: Feed, scenes: Scenes) -> Iterator[Hit]:
        present: dict[int | str, _Object] = {}
        visits, failure = Counter[int | str](), None
        try:
            for frame, objects in scenes:
                time = frame.time or 0.0
                for seen in objects:
                    if seen.id not in present:
                        present[seen.id] = _Object(seen, time)
                    self._note(present[seen.id], seen, frame, time)
                for key in [key for key, each in present.items() if _has_left(each, time)]:
                    yield from self._hit(feed, present.pop(key), visits)
        except (ValueError, OSError) as error:
            failure = error
        for each in present.values():
            yield from self._hit(feed, each, visits)
        if failure is not None:
            raise failure

    def _note(self, each: _Object, seen: Seen, frame: Frame, time: float) -> None:
        each.seen, each.end = seen, time
        each.labels[seen.label] += 1
        if self.pictures and self._is_wanted(seen.label):
            (height, width), (x0, y0, x1, y1) = frame.shape, seen.box
            size = max(min(x1, width) - max(x0, 0), 0) * max(min(y1, height) - max(y0, 0), 0)
            if min(x0, y0, width - x1, height - y1) < 2:  # The edge of the frame cuts it.
                size /= 4
            if size > each.size:
                each.view, each.size = (frame, seen.box), size

    def _is_wanted(self, label: str | None) -> bool:
        return not self.query.classes or loose(label or "") in self.query.classes

    def _hit(self, feed: Feed, each: _Object, visits: Counter[int | str]) -> Iterator[Hit]:
        """Yield the object's row, if it matches."""
        [(label, _)], seen, file = each.labels.most_common(1), each.seen, feed.source.name
        if not self._is_wanted(label) or (self.query.colors and seen.term not in self.query.colors):
            return
        hit = Hit(file, seen.id, label, seen.term, seen.confidence, each.start, each.end)
        if each.view is not None:
            from huelex.drawing import draw_thumbnail

            encoded = io.BytesIO()
            draw_thumbnail(*each.view, feed.threads).save(
                encoded, "JPEG", quality=90, subsampling=0
            )
            hit = hit._replace(jpeg=encoded.getvalue())
            if self.folder is not None:
                visits[seen.id] += 1
                name = thumbnail_name(file, seen.id, visits[seen.id])
                hit = hit._replace(thumbnail=str(Path(self.folder, name)))
        yield hit

    def error_row(self, file: str, cause: str) -> Hit:
        return Hit(file, error=cause)

    def columns(self) -> list[str]:
        return ["file", "id", "class", "term", "confidence", "start", "end", "thumbnail", "error"]

    def settings(self) -> dict[str, object]:
        digest = hashlib.sha256(self.lexicon.to_json().encode())
        if self.detector is not None and Path(self.query.detector).is_file():
            digest.update(Path(self.query.detector).read_bytes())
        return {"query": repr(self.query), "models": digest.hexdigest(), "thumbnails": self.folder}

    def to_cells(self, row: Hit) -> list[Cell]:
        numbers = [None if v is None else round(v, 4) for v in (row.confidence, row.start, row.end)]
        return [row.file, row.id, row.label, row.term, *numbers, row.thumbnail, row.error]

    def from_cells(self, cells: list[Cell]) -> Hit:
        file, track, label, term, thumbnail, error = (
            None if cell is None else str(cell) for cell in (*cells[:4], *cells[7:])
        )
        confidence, start, end = (None if cell is None else float(cell) for cell in cells[4:7])
        return Hit(str(file), track, label, term, confidence, start, end, thumbnail, error)


def _has_left(each: _Object, time: float) -> bool:
    return time - each.end > _GONE_AFTER if each.seen.last is None else each.seen.last
