"""`huelex describe` with a video and another detector's boxes."""

import csv
import io
import json
import tracemalloc
from pathlib import Path

import pytest

import huelex
from huelex.datasets import DatasetWarning, VideoBoxes
from huelex.media import describe_video
from tests.cli import matches
from tests.cli.commands import fails, succeeds
from tests.cli.matches import ROWS, TERMS
from tests.io.servers import http_server


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    path = tmp_path_factory.mktemp("match") / "clip.mp4"
    matches.write_match(path, hidden=(0, 1, 9, 14, 19))
    return path


@pytest.fixture(autouse=True)
def _beside_the_clip(clip, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("clip.mp4").symlink_to(clip)


def describe(text, *options):
    if text is not None:
        Path("boxes").write_text(text)
    printed = succeeds("describe", "clip.mp4", "--boxes", "boxes", *options)
    return list(csv.DictReader(io.StringIO(printed)))


def check(rows):
    """The red player keeps that word even in the frames where something yellow is in the way."""
    columns = ("frame", "id", "label", "x0", "y0", "x1", "y1")
    assert sorted(tuple(float(row[c]) for c in columns) for row in rows) == ROWS
    assert [row["term"] for row in rows] == [TERMS[int(row["id"])] for row in rows]
    assert [float(row["time"]) for row in rows] == [frame / 25 for frame, *_ in ROWS]


@pytest.mark.parametrize(
    "text",
    [
        matches.mot(),
        matches.mot(sorted(ROWS, key=lambda row: -row[1])),
        "\ufeff" + matches.mot().replace(",", " ").replace("\n", "\r\n"),
        "frame,id,bb_left,bb_top,bb_width,bb_height,conf,class,z\n" + matches.mot(),
        matches.table(),
        "Tracks\n\n" + matches.table().replace(",", ";").replace(";7;", ";7,0;"),
        matches.json_lines(),
        matches.coco(),
    ],
    ids=["MOT", "by id", "spaces", "MOT header", "CSV", "spreadsheet", "JSON Lines", "COCO"],
)
def test_each_format(text, monkeypatch):
    monkeypatch.setattr("huelex.datasets._json_records._CHUNK", 50)
    check(describe(text))


@pytest.mark.parametrize("ending", ["0.9 {}", "{}"])
def test_yolo_folder(ending):
    matches.write_yolo("boxes/labels", ending=ending)
    matches.write_yolo("boxes/labels", "another")
    check(describe(None))
    Path("boxes/classes.txt").write_text("home\naway\n")
    assert {(row["id"], row["label"]) for row in describe(None)} == {("7", "home"), ("42", "away")}


@pytest.mark.parametrize(("option", "ids"), [("--track", ["1", "2"]), ("--no-track", ["", ""])])
def test_boxes_without_ids_keep_a_clear_colour_of_their_own(option, ids):
    matches.write_yolo("boxes", ending="0.9")
    rows = describe(None, option)
    assert sorted({(row["label"], row["id"]) for row in rows}) == [("0", ids[0]), ("1", ids[1])]
    assert [row["term"] for row in rows[:3]] == ["yellow", "yellow", "red"]


def test_a_linked_box_that_is_not_clear_has_the_word_of_its_track(monkeypatch):
    monkeypatch.setattr("huelex.jobs._track_colors._CLEAR", 2)
    rows = describe(matches.table([(row[0], -1, *row[2:]) for row in ROWS]))
    assert {(row["id"], row["term"]) for row in rows} == {("1", "red"), ("2", "blue")}


def test_a_long_track_is_sampled_out_of_step_with_what_repeats(monkeypatch):
    monkeypatch.setattr("huelex.jobs._track_colors._LOOKS", 8)
    matches.write_match("flashing.mp4", hidden=range(0, 20, 4))
    Path("boxes").write_text(matches.mot())
    rows = describe_video("flashing.mp4", "boxes", huelex.load())
    assert {(row.id, row.term) for row in rows} == set(TERMS.items())


def test_text_ids_terms_and_boxes_outside():
    text = "frame,id,x0,y0,x1,y1\n5,=a,110,56,142,88\n5,007,28,8,60,40\n6,b,500,0,600,50\n"
    rows = describe(text, "--terms", "orange,blue")
    assert [(r["id"], r["term"]) for r in rows] == [("'=a", "blue"), ("007", "orange"), ("b", "")]


def test_a_table_of_several_videos():
    head, *lines = matches.table().splitlines()
    others = [f"{name},0,1,0,0,0,9,9" for name in ("other.mp4", "elsewhere/clip.mp4")]
    own = [f"{Path.cwd().name}/clip.mp4,{line}" for line in lines]
    check(describe("\n".join([f"file,{head}", *others, *own])))


def test_a_video_over_http():
    Path("boxes").write_text(matches.mot())
    data = Path("clip.mp4").read_bytes()
    with http_server(lambda handler: handler.send_file(data)) as server:
        address = server.url.replace("://", "://ann:secret@")
        printed = succeeds("describe", address, "--boxes", "boxes")
        assert "twice" in fails("describe", address, "--boxes", "boxes", "--video", "out.mp4")
        found = succeeds("find", address, "--boxes", "boxes", "--thumbnails", "hits")
    check(list(csv.DictReader(io.StringIO(printed))))
    assert len(found.splitlines()) == 3
    assert "secret" not in printed + found


def test_annotated_video():
    check(describe(matches.mot(), "--video", "out.mp4"))
    frames = [frame.rgb() for frame in huelex.read_video("out.mp4")]
    assert len(frames) == matches.FRAMES
    # The caption above the blue player comes on with the box.
    blue = [huelex.load().mask(frame[42:54], "blue").sum() for frame in frames]
    assert max(blue[:5]) < 20 < 100 < min(blue[5:])


def test_boxes_past_the_end_keep_the_good_rows():
    Path("boxes").write_text(matches.table([(row[0] + 1, *row[1:]) for row in ROWS]))
    assert "--first-frame 1" in fails("describe", "clip.mp4", "--boxes", "boxes", "-o", "o.jsonl")
    assert json.loads(Path("o.jsonl").read_text().splitlines()[-1])["frame"] == 19
    check(describe(None, "--first-frame", 1))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0,1,8,8,32,32\n", "line 1: the frame is 0, but frames count from 1"),
        ("1,1,8,8,32,32\n2,1,8,8\n", "line 2"),
        ("1,1,8,8,-3,32\n", "ends before it starts"),
        ("1,1,8,8,nan,32\n", "not finite"),
        ("1,1,0.1,0.1,0.3,0.3\n", "fractions"),
        ("x0,y0,x1,y1\n1,2,30,40\n", "no column `frame`"),
        ("frame,x0,y0,x1,y1\n0.5,1,2,30,40\n", "not a whole number"),
        ("video,frame,x0,y0,x1,y1\nb.mp4,0,1,2,30,40\n", "no box for clip.mp4"),
        ('{"frame": 0, "bbox": [1, 2, 30, 40]}', "two corners or a corner and a size"),
        ('{"box": [1, 2, 30, 40]}', "record 1: it has no `frame`"),
        (matches.coco()[:-2], "cut short"),
        (matches.json_lines()[:-9], "record 35 is not valid JSON"),
    ],
    ids=range(12),
)
def test_bad_boxes(text, cause):
    Path("boxes").write_text(text)
    assert cause in fails("describe", "clip.mp4", "--boxes", "boxes", "-o", "out.csv")
    assert not Path("out.csv").exists()


def test_a_class_number_with_a_point():
    [row] = describe('[{"image_id": 3.0, "category_id": 2.0, "bbox": [20, 8, 32, 32]}]')
    assert (row["frame"], row["label"], row["term"]) == ("3", "2", "red")


def test_an_empty_file_is_remarked_on():
    Path("boxes").touch()
    with pytest.warns(DatasetWarning, match="no box"):
        assert not list(describe_video("clip.mp4", "boxes", huelex.load()))


def test_the_boxes_are_never_overwritten():
    Path("b.csv").write_text(matches.table())
    assert "input" in fails(
        "describe", "clip.mp4", "--boxes", "b.csv", "-o", "b.csv", "--overwrite"
    )


@pytest.mark.parametrize("write", [matches.mot, matches.table])
def test_memory_does_not_grow_with_the_boxes(write):
    def peak(count):
        Path("boxes").write_text(write([(n // 9, n, 0, 1, 2, 30, 40) for n in range(count)]))
        tracemalloc.start()
        try:
            with VideoBoxes(Path("boxes"), "clip.mp4") as boxes:
                assert sum(len(found) for _, found in boxes.by_frame(160, 96)) == count
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(5000) < peak(2500) + 40_000
