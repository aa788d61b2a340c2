"""MOTChallenge text (Milan et al., 2016): a line for each box in each frame of a sequence.

    frame, id, left, top, width, height, flag or score, class, visibility

Frames count from 1. A line may end early, and one of ten numbers has a position in the world in
place of the last two, as in MOT15 and in trackers' results.
"""

import configparser
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from huelex.color import Box
from huelex.datasets._annotations import Annotation, AnnotationSet
from huelex.datasets._layout import in_split, numbered_lines, parent_of, split_numbers
from huelex.io import find_pictures, read_text

_CLASSES = (
    "pedestrian",
    "person on vehicle",
    "car",
    "bicycle",
    "motorbike",
    "non-motorized vehicle",
    "static person",
    "distractor",
    "occluder",
    "occluder on the ground",
    "occluder full",
    "reflection",
    "crowd",
)


class MotRow(NamedTuple):
    """One line. `frame` counts from 1; `id` and `category` are -1 where there is none."""

    frame: int
    id: int
    box: Box
    score: float
    category: int
    visibility: float


def parse_mot_line(line: str) -> MotRow:
    """Raises ValueError, with the cause, for a line of another form."""
    try:
        frame, track, x, y, width, height, *rest = split_numbers(line)
    except ValueError:
        raise ValueError(f"{line[:60]!r} is not frame, id, left, top, width, height") from None
    known = rest[:1] if len(rest) > 3 else rest
    score, category, visibility = *known, *(1.0, -1.0, 1.0)[len(known) :]
    if not (frame.is_integer() and track.is_integer() and category.is_integer()):
        raise ValueError("the frame, the id and the class must be whole numbers")
    box = x, y, x + width, y + height
    return MotRow(int(frame), int(track), box, score, int(category), visibility)


def read_mot_folder(
    folder: Path, files: Sequence[Path], split: str | None, out: AnnotationSet
) -> bool:
    """Read each sequence whose gt.txt is among `files`, and tell whether there were any."""
    truths = [file for file in files if file.name.lower() == "gt.txt"]
    for path in in_split(truths, folder, split):
        read_mot(path, out)
    return bool(truths)


def read_mot(path: Path, out: AnnotationSet) -> None:
    """Read one sequence, whose pictures are in img1/ or in the folder that seqinfo.ini names."""
    pictures = _pictures(path)
    names = out.list_classes(mot_class_names(path))
    for picture in pictures.values():
        out.add_frame(picture)
    if not (text := read_text(path)).strip():
        raise ValueError(f"{path} is empty")
    for number, line in numbered_lines(text):
        where = f"{path}, line {number}"
        try:
            row = parse_mot_line(line)
        except ValueError as error:
            out.skip("boxes", f"{where}: {error}")
            continue
        if row.frame == 0:  # Every box would be on the wrong picture.
            raise ValueError(f"{where}: the frame is 0, but MOT counts frames from 1")
        label = names.get(max(row.category, 1)) or str(row.category)
        if row.frame not in pictures:
            out.skip("boxes", f"{where}: there is no picture of frame {row.frame}")
        elif row.score != 0:
            occluded = 1 - row.visibility if 0 <= row.visibility <= 1 else 0
            out.add_frame(pictures[row.frame]).append(
                Annotation(row.box, label, where, 0, occluded)
            )
        elif not label.startswith("occluder"):  # The flag 0 marks what is not to be scored.
            out.add_frame(pictures[row.frame]).append(Annotation(row.box, "DontCare", where))


def _pictures(path: Path) -> dict[int, Path]:
    stated = []
    for sequence in (path.parent, parent_of(path.parent)):
        stated += _stated_folder(sequence / "seqinfo.ini")
        for name in (*stated, "img1", "img", "images"):
            if (sequence / name).is_dir() and (found := find_pictures(sequence / name)):
                # Files named by their frame may be only some of the frames.
                numbered = {int(p.stem): p for p in found if p.stem.isdecimal()}
                if len(numbered) == len(found) and 0 not in numbered:
                    return numbered
                return dict(enumerate(sorted(found, key=_natural_order), 1))
    wanted = f"{stated[0]}, which seqinfo.ini names," if stated else "img1"
    raise ValueError(f"{path} is MOT text, but its sequence has no folder {wanted} with the frames")


def _stated_folder(path: Path) -> list[str]:
    if not path.is_file():
        return []
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read_string(read_text(path), str(path))
    except configparser.Error as error:
        raise ValueError(f"{path} is not an INI file: {error}") from None
    return [section["imdir"].strip("\"'") for section in parser.values() if section.get("imdir")]


def _natural_order(path: Path) -> list[tuple[int, str]]:
    """frame9 comes before frame10."""
    return [(len(p) * p.isdecimal(), p) for p in re.split(r"0*(\d+)", path.as_posix())]


def mot_class_names(path: Path) -> dict[int, str]:
    """Those that CVAT lists in labels.txt, or else MOTChallenge's."""
    listing = path.with_name("labels.txt")
    names = read_text(listing).split("\n") if listing.is_file() else _CLASSES
    return dict(enumerate(map(str.strip, names), 1))
