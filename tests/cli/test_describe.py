import csv
import io
import json
import shutil
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.cli.commands import fails, succeeds
from tests.io.samples import INPUTS, chart

RED, GREEN, PURPLE = "0,0,48,48", "48,0,96,48", "48,48,96,96"


@pytest.fixture(autouse=True)
def _among_pictures(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("frames/night").mkdir(parents=True)
    shutil.copy(INPUTS / "exif_rot6.jpg", "frames/a.jpg")
    Image.fromarray(chart(48, 1)).save("frames/b.png")
    Image.fromarray(chart(48, 2)).save("frames/night/b.png")


def describe(*arguments):
    return list(csv.DictReader(io.StringIO(succeeds("describe", *arguments))))


def terms(*arguments):
    return [row["term"] for row in describe(*arguments)]


def test_typed_boxes_are_in_upright_pixels_and_clipped():
    boxes = [RED, "[48.5, 48.2, 95.7, 96]", "-20,-20,40,40", "500,500,600,600"]
    rows = describe("frames/a.jpg", *(f"--box={box}" for box in boxes))
    assert [row["term"] for row in rows] == ["red", "purple", "red", ""]
    assert [rows[1][corner] for corner in ("x0", "y0", "x1", "y1")] == [
        "48.5",
        "48.2",
        "95.7",
        "96",
    ]
    assert float(rows[0]["red"]) > 0.9
    assert float(rows[0]["confidence"]) > 0.5


def test_colour_palette_and_terms():
    shirt = np.full((120, 120, 3), (205, 25, 35), np.uint8)
    Image.fromarray(shirt).save("plain.png")
    shirt[np.arange(120) % 30 < 10] = 20, 35, 110
    Image.fromarray(shirt).save("striped.png")
    plain, striped = describe("plain.png", "striped.png", "--box", "0,0,120,120")
    assert (plain["color"], plain["palette"]) == ("#cd1923", "red 1.00")
    assert [part.split()[0] for part in striped["palette"].split("; ")] == ["red", "blue"]
    for chosen in ["--terms", "Orange, blue"], ["--terms=orange", "--terms=blue"]:
        [row] = describe("plain.png", *chosen)
        assert (row["term"], row["runner_up"], "red" in row) == ("orange", "blue", False)
    assert "no term 'navy'" in fails("describe", "plain.png", "--terms", "red,navy")
    assert "at least one" in fails("describe", "plain.png", "--terms", "")


def test_whole_pictures_and_masks():
    Image.new("RGB", (30, 20), (30, 70, 205)).save("blue.png")
    assert terms("blue.png") == ["blue"]
    mask = np.zeros((144, 192), bool)
    mask[:48, 144:] = True
    Image.fromarray(mask).save("mask.png")
    assert terms("frames/a.jpg", "--mask", "mask.png", "--box", GREEN) == ["green", "yellow"]
    assert "192 x 144" in fails("describe", "blue.png", "--mask", "mask.png")


def test_a_table_names_its_pictures_and_keeps_its_order():
    rows = [f"b.png,=car,{RED}", f"a.jpg,bus,{PURPLE}", f"night\\b.png,,{RED}", f"b.png,,{GREEN}"]
    text = "\n".join(["Filename,Class,x0,y0,x1,y1", *rows])
    Path("frames/boxes.csv").write_text(text)
    Path("elsewhere.csv").write_text(text)
    expected = ["green", "purple", "blue", "blue"]
    assert terms("--boxes", "frames/boxes.csv") == expected
    assert terms("frames", "--boxes", "elsewhere.csv") == expected
    assert describe("--boxes", "frames/boxes.csv")[0]["label"] == "'=car"
    for table in ("frames/boxes.csv", "elsewhere.csv"):
        assert terms("frames/a.jpg", "--boxes", table) == ["purple"]
        assert terms("frames/b.png", "--boxes", table) == ["green", "blue"]
        assert terms("frames/night/b.png", "--boxes", table) == ["blue"]


@pytest.mark.parametrize("column", ["file_path", "image_id", "img", "name", "scene", ""])
@pytest.mark.parametrize("names", [("a.jpg", "b.png"), ("a", "b")])
def test_the_pictures_column_may_have_any_name(column, names):
    Path("boxes.csv").write_text(f"{column},x0,y0,x1,y1\n{names[0]},{RED}\n{names[1]},{GREEN}")
    for sources in (["frames"], ["frames/a.jpg", "frames/b.png"]):
        assert terms(*sources, "--boxes", "boxes.csv") == ["red", "blue"]


def test_a_column_of_names_wins_over_class_numbers():
    Path("boxes.csv").write_text(f",xmin,ymin,xmax,ymax,confidence,class,name\n0,{RED},0.9,2,car")
    [row] = describe("frames/a.jpg", "--boxes", "boxes.csv")
    assert (row["label"], row["term"]) == ("car", "red")


def test_a_spreadsheets_table_to_json_lines():
    Path("boxes.csv").write_text(
        "\ufeffMy boxes\r\n\r\nX;Y;Width;Height\r\n48,5;0;40;40\r\n;;;\r\n"
    )
    succeeds("describe", "frames/a.jpg", "--boxes", "boxes.csv", "-o", "out.jsonl")
    row = json.loads(Path("out.jsonl").read_text())
    assert (row["term"], row["x0"], row["x1"], row["label"]) == ("green", 48.5, 88.5, None)


@pytest.mark.parametrize(
    ("table", "arguments", "cause"),
    [
        ("x0,y0,x1,y1\n0,0,9,9", [], "give a picture"),
        ("x0,y0,x1,y1\n0,0,1,1\n0.1,0.1,0.5,0.6", ["frames/a.jpg"], "in pixels"),
        ("x0,y0,x1,y1\n50,50,9,9", ["frames/a.jpg"], "line 2: the box 50,50,9,9 ends before"),
        ("x0,y0,x1,y1\n0,0,9,9", [INPUTS / "bt601_full.mp4"], "no column `frame`"),
        ("x0,y0,x1,y1\n0,0,9,9", ["frames", "-o", "boxes.csv", "--overwrite"], "never overwritten"),
        ("file,x0,y0,x1,y1\nc.jpg,0,0,9,9", ["frames"], "line 2: there is no c.jpg in frames"),
        ("file,x0,y0,x1,y1\nc.jpg,0,0,9,9", ["frames/a.jpg"], "no box for frames/a.jpg"),
        ("frame,x0,y0,x1,y1\n0,0,0,9,9", ["frames/a.jpg"], "its column 'frame'"),
        ("image_id,x0,y0,x1,y1\n7,0,0,9,9", ["frames"], "there is no 7 in frames"),
        ("file,x0,y0,x1,y1\na.jpg,0,0,9,9", ["frames/a.jpg", "gone.jpg"], "gone.jpg"),
    ],
)
def test_mistakes(table, arguments, cause):
    Path("boxes.csv").write_text(table)
    assert cause in fails("describe", "--boxes", "boxes.csv", *arguments)


def test_rows_are_not_held_in_memory(monkeypatch):
    monkeypatch.setattr("huelex.jobs._region_table._MAX_SPOOL_MEMORY", 1000)
    monkeypatch.setattr("huelex.jobs._region_table._BOXES_AT_ONCE", 64)

    def peak(count):
        rows = (f"frames/{('a.jpg', 'b.png')[i % 2]},0,0,{9 + i % 30},20\n" for i in range(count))
        Path("boxes.csv").write_text("file,x0,y0,x1,y1\n" + "".join(rows))
        tracemalloc.start()
        try:
            succeeds("describe", "--boxes", "boxes.csv", "-o", "out.csv", "--overwrite", "-j", 1)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(10)
    assert peak(2000) > peak(4000) - 2000 * 300
    rows = list(csv.DictReader(Path("out.csv").read_text().splitlines()))
    assert [row["x1"] for row in rows] == [str(9 + i % 30) for i in range(4000)]
    assert [row["term"] for row in rows] == ["red", "green"] * 2000
