"""A clip of two players who cross a pitch, and their boxes as trackers write them."""

import json
from pathlib import Path

import numpy as np

from tests.io.videos import write_video

FRAMES, WIDTH, HEIGHT = 20, 160, 96
SHIRTS = {7: (200, 25, 30), 42: (25, 50, 200)}
TERMS = {7: "red", 42: "blue"}
# Frame, id, class, x0, y0, x1, y1. The blue one comes on at frame 5.
ROWS = [
    (frame, track, int(track == 42), x, y, x + 32, y + 32)
    for frame in range(FRAMES)
    for track, x, y in ((7, 8 + 4 * frame, 8), (42, 120 - 2 * frame, 56))
    if track == 7 or frame >= 5
]


def pitch(index, hidden=()):
    """In the frames `hidden`, something yellow covers the red player."""
    picture = np.full((HEIGHT, WIDTH, 3), 128, np.uint8)
    for frame, track, _, x0, y0, x1, y1 in ROWS:
        if frame == index:
            picture[y0:y1, x0:x1] = (
                (240, 220, 20) if track == 7 and index in hidden else SHIRTS[track]
            )
    return picture


def write_match(path, hidden=()):
    write_video(path, FRAMES, draw=lambda index: pitch(index, hidden))


def mot(rows=ROWS):
    return "".join(
        f"{f + 1},{i},{x0},{y0},{x1 - x0},{y1 - y0},0.9,{c},-1\n"
        for f, i, c, x0, y0, x1, y1 in rows
    )


def table(rows=ROWS):
    lines = ["frame,track_id,class,x0,y0,x1,y1", *(",".join(map(str, row)) for row in rows)]
    return "\n".join(lines) + "\n"


def json_lines():
    records = ({"frame": f, "id": i, "class": c, "box": box} for f, i, c, *box in ROWS)
    return "".join(json.dumps(record) + "\n" for record in records)


def coco():
    return json.dumps(
        [
            {"id": n, "image_id": f, "track_id": i, "category_id": c, "bbox": [x0, y0, 32, 32]}
            for n, (f, i, c, x0, y0, _, _) in enumerate(ROWS)
        ],
        indent=1,
    )


def write_yolo(folder, stem="clip", ending="0.9 {}"):
    Path(folder).mkdir(parents=True, exist_ok=True)
    for f, i, c, x0, y0, _, _ in ROWS:
        box = f"{(x0 + 16) / WIDTH} {(y0 + 16) / HEIGHT} {32 / WIDTH} {32 / HEIGHT}"
        with Path(folder, f"{stem}_{f + 1}.txt").open("a") as file:
            file.write(f"{c} {box} {ending.format(i)}\n")
