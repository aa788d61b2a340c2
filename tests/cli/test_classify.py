import csv
import io
import json
from pathlib import Path

import pytest
from PIL import Image

from huelex.recognition import load
from tests.cli.commands import fails, huelex_command, succeeds
from tests.io.videos import write_video
from tests.recognition.road_things import light, sign, street

STATES = ["green", "off", "red", "yellow"]


@pytest.fixture(autouse=True)
def _among_pictures(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(street()[0]).save("street.png")
    for state in STATES:
        Path("crops", state).mkdir(parents=True)
        Image.fromarray(light(state)).save(f"crops/{state}/1.png")


def classify(*arguments):
    return list(csv.DictReader(io.StringIO(succeeds("classify", *arguments))))


def test_a_folder_has_a_row_for_each_picture():
    rows = classify("crops", "-m", "lamps")
    assert list(rows[0])[6:] == ["class", "confidence", "runner_up"]
    assert [(Path(r["file"]).parent.name, r["class"]) for r in rows] == [(s, s) for s in STATES]
    assert rows == classify("crops", "-m", "lamps", "-j", 1)


def test_boxes_get_the_answers_of_the_library():
    picture, boxes = street()
    boxes.append((500, 0, 600, 50))
    typed = [f"--box={','.join(map(str, box))}" for box in boxes]
    succeeds("classify", "street.png", "-m", "lamps", *typed, "--scores", "-o", "o.jsonl")
    rows = [json.loads(line) for line in Path("o.jsonl").read_text().splitlines()]
    assert [rows[i]["class"] for i in (0, 1, 3)] == ["red", "green", None]
    for row, found in zip(rows, load("lamps").classify(picture, boxes), strict=True):
        assert (row["class"], row["runner_up"]) == (found.label, found.runner_up)
        assert row["confidence"] == pytest.approx(found.confidence, abs=1e-4)
        assert row["score_off"] == pytest.approx(found.scores.get("off"), abs=1e-4)


def test_a_table_keeps_its_order_and_its_labels():
    Image.fromarray(sign("Elm St", 60)).save("name.png")
    lines = ["street.png,=a,126,26,174,74", "name.png,b,6,6,54,54", "street.png,c,127,26,173,75"]
    Path("boxes.csv").write_text("\n".join(["file,label,x0,y0,x1,y1", *lines]))
    rows = classify("--boxes", "boxes.csv", "-m", "signs")
    assert [row["class"] for row in rows] == ["no entry", "", "no entry"]
    assert [row["label"] for row in rows] == ["'=a", "b", "c"]


def test_a_trained_file():
    succeeds("train", "crops", "-m", "scnn", "--epochs", 2, "-o", "m.huelex")
    wanted = load("m.huelex").predict([light(state) for state in STATES])
    assert [row["class"] for row in classify("crops", "-m", "m.huelex")] == wanted.tolist()


def test_evaluate_takes_a_shipped_name():
    summary = json.loads(succeeds("evaluate", "crops", "-m", "lamps", "--json"))
    assert summary["accuracy"] == 1


def test_mistakes_are_named_and_leave_no_file():
    write_video("v.mp4", 3)
    Path("broken.png").write_bytes(Path("street.png").read_bytes()[:60])
    succeeds("export", "photo", "-o", "photo.huelex")
    for line, message in {
        "street.png -m lights": "lamps, signs",
        "street.png -m photo.huelex": "holds no classifier",
        "street.png -m street.png": "street.png",
        "street.png broken.png -m lamps": "broken.png",
        "v.mp4 -m lamps": "only pictures",
        "-m lamps": "give a picture",
    }.items():
        assert message in fails("classify", *line.split(), "-o", "o.csv")
        assert not Path("o.csv").exists()
    assert "--model" in huelex_command("classify", "street.png").stderr
