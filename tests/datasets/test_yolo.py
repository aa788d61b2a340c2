import pytest
from PIL import ExifTags, Image

from huelex.io.image import _pictures
from huelex.media.annotations import read_scenes
from tests.datasets.trees import objects, with_warning, write

ROW, BOX = "1 .25 .5 .25 .5", [25, 25, 75, 75]
CAR = {"a.png": [("car", BOX)]}
NAMES = "names: [bus, car]\n"


@pytest.mark.parametrize(
    "text",
    [
        ROW,
        f"{ROW} .91",
        f"{ROW} 17",
        f"{ROW} .91 1",
        f"{ROW}\n{ROW}\n1.0 0.250 0.5 0.25 0.5\n",
        "1 .125 .25 .375 .25 .25 .75",
        "1 .125 .25 .375 .25 .375 .75 .125 .75",
        "1 .125 .25 .375 .25 .375 .75 .125 .75 .99",
        "\ufeff\r\n1\t0,25\t0,5\t0,25\t0,5 \r\n",
        "# a note\r1.0,0.25,0.5,2.5e-1,0.5,",
        "1;0,25;0,5;0,25;0,5",
    ],
)
def test_each_form_of_a_row(tmp_path, text):
    assert objects(write(tmp_path, {"a.png": None, "a.txt": text, "x.yaml": NAMES})) == CAR


def test_key_points_are_no_polygon(tmp_path):
    files = {"a.png": None, "a.txt": f"{ROW} .9 .9 .1 .1", "x.yaml": NAMES + "kpt_shape: [2, 2]"}
    assert objects(write(tmp_path, files)) == CAR


@pytest.mark.parametrize("source", ["", "images", "images/train"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("config.yaml", "names:\n  1: car\n  0: no\n"),
        ("data.yml", "nc: 2\nnames:\n- bus\n- 'car'"),
        ("images/train/_darknet.labels", "bus\ncar\n"),
        ("labels/train/classes.txt", "\ncar\n\n"),
        ("labels/classes.txt", "bus\r\ncar\r\n"),
        ("labels.txt", "bus\ncar"),
        ("traffic.names", "bus\nCar"),
    ],
)
def test_class_names_are_found(tmp_path, name, text, source):
    files = {"images/train/a.png": None, "labels/train/a.txt": ROW, name: text}
    others = {"hyp.yaml": "lr0: 0.01", "net.yaml": "nc: 80\nbackbone: []", "bad.yml": "{"}
    assert objects(write(tmp_path / "set", files | others) / source) == CAR


def test_without_names_the_classes_are_numbers(tmp_path):
    write(tmp_path, {"set/a.png": None, "set/a.txt": ROW})
    assert objects(tmp_path / "set") == {"a.png": [("1", BOX)]}
    write(tmp_path, {"set/data.yaml": "nc: 2", "other.yaml": NAMES + "train: other", "other/x": ""})
    assert objects(tmp_path / "set") == {"a.png": [("1", BOX)]}


def test_a_blank_line_shifts_no_class(tmp_path):
    write(tmp_path, {"a.png": None, "a.txt": "2 .25 .5 .25 .5", "classes.txt": "bus\n\ncar\ndog"})
    assert objects(tmp_path) == CAR


def test_listed_classes_stay_apart(tmp_path):
    names = ["a", "A", "r1-1", "r11", "no entry", "no_entry", "crane", "crane", "No.", "Bus"]
    rows = "\n".join(f"{i} .25 .5 .25 .5" for i in range(len(names)))
    write(tmp_path, {"a.png": None, "a.txt": rows, "classes.txt": "\n".join(names)})
    assert read_scenes(tmp_path)[0].labels == (*names[:7], "crane (7)", "no.", "bus")
    assert read_scenes(tmp_path, classes={"x": ["A", "r11", "BUS"]})[0].labels == ("x",) * 3
    with pytest.raises(ValueError, match="could be no entry or no_entry"):
        read_scenes(tmp_path, ignore=["NoEntry"])


def parts(train, val):
    """A picture in each of two folders, and its labels."""
    files = {f"{train}/a.png": None, f"{val}/b.png": None}
    return files | {n.replace("images", "labels")[:-3] + "txt": ROW for n in files}


ULTRALYTICS = parts("images/train", "images/val")
LAYOUTS = {
    "ultralytics": ULTRALYTICS | {"x.yaml": NAMES + "train: images/train\nval: images/val\ntest:"},
    "stale root": ULTRALYTICS
    | {"x.yaml": NAMES + "path: ../datasets/x\ntrain: [images/train]\nval: images/val"},
    "stale paths": ULTRALYTICS
    | {"x.yaml": NAMES + "train: C:\\me\\images\\train\nval: /content/test-1/x/y/images/val"},
    "root below": parts("x/images/train", "x/images/val")
    | {"x.yaml": NAMES + "path: x\ntrain: images/train\nval: images/val"},
    "roboflow": parts("train/images", "valid/images")
    | {"x.yaml": NAMES + "train: ../train/images\nval: ../valid/images\ntest: ../test/images"},
    "lists": parts("images", "images")
    | {
        "x.yaml": NAMES + "train: one.txt\nval: two.txt",
        "one.txt": "./images/a.png",
        "two.txt": "images\\b.png\r\n",
    },
    "darknet": parts("obj", "obj")
    | {
        "x.data": "classes = 2\ntrain = data/train.txt\nvalid=data/test.txt\nnames = data/o.names",
        "o.names": "bus\ncar\n",
        "train.txt": "data/obj/a.png\n",
        "test.txt": "data/obj/b.png\n",
    },
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_gives_one_split(tmp_path, layout, monkeypatch):
    [config] = write(tmp_path / "set", LAYOUTS[layout]).glob("x.*a*")
    monkeypatch.chdir(config.parent)
    for source in (config, config.parent, config.name, "."):
        assert objects(source) == CAR
        assert objects(source, split="valid") == {"b.png": CAR["a.png"]}


def test_a_yaml_may_give_paths_from_the_folder_above(tmp_path):
    write(tmp_path, ULTRALYTICS | {"cfg/x.yaml": NAMES + "train: images/train\nval: images/val"})
    assert objects(tmp_path / "cfg/x.yaml") == CAR


def test_a_list_of_pictures_is_a_source(tmp_path):
    assert objects(write(tmp_path, LAYOUTS["darknet"]) / "train.txt") == CAR


def test_splits_are_never_mixed(tmp_path):
    write(tmp_path, parts("training_set/train/images", "training_set/test/images"))
    with pytest.raises(ValueError, match="split into test and train; choose one with --split"):
        read_scenes(tmp_path)
    assert list(objects(tmp_path, split="val")) == ["b.png"]


def test_only_the_sets_own_pictures_are_background(tmp_path):
    files = {"images/a.png": None, "labels/a.txt": ROW, "images/b.png": None, "chart.png": None}
    assert objects(write(tmp_path, files | {"x.yaml": NAMES})) == CAR | {"b.png": []}


def test_sizes_are_upright_and_need_no_decoding(tmp_path, monkeypatch):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.new("RGB", (100, 200)).save(tmp_path / "a.jpg", exif=exif)
    monkeypatch.setattr(_pictures, "decode", None)
    assert objects(write(tmp_path, {"a.txt": ROW})) == {"a.jpg": [("1", BOX)]}


def test_strays_are_skipped_and_counted_in_one_warning(tmp_path):
    strays = ["1 .5 .5 0 .2", "1 50 50 9 9", "7 .5 .5 .2 .2", "1 .5 .5", "car", "1 .5 .5 .2 nan"]
    files = {"a.png": None, "a.txt": "\n".join([*strays, ROW]), "b.png": "cut", "b.txt": ROW}
    found, warning = with_warning(write(tmp_path, files | {"x.yaml": NAMES}))
    assert found == CAR
    assert "boxes skipped: 6 (first: " in warning
    assert "pictures skipped: 1" in warning


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.txt": "\n0 50 50 20 20"}, "a.txt, line 2: .*fractions"),
        ({"a.txt": "\n".join([ROW, *(f"0 50 50 20 {n}" for n in range(2, 20))])}, "skipped: 18"),
        ({"a.txt": "0 .1 .1"}, "five numbers"),
        ({"a.txt": ROW, "classes.txt": "car"}, "class 1 is not among those of .*classes.txt"),
        ({"a.txt": ROW, "classes.txt": "bus\n\ncar"}, "blank name"),
        ({"a.txt": ROW, "data.yaml": ""}, "data.yaml is empty"),
        ({"a.txt": ROW, "data.yaml": "nc: 1"}, "class 1 is not among"),
        ({"a.txt": ROW, "data.yaml": "nc: 3\nnames: [a b, c]"}, "declares 3 classes, but names 2"),
        ({"a.txt": ROW, "data.yaml": "names: [a, b"}, "not valid YAML"),
        ({"a.txt": ROW, "data.yaml": "names: a, b"}, "'names' must be a list"),
        ({"a.txt": ROW, "x.yaml": NAMES, "y.yaml": "names: [a, b]"}, "list different classes"),
        ({"a.txt": ROW.encode("utf-16")}, "not UTF-8"),
    ],
)
def test_faults_name_their_cause(tmp_path, files, message):
    with pytest.raises(ValueError, match=message):
        read_scenes(write(tmp_path, files | {"a.png": None}))


def test_a_missing_split_is_not_replaced_by_another(tmp_path):
    files = {"images/a.png": None, "labels/a.txt": ROW}
    write(tmp_path, files | {"x.yaml": NAMES + "train: images\nval: ../valid/images"})
    with pytest.raises(ValueError, match="valid/images, which is not to be found"):
        read_scenes(tmp_path / "x.yaml", split="val")
