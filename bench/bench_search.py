"""Another detector's boxes on a video, and searching a video."""

import csv
import functools

import av
import cv2
import numpy as np
import pytest

import huelex
from bench.bench_media import decoded
from bench.name_table import NameTable
from huelex.jobs import Query, RunOptions, find_objects, write_hits, write_video_descriptions

LEXICON = huelex.load()
PEER = "PyAV, only decoding"
TRACKS = 8


def encoded(data_dir, path, options):
    """The dash-cam clip at 720p, three times over, and its number of frames."""
    count = 0
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", 25, {"preset": "superfast", **options})
        context = stream.codec_context
        context.width, context.height, context.bit_rate = 1280, 720, 5_000_000
        for _ in range(3):
            for frame in decoded(data_dir / "traffic/solidWhiteRight.mp4", 1):
                frame.pict_type, frame.pts = 0, None
                container.mux(stream.encode(frame))
                count += 1
        container.mux(stream.encode(None))
    return path, count


@pytest.fixture(scope="module")
def clip(data_dir, tmp_path_factory):
    return encoded(data_dir, tmp_path_factory.mktemp("search") / "720p.mp4", {})


@pytest.fixture(scope="module")
def camera_clip(data_dir, tmp_path_factory):
    """As security cameras write it, with no frame that a search can leave undecoded."""
    return encoded(data_dir, tmp_path_factory.mktemp("search") / "720p.mp4", {"bf": "0"})


def test_describe_boxes(race, clip, tmp_path, threads):
    (path, count), boxes, output = clip, tmp_path / "tracks.txt", tmp_path / "colours.csv"
    # Each track lasts eight seconds. The first of those in view is on the sky.
    boxes.write_text(
        "".join(
            f"{f + 1},{f // 200 * TRACKS + k},{500 + 60 * k + f % 200 / 4:.2f},{20 + 70 * k},"
            "120,90,0.9,-1,-1,-1\n"
            for f in range(count)
            for k in range(TRACKS)
        )
    )
    table = NameTable(LEXICON, threads)
    table.label(np.zeros((2, 2, 3), np.uint8), np.empty((2, 2), np.uint8))

    def script():
        tracks = np.loadtxt(boxes, delimiter=",").astype(int).reshape(count, TRACKS, -1).tolist()
        with (tmp_path / "peer.csv").open("w") as out:
            writer = csv.writer(out)
            for frame, rows in zip(decoded(path, threads), tracks, strict=True):
                rgb = cv2.cvtColor(frame.to_ndarray(), cv2.COLOR_YUV2RGB_I420)
                for number, track, x, y, width, height, *_ in rows:
                    crop = np.ascontiguousarray(rgb[y : y + height, x : x + width])
                    labels = table.label(crop, np.empty(crop.shape[:2], np.uint8))
                    term = LEXICON.terms[np.bincount(labels.ravel()).argmax()]
                    writer.writerow((number, track, term))

    options = RunOptions(overwrite=True, threads=threads)
    race(
        f"huelex describe, 720p clip with {TRACKS} tracked boxes a frame",
        lambda: write_video_descriptions(path, boxes, LEXICON, output, options=options),
        {
            "PyAV, OpenCV, the table and a vote": script,
            PEER: lambda: sum(1 for _ in decoded(path, threads)),
        },
        {PEER: 0.8},
        rounds=3,
    )
    with output.open() as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == count * TRACKS
    assert {row["term"] for row in rows[::TRACKS]} == {"blue"}


@functools.cache
def close_cars(path):
    """Their times, by a search of every frame. Distant cars come and go with their scores."""
    hits = find_objects(path, LEXICON, classes="car", rate=25, min_size=60)
    return [(hit.start, hit.end) for hit in hits if hit.end - hit.start > 2]


@pytest.mark.parametrize("name", ["clip", "camera_clip"])
def test_find(race, name, request, tmp_path, threads):
    (path, count), output = request.getfixturevalue(name), tmp_path / "hits.csv"
    options = RunOptions(overwrite=True, threads=threads)
    race(
        "huelex find, 720p clip" + " without B-frames" * (name == "camera_clip"),
        lambda: write_hits(path, LEXICON, Query(classes=["car"]), output, options=options),
        {"Real time": count / 25},
        {"Real time": 10} if threads == 2 else {},
        context={PEER: lambda: sum(1 for _ in decoded(path, threads))},
        rounds=3,
    )
    with output.open() as file:
        rows = list(csv.DictReader(file))
    assert {row["class"] for row in rows} == {"car"}
    # Each car that passes close has its row, from when it comes until it is far away or gone.
    starts, ends = np.array([(row["start"], row["end"]) for row in rows], float).T
    assert close_cars(path)
    for start, end in close_cars(path):
        assert ((abs(starts - start) < 0.3) & (ends > end - 0.3)).any()
