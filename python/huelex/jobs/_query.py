"""What a search looks for, checked against the lexicon and the detector before any work."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from huelex._typing import StrPath
from huelex.color import Frame
from huelex.datasets import loose
from huelex.naming import Lexicon
from huelex.recognition.classifiers import check_real
from huelex.recognition.detection import CANDIDATES, Detector, Tracker

RATE = 5.0
# A cascade's time falls with the square of its least size, which is this of a frame's shorter side.
_CASCADE_MIN_SIZE = 1 / 30


@dataclass(frozen=True, kw_only=True)
class Query:
    """What to look for, and how. The attributes are the parameters of `find_objects`."""

    colors: Sequence[str] = ()
    classes: Sequence[str] = ()
    states: Sequence[str] = ()
    boxes: StrPath | None = None
    first_frame: int | None = None
    detector: StrPath = "road"
    threshold: float | None = None
    rate: float = RATE
    min_size: float | None = None
    candidates: int = CANDIDATES


def checked(query: Query, lexicon: Lexicon) -> tuple[Query, Detector | None]:
    """The query, with its names spelled as they will be compared, and any detector."""
    check_real("rate", query.rate, 2, 1e6)
    if query.threshold is not None:
        check_real("threshold", query.threshold, 0, 1)
    colors = sorted({lexicon.terms[lexicon.index(color)] for color in query.colors})
    given, query = (
        query,
        replace(query, colors=colors, classes=sorted(set(map(loose, query.classes)))),
    )
    if query.boxes is not None:
        if query.states:
            raise ValueError("states are read by a detector, and not from a file of boxes")
        Path(query.boxes).stat()
        return replace(
            query, boxes=Path(query.boxes).absolute()
        ), None  # A worker may be elsewhere.

    detector = Detector.load(query.detector, lexicon)
    Tracker(detector, min_size=query.min_size, candidates=query.candidates)  # It checks them.
    _spelled(given.classes, detector.labels, f"{query.detector} has no class")
    states = _spelled(query.states, detector.states, f"{query.detector} has no state")
    query = replace(query, states=states)
    if not _sought(query, detector):
        raise ValueError(f"no {given.classes[0]} has the state {states[0]}")
    return query, detector


def tracker_for(query: Query, detector: Detector, first: Frame) -> Tracker:
    """A tracker for one video, which spends no time on what cannot match."""
    min_size, labels = query.min_size, _sought(query, detector)
    if (settings := detector.settings) is not None:
        # Rivals are followed too, or a truck that looks like a car for a moment would count as one.
        labels = labels.union(
            *(group for group in settings.exclusive if labels.intersection(group))
        )
    elif min_size is None:
        min_size = max(detector.min_size, min(first.shape) * _CASCADE_MIN_SIZE)
    return Tracker(
        detector,
        threshold=query.threshold,
        min_size=min_size,
        candidates=query.candidates,
        labels=sorted(labels),
    )


def _sought(query: Query, detector: Detector) -> set[str]:
    """The labels that can match."""
    labels = {x for x in detector.labels if not query.classes or loose(x) in query.classes}
    if query.states:
        readers = detector.classifiers.items()
        labels &= {x for x, reader in readers if set(reader.states).intersection(query.states)}
    return labels


def _spelled(names: Sequence[str], known: Sequence[str], refusal: str) -> list[str]:
    keys = {loose(name): name for name in known}
    if unknown := [name for name in names if loose(name) not in keys]:
        raise ValueError(f"{refusal} {unknown[0]}" + f", only {', '.join(known)}" * bool(known))
    return sorted({keys[loose(name)] for name in names})
