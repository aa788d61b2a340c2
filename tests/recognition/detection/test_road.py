"""The shipped detector. The floors catch a regression, and are no measure of it."""

from itertools import islice

import numpy as np
import pytest

import huelex
from huelex.media.annotations import read_scenes
from huelex.recognition import Detector
from huelex.recognition.detection import evaluate_detector
from huelex.recognition.detection._geometry import iou
from tests.cli.commands import succeeds


@pytest.fixture(scope="module")
def road():
    return Detector.load("Road")


def test_its_file_for_other_programs_is_small_and_whole(road, tmp_path):
    succeeds("export", "road", "-o", tmp_path / "road.huelex")
    assert (tmp_path / "road.huelex").stat().st_size < 2_000_000
    copy = Detector.load(tmp_path / "road.huelex")
    assert copy.labels == road.labels == ("car", "truck", "person", "bike", "light", "sign")
    assert copy.settings == road.settings
    assert set(copy.classifiers["light"].states) == {"red", "yellow", "green", "off"}
    assert len(copy.classifiers["sign"].states) == 43


@pytest.mark.parametrize("level", [0, 128, 255])
def test_a_blank_frame_shows_nothing(road, level):
    assert len(road.detect(np.full((360, 640, 3), level, np.uint8))) == 0


def test_yuv_and_rgb_show_the_same_cars(road, data_dir):
    [frame] = islice(huelex.read_video(data_dir / "traffic" / "solidWhiteRight.mp4"), 100, 101)
    best = road.detect(frame, labels="car")[:2].boxes
    nearest = np.float32([[152, 292, 227, 341], [0, 293, 97, 392]])
    assert (iou(nearest, best).max(axis=1) > 0.6).all()
    assert (iou(best, road.detect(frame.rgb()).boxes).max(axis=1) > 0.9).all()


def test_cars_from_another_camera(road, data_dir):
    folder, classes = data_dir / "traffic" / "frames_kitti", {"car": ["Car", "Van"]}
    scenes = read_scenes(folder, classes=classes, max_truncation=0.3, max_occlusion=1)
    result = evaluate_detector(road, scenes, min_height=40)["car"]
    assert result.objects > 40
    assert result.average > 0.88


def test_red_signs_are_found_and_read(road, data_dir):
    """These frames have boxes for no other signs, so only the recall can be told."""
    scenes = read_scenes(data_dir / "traffic" / "frames_gtsdb", classes={"sign": ["red_sign"]})
    states = []
    for scene in scenes:
        found = road.detect(scene.image, threshold=0.1, labels="sign")
        states += found[(iou(found.boxes, scene.boxes) > 0.5).any(axis=1)].states
    assert len(states) > 0.75 * sum(len(scene.boxes) for scene in scenes) > 24
    assert states.count(None) < 0.2 * len(states)
