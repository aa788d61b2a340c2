import json

import pytest

from huelex.media.annotations import read_scenes
from tests.datasets.trees import objects, with_warning, write

CAR = {"image_id": 7, "category_id": 3, "bbox": [10, 20, 30.5, 40]}
WANTED = {"a.png": [("car", [10, 20, 40.5, 60])], "b.png": []}


def coco(*annotations, names=("a.png", "b.png"), categories=None, size=(200, 100)):
    images = [
        {"id": 7 + i, "file_name": name, "width": size[0], "height": size[1]}
        for i, name in enumerate(names)
    ]
    categories = categories or [{"id": 1, "name": "person"}, {"id": 3, "name": "Car"}]
    return json.dumps({"images": images, "annotations": annotations, "categories": categories})


@pytest.mark.parametrize(
    ("file", "pictures"),
    [
        ("annotations/instances_val2017.json", "val2017"),
        ("annotations/instances_val2017.json", "images/val2017"),
        ("annotations/instances_default.json", "images"),
        ("train/_annotations.coco.json", "train"),
        ("labels.json", "data"),
    ],
)
def test_each_layout(tmp_path, file, pictures):
    files = {file: coco(CAR), f"{pictures}/a.png": None, f"{pictures}/b.png": None}
    write(tmp_path, files | {"notes.json": "[]"})
    assert objects(tmp_path) == objects(tmp_path / file) == WANTED


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + coco({"image_id": "7", "category_id": 3.0, "bbox": ["10", "20", "30.5", "40"]}),
        coco(CAR | {"bbox": [], "segmentation": [[10, 20, 40.5, 20, 15, 60]]}),
        coco(CAR | {"segmentation": {"counts": "x"}, "iscrowd": 0}),
        coco(CAR, names=["D:\\old\\a.png", "/data/upload/B.PNG"], size=(None, 0)),
    ],
)
def test_each_way_of_writing(tmp_path, text):
    assert objects(write(tmp_path, {"x.json": text, "a.png": None, "b.png": None})) == WANTED


def test_splits(tmp_path):
    for part, name in (("train2017", "a.png"), ("val2017", "b.png")):
        files = {f"annotations/instances_{part}.json": coco(CAR, names=[name])}
        write(tmp_path, files | {f"{part}/{name}": None, f"annotations/captions_{part}.json": "{"})
    assert list(objects(tmp_path, split="val")) == ["b.png"]
    with pytest.raises(ValueError, match="split into train and val"):
        read_scenes(tmp_path)


def test_a_crowd_is_an_ignored_region(tmp_path):
    text = coco(CAR, CAR | {"iscrowd": 1}, CAR | {"ignore": 1}, names=["a.png"])
    [scene] = read_scenes(write(tmp_path, {"x.json": text, "a.png": None}))
    assert (scene.difficult.tolist(), len(scene.ignored)) == ([False, True], 1)


def test_categories_of_one_name_stay_apart_but_for_roboflows_parent(tmp_path):
    categories = [{"id": i, "name": "car", "supercategory": "car"} for i in (0, 3, 4)]
    text = coco(CAR, CAR | {"category_id": 4}, names=["a.png"], categories=categories)
    [scene] = read_scenes(write(tmp_path, {"x.json": text, "a.png": None}))
    assert scene.labels == ("car", "car (4)")


def test_boxes_follow_a_picture_that_was_resized(tmp_path):
    text = coco(CAR, names=["a.png"], size=(400, 200))
    found, warning = with_warning(write(tmp_path, {"x.json": text, "a.png": None}))
    assert found == {"a.png": [("car", [5, 10, 20.25, 30])]}
    assert "200 x 100, not 400 x 200" in warning


def test_strays_are_skipped_and_counted_in_one_warning(tmp_path):
    boxes = [[5, 5, 0, 9], [5, 5, -3, 9], [300, 5, 9, 9], [0, 0, 1, 1], [5, 5], [5, 5, 1e300, 9]]
    strays = [CAR | {"bbox": box} for box in boxes] + [CAR | {"category_id": 9}, {}, None]
    text = coco(*strays, CAR, names=["a.png", "b.png", "gone.png"])
    found, warning = with_warning(write(tmp_path, {"x.json": text, "a.png": None, "b.png": None}))
    assert found == WANTED
    assert "boxes skipped: 9" in warning
    assert "no picture gone.png" in warning


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (coco(CAR)[:-9], "not valid JSON"),
        ("[" * 100_000, "not valid JSON"),
        (json.dumps([CAR]), "not a COCO data set"),
        (coco(CAR, names=["gone.png"]), "no picture gone.png"),
        (coco(CAR | {"bbox": [0.1, 0.1, 0.5, 0.5]}, names=["a.png"]), "not fractions"),
        (coco(CAR, categories=[{"id": 3}]), "'name' is missing"),
        (coco(CAR).replace('"id": 8', '"id": 7'), "same id"),
    ],
    ids=range(7),
)
def test_faults_name_their_cause(tmp_path, text, message):
    with pytest.raises(ValueError, match=message):
        read_scenes(write(tmp_path, {"x.json": text, "a.png": None}) / "x.json")
