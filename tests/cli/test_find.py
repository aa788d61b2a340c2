"""`huelex find`."""

import csv
import io
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import huelex
from huelex.jobs import _find
from huelex.media import find_objects
from huelex.recognition.detection import Detector, Tracker
from tests.cli import matches
from tests.cli.commands import fails, huelex_command, succeeds
from tests.cli.matches import ROWS


@pytest.fixture(scope="module")
def footage(tmp_path_factory):
    folder = tmp_path_factory.mktemp("footage")
    for name in ("clips", "tracks"):
        (folder / name).mkdir()
    matches.write_match(folder / "clips/a.mp4", hidden=(0, 19))
    for name in "abc":
        (folder / f"clips/{name}.mp4").write_bytes((folder / "clips/a.mp4").read_bytes())
        (folder / f"tracks/{name}.txt").write_text(matches.mot())
    return folder


@pytest.fixture(autouse=True)
def _among_the_clips(footage, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(footage, tmp_path / "footage"))


def read(text):
    return list(csv.DictReader(io.StringIO(text)))


def find(*arguments, columns=("file", "id", "class", "term", "start", "end")):
    return [tuple(row[c] for c in columns) for row in read(succeeds("find", *arguments))]


def test_a_row_for_each_match():
    one = "clips/a.mp4", "--boxes", "tracks/a.txt"
    red, blue = ("clips/a.mp4", "7", "0", "red", "0.0", "0.76"), ("clips/a.mp4", "42", "1", "blue")
    assert find(*one, "--color", "RED") == [red]
    assert find(*one, "--class", 1) == [(*blue, "0.2", "0.76")]
    assert len(find(*one, "--color", "red,blue")) == 2
    assert find(*one, "--color", "red", "--class", 1) == find(*one, "--color", "yellow") == []
    assert "are only 0, 1" in huelex_command("find", *one, "--class", "car").stderr


def test_boxes_without_ids_are_linked():
    Path("plain.txt").write_text(matches.mot([(row[0], -1, *row[2:]) for row in ROWS]))
    found = find("clips/a.mp4", "--boxes", "plain.txt", columns=("class", "term", "end"))
    assert found == [("0", "red", "0.76"), ("1", "blue", "0.76")]


def test_a_bad_file_gets_a_row():
    Path("clips/b.mp4").write_bytes(b"not a video")
    Path("tracks/c.txt").unlink()
    assert "2 of 3 files" in fails("find", "clips", "--boxes", "tracks", "-o", "out.csv")
    *good, broken, unboxed = read(Path("out.csv").read_text())
    assert [row["term"] for row in good] == ["red", "blue"]
    assert (broken["file"], bool(broken["error"])) == ("clips/b.mp4", True)
    assert "no boxes for c" in unboxed["error"]


def test_one_box_file_must_tell_videos_apart():
    result = huelex_command("find", "clips", "--boxes", "tracks/a.txt")
    assert all("which video" in row["error"] for row in read(result.stdout))
    head, *lines = matches.table().splitlines()
    Path("all.csv").write_text("\n".join([f"video,{head}", *(f"b.mp4,{line}" for line in lines)]))
    assert find("clips", "--boxes", "all.csv", columns=["file"]) == [("clips/b.mp4",)] * 2


def test_thumbnails_and_sheet():
    search = "clips", "--boxes", "tracks", "--color", "blue", "--thumbnails", "clips/hits"
    files = [file for (file,) in find(*search, "--sheet", "all.png", columns=["thumbnail"])]
    assert sorted(map(str, Path("clips/hits").iterdir())) == files
    assert len(files) == 3
    lexicon = huelex.load()
    assert all(lexicon.mask(file, "blue").mean() > 0.5 for file in files)
    with Image.open("all.png") as sheet:
        assert lexicon.mask(np.asarray(sheet), "blue").sum() > 3 * 100 * 100
    assert "--overwrite" in fails("find", *search)
    assert len(find(*search, "--overwrite")) == 3


def test_an_id_cannot_lead_out_of_the_folder():
    Path("b.csv").write_text("frame,id,x0,y0,x1,y1\n5,../../x,110,56,142,88\n")
    [(file,)] = find("clips/a.mp4", "--boxes", "b.csv", "--thumbnails", "t", columns=["thumbnail"])
    assert list(Path("t").iterdir()) == [Path(file)]


def test_resume(monkeypatch):
    search = "find", "clips", "--boxes", "tracks", "--thumbnails", "t", "--sheet"
    succeeds(*search, "whole.png", "-o", "whole.csv")
    shutil.rmtree("t")
    searched, results = [], _find._FindJob.results

    def interrupted_once(job, feed):
        searched.append(Path(feed.source.name).stem)
        if searched == list("abc"):
            raise KeyboardInterrupt
        return results(job, feed)

    monkeypatch.setattr(_find._FindJob, "results", interrupted_once)
    search = *search, "out.png", "-o", "out.csv"
    assert huelex_command(*search).exit_code == 130
    assert "other options" in fails(*search, "--resume", "--color", "red")
    succeeds(*search, "--resume")
    assert searched == list("abcbc")
    assert Path("out.csv").read_text() == Path("whole.csv").read_text()
    assert Path("out.png").read_bytes() == Path("whole.png").read_bytes()


def test_dask_gives_the_same_hits():
    distributed = pytest.importorskip("distributed")
    settings = {"colors": "red", "boxes": "tracks", "thumbnails": True}
    expected = list(find_objects("clips", huelex.load(), **settings))
    assert [(hit.id, hit.jpeg[:2]) for hit in expected] == [(7, b"\xff\xd8")] * 3
    with distributed.Client(processes=False, n_workers=1, dashboard_address=None) as client:
        hits = find_objects("clips", huelex.load(), executor=client.get_executor(), **settings)
        assert list(hits) == expected


def test_the_detector_finds_what_it_does_in_a_picture():
    Image.fromarray(matches.pitch(9)).save("p.png")
    found = Detector.load("road").detect("p.png", threshold=0, candidates=64)
    with ThreadPoolExecutor(1) as pool:
        hits = list(find_objects("p.png", huelex.load(), threshold=0, executor=pool))
    assert len(found)
    assert [(h.label, h.term) for h in hits] == list(zip(found.labels, found.colors, strict=True))


def test_a_new_object_is_looked_at_sooner(monkeypatch):
    times = []

    def from_frame_ten(detector, pixels, options, threads):
        count = int(times[-1] >= 10)
        box = (
            np.float32([[0, 0, 40, 40]] * count).reshape(-1, 4)
            + np.float32([8, 0, 8, 0]) * times[-1]
        )
        ones = np.ones(count, np.float32)
        return (
            box - np.float32([80, 0, 80, 0]),
            ones,
            np.zeros(count, "u4"),
            np.zeros(count, "u1"),
            ones,
        )

    def noted(tracker, frame, update=Tracker.update, **options):
        times.append(round(frame.time * 25))
        return update(tracker, frame, **options)

    monkeypatch.setattr(Detector, "_find", from_frame_ten)
    monkeypatch.setattr(Tracker, "update", noted)
    # In five frames it moves by its own width, and could not be followed at that rate alone.
    assert find("clips/a.mp4", columns=("start", "end")) == [("0.56", "0.76")]
    assert times == [0, 5, 10, 12, 14, 19]


def test_cars_on_a_motorway(data_dir):
    hits = list(
        find_objects(data_dir / "traffic/solidWhiteRight.mp4", huelex.load(), classes="Car")
    )
    assert {hit.label for hit in hits} == {"car"}
    assert max(hit.end - hit.start for hit in hits) > 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--color crimsonish", "red"),
        ("--class zebra", "no class zebra, only car"),
        ("--boxes nowhere", "nowhere"),
        ("--boxes tracks --rate 5", "--rate does not go with --boxes"),
        ("--sheet s.txt", "must end in"),
        ("--sheet s.png -o o.csv --resume", "--thumbnails"),
    ],
)
def test_a_wrong_query_is_refused_before_the_work(options, cause):
    assert cause in fails("find", "clips", *options.split())
