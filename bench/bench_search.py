"""Another detector's boxes on a video, and searching a video."""

import csv

import av
import pytest

import huelex
from bench.bench_media import decoded
from huelex.jobs import Query, RunOptions, write_hits, write_video_descriptions

LEXICON = huelex.load()
PEER = "PyAV, only decoding"
TRACKS = 8


@pytest.fixture(scope="module")
def clip(data_dir, tmp_path_factory):
    """The dash-cam clip at 720p, three times over, and its number of frames."""
    path, count = tmp_path_factory.mktemp("search") / "720p.mp4", 0
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", 25, {"preset": "superfast"})
        context = stream.codec_context
        context.width, context.height, context.bit_rate = 1280, 720, 5_000_000
        for _ in range(3):
            for frame in decoded(data_dir / "traffic/solidWhiteRight.mp4", 1):
                frame.pict_type, frame.pts = 0, None
                container.mux(stream.encode(frame))
                count += 1
        container.mux(stream.encode(None))
    return path, count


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
    options = RunOptions(overwrite=True, threads=threads)
    race(
        f"huelex describe, 720p clip with {TRACKS} tracked boxes a frame",
        lambda: write_video_descriptions(path, boxes, LEXICON, output, options=options),
        {PEER: lambda: sum(1 for _ in decoded(path, threads))},
        {PEER: 0.8},
        rounds=3,
    )
    with output.open() as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == count * TRACKS
    assert {row["term"] for row in rows[::TRACKS]} == {"blue"}


def test_find(race, clip, tmp_path, threads):
    (path, count), output = clip, tmp_path / "hits.csv"
    options = RunOptions(overwrite=True, threads=threads)
    race(
        "huelex find, 720p clip",
        lambda: write_hits(path, LEXICON, Query(classes=["car"]), output, options=options),
        {"Real time": count / 25},
        {"Real time": 10} if threads == 2 else {},
        context={PEER: lambda: sum(1 for _ in decoded(path, threads))},
        rounds=3,
    )
    with output.open() as file:
        assert {row["class"] for row in csv.DictReader(file)} == {"car"}
