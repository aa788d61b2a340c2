import json

import numpy as np
import pytest
from PIL import Image

from huelex.media.crops import read_crops
from huelex.recognition import load
from tests.cli.commands import fails, succeeds

QUICK = ("--model", "scnn", "--epochs", 25)


@pytest.fixture
def folder(tmp_path, draw_crops, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for i, (crop, label) in enumerate(zip(*draw_crops(36), strict=True)):
        path = tmp_path / "crops" / label / f"{i}.{'PNG' if i % 2 else 'jpg'}"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(crop).resize((30 + i, 40)).save(path)
    (tmp_path / "crops/README.txt").write_text("not a class")
    (tmp_path / "crops/bar/Thumbs.db").write_bytes(b"not a picture")
    (tmp_path / "crops/.ipynb_checkpoints").mkdir()
    return tmp_path / "crops"


@pytest.mark.parametrize(
    "options",
    [
        ("--model", "scnn", "--color", "names", "--epochs", 25),
        ("--model", "vh", "--epochs", 10),
        ("--bits", 8, "--epochs", 40, "--no-mirror"),
    ],
    ids=["scnn", "vh", "compact"],
)
def test_train_then_evaluate(folder, options):
    assert "3 classes" in succeeds(
        "train", folder, "-o", "m.huelex", "--filters", "f.png", *options
    )
    assert load("m.huelex").classes_.tolist() == ["bar", "disc", "none"]
    assert np.std(Image.open("f.png")) > 20
    assert json.loads(succeeds("evaluate", folder, "-m", "m.huelex", "--json"))["accuracy"] > 0.9


def test_cross_validation_prints_a_table_and_draws_curves(folder, tmp_path):
    (folder / "none").rename(folder / "_$x^$")
    table = succeeds("evaluate", folder, *QUICK, "--folds", 3, "--roc", "roc.svg")
    assert [line.split()[:2] for line in table.splitlines()[1:4]] == [
        [name, "12"] for name in ("_$x^$", "bar", "disc")
    ]
    assert "_$x^$" in (tmp_path / "roc.svg").read_text()


def test_subfolders_are_groups(folder):
    for i, path in enumerate(sorted(folder.glob("*/[0-9]*"))):
        (path.parent / f"drive {i % 2}").mkdir(exist_ok=True)
        path.rename(path.parent / f"drive {i % 2}" / path.name)
    assert len(set(read_crops(folder).groups)) == 2
    assert "in 2 group(s), too few for 5 folds" in fails("evaluate", folder, *QUICK)
    assert "accuracy" in succeeds("evaluate", folder, *QUICK, "--ignore-groups")


def test_the_parts_of_a_split_set_are_not_taken_for_classes(folder, tmp_path):
    (tmp_path / "set").mkdir()
    for part in ("train", "val"):
        (tmp_path / "set" / part).symlink_to(folder)
    assert "split into train and val" in fails("train", "set", "-o", "m.huelex")


def test_an_unreadable_crop_is_named_and_nothing_is_written(folder, tmp_path):
    (folder / "disc/cut.png").write_bytes((folder / "disc/3.PNG").read_bytes()[:100])
    message = fails("train", folder, "-o", "m.huelex")
    assert "1 of 37 crops" in message
    assert "cut.png" in message
    assert [path.name for path in tmp_path.iterdir()] == ["crops"]


def test_mistakes_are_explained(folder, tmp_path):
    (tmp_path / "old.huelex").write_text("keep")
    assert "--overwrite" in fails("train", folder, "-o", "old.huelex")
    assert "is an input" in fails("train", folder, "-o", folder / "disc/3.PNG", "--overwrite")
    assert "a folder of pictures for each class" in fails("train", folder / "bar", "-o", "m")
    assert "no setting bits" in fails("train", folder, "-o", "m", *QUICK, "--bits", 8)
    assert "must end in .png" in fails("evaluate", folder, "--roc", "roc.txt")
    assert "class 'bar' has 12 crop(s)" in fails("evaluate", folder, "--folds", 13)
    assert "not a huelex model file" in fails("evaluate", folder, "-m", "old.huelex")
    assert "neither a file" in fails("evaluate", folder, "-m", "resnet")
    assert "training options" in fails("evaluate", folder, "-m", "old.huelex", "--epochs", 3)
    (folder / "empty").mkdir()
    assert "holds no pictures" in fails("train", folder, "-o", "m")
