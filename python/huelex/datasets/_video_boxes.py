"""The boxes of one video, in order of frame however their file is ordered.

They wait in a temporary SQLite database, which sorts on disk, so memory does not grow with them.
"""

import sqlite3
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import groupby
from operator import itemgetter
from pathlib import Path, PureWindowsPath
from typing import NamedTuple, Self

from huelex.color import as_box
from huelex.datasets._annotations import DatasetWarning
from huelex.datasets._video_formats import BoxRow, Id, read_box_rows

_MAX_CORNER = 1e9
_MAX_FRAME = 10**12


class Sighting(NamedTuple):
    """One box in one frame, with what is known of its track. A box with no id is a track alone.

    `track` numbers the tracks, below `VideoBoxes.tracks`. The track has `length` boxes, and the
    last of them is in `last_frame`. `alone` is the number of the box as a track of its own.
    """

    frame: int
    id: Id
    label: str | None
    x0: float
    y0: float
    x1: float
    y1: float
    track: int
    length: int
    last_frame: int
    alone: int


class ScoredBox(NamedTuple):
    """One box as a tracker needs it. `row` is its number, and `score` is at most 1."""

    frame: int
    row: int
    label: str | None
    x0: float
    y0: float
    x1: float
    y1: float
    score: float


class VideoBoxes:
    """Reads and checks a box file or folder whole. Use it in a `with` block, on one thread.

    Parameters
    ----------
    video : str
        The video's path, by whose name its boxes are told from those of others.
    first_frame : int, optional
        The number that the file gives the first frame, if it is not the format's own.
    shared : bool
        Whether `path` is to serve several videos.

    Attributes
    ----------
    frames : int
        How many frames the video must have.
    tracks : int
        A bound on `Sighting.track` and `Sighting.alone`.
    has_ids : bool
        Whether the file gives any.
    """

    def __init__(
        self, path: Path, video: str, first_frame: int | None = None, shared: bool = False
    ) -> None:
        self.path = path
        rows, first, self._fractions = read_box_rows(path, video, shared)
        self._first = first if first_frame is None else first_frame
        self._database = sqlite3.connect("")
        try:
            with _disk_errors():
                self._store(rows, video, shared)
        except BaseException:
            self._database.close()
            raise

    def _store(self, rows: Iterator[BoxRow], video: str, shared: bool) -> None:
        run, names = self._database.execute, set[str]()
        run("CREATE TABLE boxes (frame, id, label, x0, y0, x1, y1, score, video)")
        self._database.executemany(
            "INSERT INTO boxes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", self._checked(rows, names)
        )
        if len(names := names - {""}) > 1:
            run("DELETE FROM boxes WHERE video != ?", [self._nearest(names, video)])
        count, last, reach, self._best_score = run(
            "SELECT max(rowid), max(frame), max(max(x1, y1)), max(score) FROM boxes"
        ).fetchone()
        if count is None and not shared:
            message = f"{self.path} has no box for {video}"
            # A tracker that found nothing leaves an empty file, or an empty list.
            if self.path.is_file() and self.path.stat().st_size > len("[]\r\n"):
                raise ValueError(message)
            warnings.warn(message, DatasetWarning, 1)
        if not self._fractions and 0 < (reach or 0) < 2:
            as_box((0.0, 0.0, reach, reach), f"the boxes of {self.path}")
        run("CREATE TABLE tracks (id UNIQUE, length, last)")
        run("CREATE INDEX by_frame ON boxes (frame)")
        self.frames, self.has_ids = 0 if last is None else last + 1, self._list_tracks() > 0
        self._rows, self.tracks = count or 0, 2 * (count or 0) + 1

    def _list_tracks(self) -> int:
        return self._database.execute(
            "INSERT INTO tracks SELECT id, count(*), max(frame) FROM boxes "
            "WHERE id IS NOT NULL GROUP BY id"
        ).rowcount

    def _checked(self, rows: Iterator[BoxRow], names: set[str]) -> Iterator[tuple[object, ...]]:
        first = self._first
        for file, line, frame, track, label, (x0, y0, x1, y1), score, video in rows:
            try:
                if not first <= frame < _MAX_FRAME:
                    hint = "; if they count from 0, give --first-frame 0" * (frame == 0)
                    raise ValueError(f"the frame is {frame}, but frames count from {first}{hint}")
                if not (
                    -_MAX_CORNER < x0 <= x1 < _MAX_CORNER and -_MAX_CORNER < y0 <= y1 < _MAX_CORNER
                ):
                    as_box((x0, y0, x1, y1), "the box")
                    raise ValueError("the box lies far outside any picture")
            except ValueError as error:
                unit = "record" if "json" in file.suffix.lower() else "line"
                raise ValueError(f"{file}, {unit} {line}: {error}") from None
            names.add(video)
            yield frame - first, track, label, x0, y0, x1, y1, score, video

    def _nearest(self, names: set[str], video: str) -> str:
        """Of videos with one name in several folders, that whose path ends as `video` does."""
        own = Path(video).absolute().parts[::-1]

        def in_common(name: str) -> int:
            pairs = zip(PureWindowsPath(name).parts[::-1], own, strict=False)
            return [*(a == b for a, b in pairs), False].index(False)

        best, second, *_ = sorted(sorted(names), key=in_common, reverse=True)
        if in_common(best) == in_common(second):
            raise ValueError(f"{self.path}: {video} could be {best} or {second}")
        return best

    def labels(self) -> list[str]:
        """The classes that the boxes have."""
        query = "SELECT DISTINCT label FROM boxes WHERE label IS NOT NULL ORDER BY label"
        return [label for (label,) in self._database.execute(query)]

    def by_frame(self, width: int, height: int) -> Iterator[tuple[int, list[Sighting]]]:
        """Yield each frame that has boxes, from 0, with them in pixels and in the file's order."""
        across, down = (width, height) if self._fractions else (1, 1)
        with _disk_errors():
            rows = self._database.execute(
                "SELECT frame, boxes.id, label, x0 * :x, y0 * :y, x1 * :x, y1 * :y, "
                "ifnull(tracks.rowid + :n, boxes.rowid), ifnull(length, 1), ifnull(last, frame), "
                "boxes.rowid FROM boxes LEFT JOIN tracks USING (id) ORDER BY frame, boxes.rowid",
                {"x": across, "y": down, "n": self._rows},
            )
            for frame, found in groupby(rows, itemgetter(0)):
                yield frame, list(map(Sighting._make, found))

    def scored(self, width: int, height: int) -> Iterator[tuple[int, list[ScoredBox]]]:
        """The same, for a tracker.

        Scores over 1, such as percentages, are scaled by the best. A box with none has 1, and so
        has every box of a file that fills that column with 0 or -1.
        """
        across, down = (width, height) if self._fractions else (1, 1)
        scale = 1 / max(self._best_score, 1) if (self._best_score or 0) > 0 else None
        with _disk_errors():
            rows = self._database.execute(
                "SELECT frame, rowid, label, x0 * :x, y0 * :y, x1 * :x, y1 * :y, "
                "ifnull(score * :scale, 1) FROM boxes ORDER BY frame, rowid",
                {"x": across, "y": down, "scale": scale},
            )
            for frame, found in groupby(rows, itemgetter(0)):
                yield frame, list(map(ScoredBox._make, found))

    def frame_step(self) -> int | None:
        """The least step between two frames that have boxes, if there are two."""
        step: int | None = self._database.execute(
            "SELECT min(step) FROM (SELECT frame - lag(frame) OVER (ORDER BY frame) AS step "
            "FROM (SELECT DISTINCT frame FROM boxes))"
        ).fetchone()[0]
        return step

    def give_ids(self, ids: Iterable[tuple[int, int]], min_length: int) -> int:
        """Take pairs of a `ScoredBox.row` and an id, for a file without ids. Count the tracks.

        An id with fewer than `min_length` boxes is left out.
        """
        run = self._database.execute
        with _disk_errors():
            run("CREATE TABLE links (box INTEGER PRIMARY KEY, id)")
            self._database.executemany("INSERT INTO links VALUES (?, ?)", ids)
            run(
                "DELETE FROM links WHERE id IN "
                "(SELECT id FROM links GROUP BY id HAVING count(*) < ?)",
                [min_length],
            )
            run("UPDATE boxes SET id = (SELECT id FROM links WHERE box = boxes.rowid)")
            return self._list_tracks()

    def past_the_end(self, video: str, count: int) -> ValueError:
        """The error for a video that ended after `count` frames, with boxes left."""
        hint = "; if its frames count from 1, give --first-frame 1"
        return ValueError(
            f"{self.path} has boxes up to frame {self.frames - 1 + self._first}, but {video} has "
            f"only {count} frames{hint * (self.frames == count + 1 and not self._first)}"
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._database.close()


@contextmanager
def _disk_errors() -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        raise OSError(f"cannot sort the boxes in the temporary folder: {error}") from None
