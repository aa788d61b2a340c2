import numpy as np
import pytest

from huelex.media.annotations import read_scenes
from tests.datasets.trees import objects, with_warning, write

HEADER = "file,x0,y0,x1,y1,label"


def folder_with(folder, texts):
    return write(folder, texts | {"a.png": None, "b.png": None})


WANTED = {"a.png": [("car", [10.5, 20, 50, 60])], "b.png": []}


@pytest.mark.parametrize(
    "texts",
    [
        {"boxes.csv": f"{HEADER}\na.png,10.5,20,50,60,Car\nb.png\n"},
        {
            "boxes.csv": f"{HEADER}\na.png,10.5,20,50,60,\uff43ar.\n",
            "frames.csv": "file\na.png\nb.png",
        },
        {
            "boxes.csv": "\ufeffBoxes;;\r\n\r\nClass;Image;X;Y;W;H\r\n"
            "CAR;a.png;10,5;20;39,5;40\r\n;b.png"
        },
        {
            "boxes.csv": "filename,width,height,class,xmin,ymin,xmax,ymax\n"
            ".\\a.png,200,100,car,10.5,20,50,60\nb.png"
        },
        {"_annotations.csv": "img,class,name,x1,y1,x2,y2\na.png,2,car,10.5,20,50,60\nb.png"},
        {"boxes.csv": ",label,class_name,x0,y0,x1,y1\na.png,2,car,10.5,20,50,60\nb.png"},
        {"boxes.csv": "name,category,cx,cy,w,h\na.png,car,30.25,40,39.5,40\nb.png"},
        {"boxes.csv": "image_id,type,x0,y0,x1,y1\na,car,10.5,20,50,60\nb"},
    ],
)
def test_each_way_of_writing_a_box(tmp_path, texts):
    assert objects(folder_with(tmp_path, texts)) == WANTED


@pytest.mark.parametrize(
    ("header", "cells", "labels"),
    [
        ("label", ["r1-1", "r11", "-1", "1", "R11"], ("r1-1", "r11", "-1", "1", "r11")),
        ("class,name", ["0,a", "1,A", "2,No."], ("a", "A", "no.")),
        ("class,name", ["0,left one", "0,right one"], ("0", "0")),
        ("label,type", ["3,rectangle"], ("3",)),
    ],
)
def test_classes_are_neither_merged_nor_lost(tmp_path, header, cells, labels):
    text = f"file,x0,y0,x1,y1,{header}\n" + "".join(f"a.png,1,1,9,9,{cell}\n" for cell in cells)
    assert read_scenes(folder_with(tmp_path, {"boxes.csv": text}))[0].labels == labels


def test_the_strays_of_all_sources_share_one_warning(tmp_path):
    rows = ["10.5,20,50,60,car", "1,1,1,9,car", "1,1,x,9,car", "1,1,9,9", "500,1,509,9,car"]
    text = f"{HEADER}\nb.png\n" + "".join(f"a.png,{row}\n" for row in rows)
    found, warning = with_warning(*(folder_with(tmp_path / n, {"boxes.csv": text}) for n in "12"))
    assert found == WANTED
    assert warning.count("boxes skipped: 4") == 2


def test_classes_and_what_each_source_is_labelled_for(tmp_path):
    rows = ["Car,0.5,0", "Van,0,0", "Car,0,2", "Car,0.3,1", "DontCare,-1,-1", "Bus,,", "Tram,,"]
    text = f"{HEADER},truncated,occluded\n" + "".join(f"a.png,0,0,9,9,{row}\n" for row in rows)
    roads, signs, empty = read_scenes(
        folder_with(tmp_path / "1", {"boxes.csv": text}),
        folder_with(tmp_path / "2", {"x.csv": f"{HEADER}\na.png,0,0,9,9,red_sign"}) / "x.csv",
        folder_with(tmp_path / "3", {"boxes.csv": f"{HEADER}\na.png"}),
        classes={"car": ["car", "van"], "sign": ["Red Sign"]},
        ignore=["bus"],
        optional=["van"],
        max_truncation=0.3,
        max_occlusion=1,
    )
    assert (roads.labels, len(roads.ignored)) == (("car",) * 4, 2)
    assert np.array_equal(roads.difficult, [1, 1, 1, 0])
    assert (roads.labeled, signs.labeled, empty.labeled) == ({"car"}, {"sign"}, None)
    with pytest.raises(ValueError, match=r"no box has the label lorry; the labels are bus, car"):
        read_scenes(tmp_path / "1", ignore=["lorry"])


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ({}, "neither boxes.csv nor"),
        ({"boxes.csv": HEADER}, "no rows"),
        ({"boxes.csv": f"{HEADER}\nc.png,1,1,9,9,car"}, "line 2: there is no picture"),
        ({"boxes.csv": f"{HEADER}\na.png,1,1,1,9,car"}, "line 2: the box 1,1,1,9 has no area"),
        ({"boxes.csv": f"{HEADER}\na.png,1,1,9,9"}, "line 2: label is empty"),
        ({"boxes.csv": f"{HEADER}\na.png,.1,.1,.9,.9,car"}, "not fractions"),
        ({"boxes.csv": "x0,y0,x1,y1,label\n1,1,9,9,car"}, "no column that names the pictures"),
        ({"boxes.csv": "x0,y0,x1,y1,p,q\n1,1,9,9,a.png,b.png"}, "'p' and 'q' both name pictures"),
        (
            {"boxes.csv": 'file,label,x0,y0,x1,y1\na.png,"car,1,1,9,9\na.png,"van",1,1,9,9'},
            "line 2: a quote is left open",
        ),
    ],
)
def test_faults_name_their_cause(tmp_path, texts, message):
    with pytest.raises(ValueError, match=message):
        read_scenes(folder_with(tmp_path, texts))
