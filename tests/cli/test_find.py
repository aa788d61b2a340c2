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
from huelex import Detections
from huelex.jobs import _find
from huelex.media import find_objects
from huelex.recognition.detection import Detector, Tracker
from tests.cli import matches
from tests.cli.commands import fails, huelex_command, succeeds
from tests.cli.matches import ROWS
from tests.io.videos import write_video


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


def test_weak_and_lone_boxes_make_no_object():
    strays = "".join(f"{frame},-1,60,60,20,20,0.1\n" for frame in range(1, 9)) + "4,-1,0,60,9,9,1\n"
    Path("b.txt").write_text(matches.mot([(row[0], -1, *row[2:]) for row in ROWS]) + strays)
    search = "clips/a.mp4", "--boxes", "b.txt"
    assert (len(find(*search)), len(find(*search, "--threshold", 0.05))) == (2, 3)
    assert "make no track" in huelex_command("find", *search, "--threshold", 0.95).stderr
    Path("b.txt").write_text("1,-1,8,8,32,32,-1\n16,-1,96,62,12,12,-1\n")  # Too far apart to tell.
    assert len(find(*search)) == 2
    result = huelex_command("find", "clips/a.mp4", "--boxes", "tracks/a.txt", "--threshold", 0.5)
    assert "have ids" in result.stdout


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
    found = Tracker(Detector.load("road"), threshold=0.01).update("p.png")
    with ThreadPoolExecutor(1) as pool:
        hits = list(find_objects("p.png", huelex.load(), threshold=0.01, executor=pool))
    assert len(found)
    assert [(h.id, h.label, h.state) for h in hits] == [(d.id, d.label, d.state) for d in found]


@pytest.fixture
def script(monkeypatch):
    """Replaces the detector by a function from a frame's number to its `Detections`.

    Returns the numbers of the frames that are searched.
    """

    def play(found_in):
        searched = []

        def scripted(tracker, frame, update=Tracker.update, **options):
            searched.append(round(frame.time * 25))
            return update(tracker, found_in(searched[-1]), frame.time)

        monkeypatch.setattr(Tracker, "update", scripted)
        return searched

    return play


def test_a_new_object_is_looked_at_sooner_and_dated_from_its_first_frame(script):
    searched = script(lambda n: Detections([(8 * n, 0, 8 * n + 40, 40)] * (10 <= n < 18)))
    assert find("clips/a.mp4", columns=("start", "end")) == [("0.4", "0.56")]
    assert searched[2:] == [10, 12, 14, 19]


def test_one_false_alarm_in_the_first_frame_is_no_object(script):
    script(lambda n: Detections([(0, 0, 20, 20), (90, 50, 120, 80)][: 1 if n else 2]))
    assert find("clips/a.mp4", columns=("id", "start", "end")) == [("1", "0.0", "0.76")]


def test_the_rate_is_kept_and_the_last_frame_searched(script):
    write_video("long.mp4", 103)
    searched = script(lambda _: Detections([(0, 0, 20, 20)]))
    assert find("long.mp4", columns=("start", "end")) == [("0.0", "4.08")]
    assert len(searched) in (21, 22)
    assert max(np.diff(searched)) <= 6


def test_a_light_has_a_row_for_each_state_and_a_sign_has_one(script):
    def junction(n):
        states = ["green" if n < 8 else None if n < 10 else "red", "yield" if n < 3 else "stop"]
        boxes = [(0, 0, 9, 20), (50, 0, 80, 30)]
        return Detections(boxes, None, ["light", "sign"], ["black", "white"], states=states)

    script(junction)
    columns = "id", "term", "state", "start", "end"
    green, red, sign = find("clips/a.mp4", "--rate", 25, columns=columns)
    assert green == ("1", "green", "green", "0.0", "0.4")
    assert red == ("1", "red", "red", "0.44", "0.76")
    assert sign == ("2", "white", "stop", "0.0", "0.76")
    assert find("clips/a.mp4", "--rate", 25, "--color", "red", columns=columns) == [red]
    assert find("clips/a.mp4", "--rate", 25, "--state", "Red,stop", columns=columns) == [red, sign]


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
        ("--class car --state red", "no car has the state red"),
        ("--state mauve", "no state mauve"),
        ("--boxes tracks --state red", "read by a detector"),
        ("--boxes nowhere", "nowhere"),
        ("--boxes tracks --rate 5", "--rate does not go with --boxes"),
        ("--sheet s.txt", "must end in"),
        ("--sheet s.png -o o.csv --resume", "--thumbnails"),
    ],
)
def test_a_wrong_query_is_refused_before_the_work(options, cause):
    assert cause in fails("find", "clips", *options.split())
