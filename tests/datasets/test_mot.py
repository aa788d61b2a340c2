import numpy as np
import pytest

from huelex.media.annotations import read_scenes
from tests.datasets.trees import objects, with_warning, write

FRAMES = {"img1/000001.png": None, "img1/000002.png": None}
BOX = [-5, 20, 25.5, 60]
WANTED = {"000001.png": [], "000002.png": [("pedestrian", BOX)]}


@pytest.mark.parametrize(
    "text",
    [
        "2,1,-5,20,30.5,40,1,1,0.86\n",
        "2,1,-5,20,30.5,40,1,7.3,3,0\r\n",
        "2, -1, -5, 20, 30.5, 40, 0.9, -1, -1, -1",
        "2 1 -5 20 30.5 40",
        "2;1;-5;20;30,5;40;1;1;1;\n;;;;\n",
        '"2","1","\u22125","20","\uff13\uff10\uff0e5","40"',
    ],
)
def test_each_form_of_a_row(tmp_path, text):
    write(tmp_path / "seq", FRAMES | {"gt/gt.txt": text, "det/det.txt": text})
    for source in ("", "seq", "seq/gt/gt.txt", "seq/det/det.txt"):
        assert objects(tmp_path / source) == WANTED


def test_flags_classes_and_visibility(tmp_path):
    rows = ["1,1,1", "1,3,0.2", "0,1,1", "0,8,1", "0,9,1"]
    write(tmp_path, FRAMES | {"gt/gt.txt": "".join(f"1,1,5,5,20,20,{row}\n" for row in rows)})
    scene = read_scenes(tmp_path, max_occlusion=0.5)[0]
    assert (scene.labels, len(scene.ignored)) == (("pedestrian", "car"), 2)
    assert np.array_equal(scene.difficult, [0, 1])


def test_cvats_names_and_pictures_in_their_natural_order(tmp_path):
    files = {f"rgb/frame{n}.png": None for n in (0, 9, 10)}
    files |= {"seqinfo.ini": "[Sequence]\nimDir=rgb", "gt/labels.txt": "cat\ndog\n"}
    found = objects(write(tmp_path, files | {"gt/gt.txt": "2,1,-5,20,30.5,40,1,2,1"}))
    assert found == {"frame0.png": [], "frame9.png": [("dog", BOX)], "frame10.png": []}


def test_strays_are_skipped_and_counted_in_one_warning(tmp_path):
    text = "1,1,5,5,0,9\n3,1,5,5,9,9\n1,1,-90,5,9,9\n1,1\n2,1,-5,20,30.5,40"
    text += '\n1,1,5,5,"1,100",9\n1;1;5,5;5;1.100;9'
    found, warning = with_warning(write(tmp_path, FRAMES | {"gt/gt.txt": text}))
    assert found == WANTED
    assert "boxes skipped: 6" in warning


def test_faults_name_their_cause(tmp_path):
    write(tmp_path, {"gt/gt.txt": "0,1,5,5,9,9\n1,1,5,5,9,9"})
    with pytest.raises(ValueError, match="no folder img1"):
        read_scenes(tmp_path)
    with pytest.raises(ValueError, match="line 1: the frame is 0, but MOT counts frames from 1"):
        read_scenes(write(tmp_path, FRAMES))
    with pytest.raises(ValueError, match="is empty"):
        read_scenes(write(tmp_path, {"gt/gt.txt": ""}))
