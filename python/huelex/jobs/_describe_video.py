"""The colour of another detector's boxes on a video.

The video is read once, to settle each track's word. Only then are the rows given, so that the
first frames of a track have the word of its best ones. An annotated copy reads the video again.
"""

from array import array
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from huelex._typing import StrPath
from huelex.color import Box, Frame
from huelex.datasets import CORNERS, Sighting, VideoBoxes, box_files
from huelex.io import (
    VIDEO_SUFFIXES,
    Cell,
    Format,
    Records,
    atomic_output,
    check_outputs,
    errors_naming,
    format_for,
    read_video,
    standard_output,
    suffix_of,
)
from huelex.jobs._linking import LINK_THRESHOLD
from huelex.jobs._options import DEFAULTS, RunOptions
from huelex.jobs._rendering import render
from huelex.jobs._sinks import RGBArray, picture_sink
from huelex.jobs._sources import Feed, Source, as_source, files_of
from huelex.jobs._track_colors import TrackColors, frames_with_boxes
from huelex.naming import Lexicon, Light

_COLUMNS = ("file", "frame", "time", "id", "label", *CORNERS, "term", "confidence")


class BoxColor(NamedTuple):
    """One box in one frame, with the word for its whole track."""

    frame: int
    time: float
    id: int | str | None
    label: str | None
    box: Box
    term: str | None
    confidence: float


def is_video(path: StrPath) -> bool:
    """Tell whether what the user named is one source of several frames."""
    source = as_source(path)
    if not isinstance(file := source.location, str):
        return True
    if Path(file).is_dir():
        return False
    if suffix_of(file) in VIDEO_SUFFIXES:
        return True
    with read_video(file) as clip:
        return not clip.still


def describe_video(
    video: StrPath,
    boxes: StrPath,
    lexicon: Lexicon,
    *,
    terms: Sequence[str] | None = None,
    light: Light | None = None,
    first_frame: int | None = None,
    track: bool = True,
    threads: int | None = None,
) -> Generator[BoxColor, None, None]:
    """Yield a row for each box that a detector or tracker found in `video`, in order of frame.

    Boxes with the same id have the same term: the vote of their frames, in which large and clear
    views count most. So the first row comes when the video has been read.

    Parameters
    ----------
    boxes : path
        MOT text, a table, JSON Lines, COCO results, or YOLO's folder of predictions.
    terms : names, optional
        Choose among only these.
    light : Light, optional
        A known light, which is undone first.
    first_frame : int, optional
        The number that `boxes` gives the first frame. By default it is 1 in MOT text and YOLO's
        folder, and 0 elsewhere.
    track : bool
        Whether the boxes of a file without ids are linked into tracks. Such a box has its track's
        term, unless it is clear about another.

    Returns
    -------
    generator of BoxColor(frame, time, id, label, box, term, confidence)
        `frame` counts from 0, and `time` is in seconds. A box outside the picture has no term.

    Raises
    ------
    ValueError
        If `boxes` cannot be read. Also, after the rows of its good frames, if the video is damaged
        or ends before the boxes do.
    """
    lexicon = lexicon if terms is None else lexicon.keep(*terms)
    source, options = as_source(video), RunOptions(threads=threads)
    with _described(source, Path(boxes), lexicon, light, first_frame, track, options) as result:
        for frame, found in result.by_frame():
            for s in found:
                box = s.x0, s.y0, s.x1, s.y1
                yield BoxColor(frame, result.times[frame], s.id, s.label, box, *result.colors[s])


def write_video_descriptions(
    video: StrPath,
    boxes: StrPath,
    lexicon: Lexicon,
    output: StrPath | None = None,
    *,
    annotated: StrPath | None = None,
    terms: Sequence[str] | None = None,
    light: Light | None = None,
    first_frame: int | None = None,
    track: bool = True,
    format: Format | None = None,
    options: RunOptions = DEFAULTS,
) -> None:
    """Write the rows of `describe_video` to a .csv or .jsonl file, or to standard output.

    `annotated`, or an `output` that is named as a video, gets the frames with their boxes.
    """
    lexicon = lexicon if terms is None else lexicon.keep(*terms)
    if annotated is None and output is not None and suffix_of(output) in VIDEO_SUFFIXES:
        annotated, output = output, None
    source, records = as_source(video), Records(_COLUMNS, format_for(output, format))
    if annotated is not None:
        if picture_sink(annotated).path is None and output is None:
            raise ValueError("only one output can go to standard output: give -o FILE")
        if not isinstance(source.location, str):
            raise ValueError(f"--video reads the video twice, and {source.name} is not a file")
    inputs = [*files_of([source]), *box_files(Path(boxes)), *options.inputs]
    check_outputs([output, None if str(annotated) == "-" else annotated], inputs, options.overwrite)

    with _described(source, Path(boxes), lexicon, light, first_frame, track, options) as result:
        with ExitStack() as stack:
            if output is None:
                out = stack.enter_context(standard_output())
            else:
                temporary = stack.enter_context(atomic_output(output, options.overwrite))
                stack.enter_context(errors_naming(output))
                out = stack.enter_context(temporary.open("wb"))
            out.write(records.header.encode())
            for frame, found in result.by_frame():
                start = source.name, frame, round(result.times[frame], 6)
                lines = [records.line((*start, *_cells(s, result.colors))) for s in found]
                out.write("".join(lines).encode())
        if annotated is not None:
            _annotate(video, annotated, result, lexicon, options)


@dataclass
class _Result:
    """The words of a video's tracks, and the times of the frames that could be read."""

    boxes: VideoBoxes
    colors: TrackColors
    shape: tuple[int, int] = (0, 0)
    times: "array[float]" = field(default_factory=lambda: array("d"))

    def by_frame(self) -> Iterator[tuple[int, list[Sighting]]]:
        for frame, found in self.boxes.by_frame(*self.shape[::-1]):
            if frame >= len(self.times):
                return
            yield frame, found


@contextmanager
def _described(
    source: Source,
    path: Path,
    lexicon: Lexicon,
    light: Light | None,
    first_frame: int | None,
    track: bool,
    options: RunOptions,
) -> Iterator[_Result]:
    """Read the video. What cuts it short is raised after the block has used the good frames."""
    failure = None
    with VideoBoxes(path, source.name, first_frame) as boxes:
        colors = TrackColors(lexicon, boxes.tracks, options.threads, light, not boxes.has_ids)
        result = _Result(boxes, colors)
        with Feed(source, options, "inline") as feed:
            try:
                for frame, found in frames_with_boxes(
                    feed, boxes, LINK_THRESHOLD if track else None
                ):
                    if not result.times:
                        result.shape = frame.shape
                    result.colors.add(frame, found)
                    result.times.append(frame.time or 0.0)
            except (ValueError, OSError) as error:
                if not result.times:
                    raise
                failure = error
        yield result
    if failure is not None:
        raise failure


def _cells(s: Sighting, colors: TrackColors) -> list[Cell]:
    term, confidence = colors[s]
    corners = [round(v, 4) if v % 1 else int(v) for v in (s.x0, s.y0, s.x1, s.y1)]
    return [s.id, s.label, *corners, term, round(confidence, 4)]


def _annotate(
    video: StrPath, output: StrPath, result: _Result, lexicon: Lexicon, options: RunOptions
) -> None:
    from huelex.drawing import draw_detections
    from huelex.recognition.detection import Detections

    def each_frame() -> Iterator[list[Sighting]]:
        done = 0
        for frame, found in result.by_frame():
            yield from ([] for _ in range(done, frame))
            yield found
            done = frame + 1

    def draw(frame: Frame, found: list[Sighting]) -> RGBArray:
        boxes = np.array([(s.x0, s.y0, s.x1, s.y1) for s in found], float).round().astype(np.int64)
        labels = [f"{s.label or ''} {'' if s.id is None else f'#{s.id}'}" for s in found]
        shown = Detections(boxes, labels=labels, colors=[result.colors[s][0] for s in found])
        return draw_detections(frame, shown, lexicon, threads=options.threads)

    frames = each_frame()
    render(video, lambda _: next(frames, []), draw, output, False, [], options)
