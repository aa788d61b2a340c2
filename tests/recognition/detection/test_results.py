"""`Detections` of other people's boxes. Stand-ins have the fields that each library documents."""

import pickle
import sys
from importlib.util import find_spec
from types import SimpleNamespace

import numpy as np
import pytest

from huelex import Detections

BOXES = [[2, 2, 38, 38], [42, 2, 78, 38]]


def fields(found):
    return [(d.box.tolist(), *d[1:]) for d in found]


@pytest.fixture
def found():
    columns = [0.5, 0.25], ["car", "bus"], ["red", None], [1, 0], [7, -1], [2, 5]
    return Detections(BOXES, *columns, states=[None, "parked"], state_confidences=[0, 0.75])


def test_only_boxes_are_needed():
    assert fields(Detections(BOXES[0])) == [(BOXES[0], 1, "object", None, 0, None, None, None)]
    assert Detections(BOXES, labels="car").labels == ["car", "car"]
    assert Detections(BOXES, class_ids=[3.0, 1.0]).labels == ["3", "1"]
    assert repr(Detections(BOXES[0])) == "<Detections: object 1.00 at 2,2,38,38>"
    assert len(Detections([], [], [], ids=[])) == 0


def test_captions():
    labels = ["car", "person", "light", "light", "sign", "sign"]
    states = [None, None, None, "green", None, "stop"]
    found = Detections([BOXES[0]] * 6, labels=labels, colors="black", states=states)
    assert [item.caption for item in found] == [
        *("black car", "person in black", "light", "light: green", "black sign", "sign: stop")
    ]
    assert "stop" in found._repr_html_()


def test_columns_are_checked():
    with pytest.raises(ValueError, match="2 boxes but 1 scores"):
        Detections(BOXES, [0.5])
    with pytest.raises(ValueError, match="scores must be finite"):
        Detections(BOXES, [0.5, np.nan])
    with pytest.raises(TypeError, match="class_ids"):
        Detections(BOXES, labels=[0, 1])
    with pytest.raises(ValueError, match="whole"):
        Detections(BOXES, ids=[0.5, 1])
    with pytest.raises(ValueError, match="fractions"):
        Detections([(0.1, 0.1, 0.5, 0.5)])


def test_filtering_and_pickling_keep_every_column(found):
    chosen = pickle.loads(pickle.dumps(found[found.scores < 0.3]))
    assert fields(chosen) == fields(found)[1:]
    assert chosen.class_ids.tolist() == [5]


def test_with_colors(found):
    image = np.full((40, 80, 3), (30, 70, 205), np.uint8)
    image[:, 40:] = (200, 30, 40)
    assert found.with_colors(image).colors == ["blue", "red"]
    assert found.with_colors(image[..., ::-1], layout="bgr").colors == ["blue", "red"]
    assert found.colors == ["red", None]
    assert len(found[:0].with_colors(image)) == 0


@pytest.mark.parametrize("kind", ["boxes", "obb"])
def test_from_ultralytics(kind):
    floats = np.float32
    boxes = SimpleNamespace(
        xyxy=floats(BOXES), conf=floats([0.5, 0.25]), cls=floats([5, 2]), id=floats([8, 9])
    )
    result = SimpleNamespace(names={2: "car", 5: "bus"}, **{"boxes": None, kind: boxes})
    wanted = [(BOXES[0], 0.5, "bus", None, 0, 8), (BOXES[1], 0.25, "car", None, 0, 9)]
    wanted = [(*row, None, None) for row in wanted]
    assert fields(Detections.from_ultralytics(result)) == wanted
    assert fields(Detections.from_ultralytics([result])) == wanted
    with pytest.raises(ValueError, match="2 pictures"):
        Detections.from_ultralytics([result, result])
    with pytest.raises(TypeError, match="with boxes"):
        Detections.from_ultralytics(SimpleNamespace(boxes=None, obb=None))


def test_from_torchvision():
    torch = pytest.importorskip("torch")
    result = {
        "boxes": torch.tensor(BOXES, dtype=torch.float32, requires_grad=True),
        "labels": torch.tensor([2, 1]),
        "scores": torch.tensor([0.5, 0.25], dtype=torch.bfloat16),
    }
    found = Detections.from_torchvision(result, ["background", "person", "bicycle"])
    assert [row[:3] for row in fields(found)] == [
        (BOXES[0], 0.5, "bicycle"),
        (BOXES[1], 0.25, "person"),
    ]
    assert Detections.from_torchvision([result]).labels == ["2", "1"]
    with pytest.raises(ValueError, match="no name for class 2"):
        Detections.from_torchvision(result, ["person", "bicycle"])


def test_to_and_from_supervision(found, monkeypatch):
    if not find_spec("supervision"):
        monkeypatch.setitem(sys.modules, "supervision", SimpleNamespace(Detections=SimpleNamespace))
    theirs = found.to_supervision()
    assert theirs.class_id.tolist() == [2, 5]
    assert theirs.data["class_name"].tolist() == ["car", "bus"]
    assert fields(Detections.from_supervision(theirs)) == fields(found)
    assert Detections.from_supervision(theirs, {2: "a", 5: "b"}).labels == ["a", "b"]
    assert len(Detections.from_supervision(Detections([]).to_supervision())) == 0
    assert Detections(BOXES, labels=["car", "bus"]).to_supervision().class_id.tolist() == [1, 0]


def test_to_dataframe(found, monkeypatch):
    if not find_spec("pandas"):
        monkeypatch.setitem(sys.modules, "pandas", SimpleNamespace(DataFrame=dict))
    table = found.to_dataframe()
    assert (
        " ".join(table)
        == "x0 y0 x1 y1 score label color color_confidence state state_confidence id"
    )
    assert [list(table[c]) for c in ("x1", "label", "id")] == [[38, 78], ["car", "bus"], [7, -1]]
    assert "id" not in Detections([]).to_dataframe()
