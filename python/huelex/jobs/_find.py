"""Searching videos for the objects of some colour, class or state."""

import hashlib
import os
import warnings
from collections import Counter
from collections.abc import Generator, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from huelex._typing import StrPath
from huelex.datasets import DatasetWarning, VideoBoxes, box_files, loose
from huelex.io import PICTURE_SUFFIXES, Cell, Format, check_outputs, suffix_of
from huelex.jobs._hits import Gallery, Hit, thumbnail_jpeg, thumbnail_name
from huelex.jobs._linking import LINK_THRESHOLD
from huelex.jobs._objects import Scenes, detected, listed
from huelex.jobs._options import DEFAULTS, RunOptions
from huelex.jobs._query import RATE, Query, checked, tracker_for
from huelex.jobs._runner import run_sources
from huelex.jobs._sources import Feed, Source, files_of, find_sources
from huelex.jobs._table_writer import FileCount, TableJob, write_table
from huelex.jobs._visits import Visit, visits
from huelex.naming import Lexicon
from huelex.recognition.detection import CANDIDATES, Detector


def find_objects(
    paths: StrPath | Iterable[StrPath],
    lexicon: Lexicon,
    *,
    colors: str | Sequence[str] = (),
    classes: str | Sequence[str] = (),
    states: str | Sequence[str] = (),
    boxes: StrPath | None = None,
    first_frame: int | None = None,
    detector: StrPath = "road",
    threshold: float | None = None,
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
    colors, classes, states : names, optional
        An object must have one of each. By default any will do. A state is a light's or a sign's,
        and a light has a row for each state that it goes through.
    boxes : path, optional
        Another detector's boxes, as for `describe_video`, in place of `detector`. For several
        videos: a folder with a file named after each, or a table that has a column `file`.
    first_frame : int, optional
        As for `describe_video`.
    detector, threshold, min_size, candidates
        As for `Detector.load` and `Detector.detect`. `threshold` also serves `boxes` without ids,
        and is then 0.25 by default.
    rate : float
        How many frames a second `detector` searches, from 2 up; thrice that when an object is new.
    thumbnails : bool
        Whether each hit gets its best view as `jpeg`.
    executor, threads
        As for `batch_shares`.

    Returns
    -------
    generator of Hit(file, id, label, term, confidence, start, end, state, thumbnail, error, jpeg)
        `start` and `end` are in seconds.
    """
    query = Query(
        colors=[colors] if isinstance(colors, str) else colors,
        classes=[classes] if isinstance(classes, str) else classes,
        states=[states] if isinstance(states, str) else states,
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
    query, detector = checked(query, lexicon)
    return _FindJob(query, lexicon, detector, len(sources) > 1)


@dataclass(frozen=True)
class _FindJob(TableJob[Hit]):
    """A row for each matching object. With `pictures` it has a JPEG, to be saved in `folder`."""

    pace = "ahead"

    query: Query
    lexicon: Lexicon
    detector: Detector | None
    shared: bool
    pictures: bool = False
    folder: str | None = None

    def results(self, feed: Feed) -> Iterator[Hit]:
        query = self.query
        if self.detector is not None:
            start = partial(tracker_for, query, self.detector)
            yield from self._hits(feed, detected(feed, start, query.rate))
            return
        assert query.boxes is not None
        name = feed.source.name
        with VideoBoxes(Path(query.boxes), name, query.first_frame, self.shared) as boxes:
            if boxes.has_ids and query.threshold is not None:
                raise ValueError(f"the boxes of {name} have ids: search without a threshold")
            labels = boxes.labels() if query.classes and boxes.frames else None
            if labels == []:
                raise ValueError(f"the boxes of {name} have no classes: search without one")
            if labels and not set(map(loose, labels)).intersection(query.classes):
                known = ", ".join(labels[:20])
                warnings.warn(f"the classes of {name} are only {known}", DatasetWarning, 1)
            else:
                threshold = LINK_THRESHOLD if query.threshold is None else query.threshold
                yield from self._hits(feed, listed(feed, boxes, self.lexicon, threshold))

    def _hits(self, feed: Feed, scenes: Scenes) -> Iterator[Hit]:
        file, counts = feed.source.name, Counter[int | str]()
        for visit in filter(self._is_wanted, visits(scenes, self.pictures)):
            seen = visit.seen
            words = visit.label, seen.term, seen.confidence
            hit = Hit(file, seen.id, *words, visit.start, visit.end, seen.state)
            if visit.view is not None:
                hit = hit._replace(jpeg=thumbnail_jpeg(*visit.view, feed.threads))
                if self.folder is not None:
                    counts[seen.id] += 1
                    name = thumbnail_name(file, seen.id, counts[seen.id])
                    hit = hit._replace(thumbnail=str(Path(self.folder, name)))
            yield hit

    def _is_wanted(self, visit: Visit) -> bool:
        query, seen = self.query, visit.seen
        return (
            (not query.classes or loose(visit.label or "") in query.classes)
            and (not query.colors or seen.term in query.colors)
            and (not query.states or seen.state in query.states)
        )

    def error_row(self, file: str, cause: str) -> Hit:
        return Hit(file, error=cause)

    def columns(self) -> list[str]:
        return ["class" if name == "label" else name for name in Hit._fields if name != "jpeg"]

    def settings(self) -> dict[str, object]:
        digest = hashlib.sha256(self.lexicon.to_json().encode())
        if self.detector is not None and Path(self.query.detector).is_file():
            digest.update(Path(self.query.detector).read_bytes())
        return {"query": repr(self.query), "models": digest.hexdigest(), "thumbnails": self.folder}

    def to_cells(self, row: Hit) -> list[Cell]:
        numbers = [None if v is None else round(v, 4) for v in (row.confidence, row.start, row.end)]
        return [
            row.file,
            row.id,
            row.label,
            row.term,
            *numbers,
            row.state,
            row.thumbnail,
            row.error,
        ]

    def from_cells(self, cells: list[Cell]) -> Hit:
        file, track, label, term, state, thumbnail, error = (
            None if cell is None else str(cell) for cell in (*cells[:4], *cells[7:])
        )
        confidence, start, end = (None if cell is None else float(cell) for cell in cells[4:7])
        return Hit(str(file), track, label, term, confidence, start, end, state, thumbnail, error)
