"""Finding the objects in a picture, video or camera, for people to look at or programs to read."""

import json
from itertools import count

from huelex._typing import StrPath
from huelex.color import Frame
from huelex.drawing import draw_detections
from huelex.io import suffix_of
from huelex.jobs._options import DEFAULTS, RunOptions
from huelex.jobs._rendering import render
from huelex.jobs._report import Report
from huelex.jobs._sinks import RGBArray, text_sink
from huelex.recognition.detection import Detections, Tracker

_LINE_SUFFIXES = (".jsonl", ".ndjson")


def json_lines(found: Detections, frame: int, time: float) -> str:
    """A line of JSON for each object."""
    return "".join(
        json.dumps(
            {
                "frame": frame,
                "time": round(time, 6),
                "id": item.id,
                "box": [round(corner, 1) for corner in item.box.tolist()],
                "class": item.label,
                "score": round(item.score, 3),
                "color": item.color,
                "state": item.state,
            }
        )
        + "\n"
        for item in found
    )


def detect_media(
    source: StrPath,
    tracker: Tracker,
    output: StrPath | None = None,
    *,
    lines: StrPath | None = None,
    show: bool = False,
    options: RunOptions = DEFAULTS,
) -> Report:
    """Find the objects in a picture, a video or "camera:N", as `huelex detect` does.

    Parameters
    ----------
    output : path, optional
        An annotated picture or video. A .jsonl file takes the lines instead.
    lines : path, optional
        A file for JSON Lines, or "-" for standard output, where they also go if there is no
        other output.
    """
    targets = [] if lines is None else [None if str(lines) == "-" else lines]
    if output is not None and suffix_of(output) in _LINE_SUFFIXES:
        targets.append(output)
        output = None
    if output is None and not show and not targets:
        targets.append(None)
    numbers, lexicon = count(), tracker.detector.lexicon if tracker.detector else "photo"

    def analyse(frame: Frame) -> tuple[int, Detections]:
        return next(numbers), tracker.update(frame, threads=options.threads)

    def as_text(frame: Frame, result: tuple[int, Detections]) -> str:
        return json_lines(result[1], result[0], frame.time or 0.0)

    def draw(frame: Frame, result: tuple[int, Detections]) -> RGBArray:
        return draw_detections(frame, result[1], lexicon, threads=options.threads)

    sinks = [text_sink(target, as_text) for target in targets]
    return render(source, analyse, draw, output, show, sinks, options)
