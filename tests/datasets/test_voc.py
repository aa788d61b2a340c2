import pytest

from huelex.media.annotations import read_scenes
from tests.datasets.trees import objects, with_warning, write

WANTED = {"a.png": [("car", [10, 20, 50, 60])]}


def item(name="car", box=(11, 21, 50, 60), more=""):
    corners = "<xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax>".format(*box)
    return f"<object>{more}<name>{name}</name><bndbox>{corners}</bndbox></object>"


def voc(*items, file="a.png"):
    size = "<size><width>200</width><height>100</height></size>"
    return f"<annotation><filename>{file}</filename>{size}{''.join(items)}</annotation>"


@pytest.mark.parametrize(
    ("labels", "pictures"),
    [("Annotations", "JPEGImages"), (".", "."), ("annotations/train", "images/train")],
)
def test_each_layout(tmp_path, labels, pictures):
    write(tmp_path, {f"{labels}/a.xml": voc(item()), f"{pictures}/a.png": None, "x.xml": "<x/>"})
    for source in ("", labels, f"{labels}/a.xml"):
        assert objects(tmp_path / source) == WANTED


@pytest.mark.parametrize(
    "text",
    [
        voc(item("\n Car ", ("11.0", " 21 ", 50, 60), "<difficult>Unspecified</difficult>")),
        voc(item(more=item("hand", (1, 1, 5, 5)).replace("object", "part"))),
        voc(item(), file="b.png"),
        voc(item(), file="C:\\old\\a"),
        voc(item()).replace(">200<", ">0<"),
        ('<?xml version="1.0" encoding="UTF-16"?>' + voc(item())).encode("utf-16"),
    ],
    ids=range(6),
)
def test_each_way_of_writing(tmp_path, text):
    assert objects(write(tmp_path, {"a.xml": text, "a.png": None, "b.png": None})) == WANTED


def test_flags(tmp_path):
    flags = [
        "",
        "<difficult>1</difficult>",
        "<truncated>1</truncated>",
        "<occluded>true</occluded>",
    ]
    write(tmp_path, {"a.xml": voc(*(item(more=flag) for flag in flags)), "a.png": None})
    assert read_scenes(tmp_path)[0].difficult.tolist() == [0, 1, 0, 0]
    [scene] = read_scenes(tmp_path, max_truncation=0, max_occlusion=0)
    assert scene.difficult.tolist() == [0, 1, 1, 1]


def test_image_sets(tmp_path):
    for name, part in (("a", "trainval"), ("b", "test")):
        files = {f"Annotations/{name}.xml": voc(item()), f"JPEGImages/{name}.png": None}
        write(tmp_path, files | {f"ImageSets/Main/{part}.txt": f"{name}\n"})
    write(tmp_path, {"ImageSets/Main/car_train.txt": "a  1\n"})
    assert list(objects(tmp_path)) == ["a.png", "b.png"]
    assert list(objects(tmp_path, split="val")) == ["b.png"]
    assert objects(tmp_path, split="train") == WANTED
    assert objects(tmp_path / "ImageSets/Main/car_train.txt") == WANTED


def test_strays_are_skipped_and_counted_in_one_warning(tmp_path):
    strays = item(box=(9, 9, 9, 30)), item(box=(9, 9, "", 30)), item(""), "<object/>"
    files = {"a.xml": voc(*strays, item()), "a.png": None, "b.xml": "<annotation>"}
    found, warning = with_warning(write(tmp_path, files | {"c.xml": voc(item(), file="c.png")}))
    assert found == WANTED
    for count in ("boxes skipped: 4", "label files skipped: 1", "pictures skipped: 1"):
        assert count in warning


def test_entities_read_no_file_and_fill_no_memory(tmp_path):
    laughs = "".join(f'<!ENTITY e{i + 1} "{f"&e{i};" * 10}">' for i in range(10))
    for entities in ('<!ENTITY e10 SYSTEM "name.txt">', '<!ENTITY e0 "car">' + laughs):
        text = f"<!DOCTYPE annotation [{entities}]>" + voc(item("&e10;"))
        with pytest.raises(ValueError, match="cannot be read as XML"):
            read_scenes(write(tmp_path, {"a.xml": text, "a.png": None, "name.txt": "car"}))
