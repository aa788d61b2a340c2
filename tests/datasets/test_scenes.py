import numpy as np
import pytest
from PIL import Image

from huelex.media.annotations import read_scenes

HEADER = "file,x0,y0,x1,y1,label"


def folder_with(folder, texts, pictures=("a.png", "b.png")):
    for name in (*texts, *pictures):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
    for name in pictures:
        Image.new("RGB", (200, 100)).save(folder / name)
    for name, text in texts.items():
        (folder / name).write_bytes(text.encode())
    return folder


def objects(scenes):
    return {
        scene.image.name: list(zip(scene.labels, scene.boxes.round(2).tolist(), strict=True))
        for scene in scenes
    }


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
        {"a.txt": "1 0.15125 0.4 0.1975 0.4\n", "classes.txt": "bus\nCar\n"},
        {
            "a.txt": "\ufeff\r\n0\t0,15125\t0,4\t0,1975\t0,4 \r\n",
            "b.txt": "",
            "obj.names": "car\r\n",
        },
        {"a.txt": "# a note\n3.0,0.15125,0.4,0.1975,0.4", "data.yaml": "names:\n  3: car"},
    ],
)
def test_each_way_of_writing_a_box(tmp_path, texts):
    assert objects(read_scenes(folder_with(tmp_path, texts))) == WANTED


def test_the_usual_yolo_tree(tmp_path):
    texts = {"labels/val/a.txt": "1 0.15125 0.4 0.1975 0.4", "data.yaml": "names: [no, 'car']"}
    folder_with(tmp_path, texts, ["images/val/a.png", "images/val/b.png"])
    assert objects(read_scenes(tmp_path)) == objects(read_scenes(tmp_path / "images/val")) == WANTED
    (tmp_path / "data.yaml").unlink()
    assert read_scenes(tmp_path)[0].labels == ("1",)
    folder_with(tmp_path, {}, ["images/train/a.png"])
    with pytest.raises(ValueError, match="split into train and val"):
        read_scenes(tmp_path)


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
        ({"a.txt": "\n0 50 50 20 20"}, "a.txt, line 2: .*fractions"),
        ({"a.txt": "0 .5 .5 .2 nan"}, "fractions"),
        ({"a.txt": "0 .1 .1 .5 .1 .5 .5"}, "not five numbers"),
        ({"a.txt": "1 .5 .5 .2 .2", "classes.txt": "car"}, "class 1 is not"),
        ({"a.txt": "0 .5 .5 .2 .2", "data.yaml": "nc: 1"}, "names"),
    ],
)
def test_faults_name_their_cause(tmp_path, texts, message):
    with pytest.raises(ValueError, match=message):
        read_scenes(folder_with(tmp_path, texts))
