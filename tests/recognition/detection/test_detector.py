import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

import huelex
from huelex.color import to_i420
from huelex.nn import Network, read_archive, write_archive
from huelex.recognition import Detector
from huelex.recognition.detection import Detection
from huelex.recognition.detection._geometry import iou
from huelex.recognition.export import export
from tests.recognition.detection import toys


def table(found):
    return found.boxes.tolist(), found.scores.tolist(), found.labels, found.colors


def names(found):
    return sorted(
        f"{color} {label}" for color, label in zip(found.colors, found.labels, strict=True)
    )


def test_the_saved_detector_of_version_1_finds_and_names_objects(detector, pair):
    found = detector.detect(pair)
    assert detector.labels == ("ball", "crate")
    assert names(found) == ["blue crate", "red ball"]
    truth = np.array([box for _, _, box in toys.PAIR], np.float32)
    assert iou(found.boxes[np.argsort(found.labels)], truth).diagonal().min() > 0.8
    assert "red ball" in repr(found)
    assert found.scores[0] >= found.scores[1] >= 0.5


def test_detections_iterate_index_and_filter(detector, pair):
    found = detector.detect(pair)
    first, last = found
    assert isinstance(first, Detection)
    assert first[1:] == found[0][1:] == found[np.int64(-2)][1:]
    assert (last.box.tolist(), last.score, last.label, last.color) == tuple(
        column[1] for column in table(found)
    )
    assert (last.color_confidence, last.id) == (found.color_confidences[1], None)
    for index in (found.scores < found.scores[0], [False, True], slice(1, None), [1]):
        assert table(found[index]) == tuple(column[1:] for column in table(found))
    assert names(found[np.isin(found.labels, ["ball"])]) == ["red ball"]
    assert found[found.scores > 1].boxes.shape == found[[]].boxes.shape == (0, 4)
    for index in (2, [True], [[0]]):
        with pytest.raises(IndexError):
            found[index]
    with pytest.raises(TypeError, match="isin"):
        found[found.labels == "ball"]


def test_every_form_of_the_pixels_gives_the_same(detector, pair, threads):
    wanted = table(detector.detect(pair, threads=1))
    opaque = np.dstack([pair, np.full(pair.shape[:2], 255, np.uint8)])
    for form in (pair, pair / 255, pair * np.uint16(257), opaque, np.asfortranarray(pair)):
        assert table(detector.detect(form, threads=threads)) == wanted
    assert table(detector.detect(pair[..., ::-1].copy(), layout="bgr")) == wanted
    assert table(detector.detect(Image.fromarray(pair))) == wanted


def test_a_yuv_frame_gives_what_its_rgb_does(detector, pair):
    planes = to_i420(pair).ravel()
    y, u, v = np.split(planes, [len(planes) * 4 // 6, len(planes) * 5 // 6])
    frame = huelex.Frame.from_yuv(
        y.reshape(128, 192), u.reshape(64, 96), v.reshape(64, 96), "bt709"
    )
    assert names(detector.detect(frame)) == ["blue crate", "red ball"]
    assert table(detector.detect(frame)) == table(detector.detect(frame.rgb()))


def test_a_region_is_searched_as_if_cut_out(detector, pair):
    found = detector.detect(pair, region=(90, 40, 999, 120))
    assert names(found) == ["blue crate"]
    cut = detector.detect(pair[40:120, 90:])
    np.testing.assert_allclose(found.boxes, cut.boxes + np.array([90, 40, 90, 40]), atol=1e-4)


def test_sizes_limit_what_is_found(detector, pair):
    assert names(detector.detect(pair, min_size=50)) == ["blue crate"]
    assert names(detector.detect(pair, max_size=48)) == ["red ball"]
    assert names(detector.detect(pair, min_size=36, max_size=44)) == ["red ball"]
    tiny = toys.picture([("ball", "red", (50, 50, 60, 60))])
    assert names(detector.detect(tiny, min_size=8)) == ["red ball"]


def test_a_crowd_needs_more_candidates(detector):
    corners = [(x, y) for x in range(10, 720, 45) for y in range(10, 450, 45)]
    crowd = toys.picture([("ball", "red", (x, y, x + 26, y + 26)) for x, y in corners], (740, 460))
    assert len(detector.detect(crowd, candidates=20)) <= 20
    assert detector.detect(crowd, candidates=2000).labels.count("ball") == len(corners)


@pytest.mark.parametrize("shape", [(0, 0), (1, 1), (15, 400), (400, 3), (64, 64)])
def test_a_frame_without_objects_gives_empty_arrays(detector, shape):
    found = detector.detect(np.full((*shape, 3), 120, np.uint8))
    assert (found.boxes.shape, found.scores.shape, found.labels) == ((0, 4), (0,), [])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"threshold": 50}, "threshold"),
        ({"threshold": np.nan}, "threshold"),
        ({"region": (1, 2, 3)}, "four numbers"),
        ({"region": (50, 50, 20, 90)}, "x0 < x1"),
        ({"region": (np.nan, 0, 20, 90)}, "NaN"),
        ({"region": (0.1, 0.1, 1.003, 0.9)}, "fractions"),
        ({"region": (0, 0, 1, 1)}, "fractions"),
        ({"region": (500, 0, 600, 90)}, "outside"),
        ({"min_size": 2}, "min_size"),
        ({"min_size": np.inf}, "finite"),
        ({"min_size": 40, "max_size": 20}, "not below"),
        ({"candidates": 0}, "candidates"),
        ({"layout": "native"}, "native|sRGB"),
    ],
)
def test_bad_options_are_explained(detector, pair, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        detector.detect(pair / 255, **options)


def test_a_batch_is_refused(detector, pair):
    with pytest.raises(ValueError, match="H, W"):
        detector.detect(np.stack([pair, pair]))


def test_eight_threads_share_a_detector_from_its_first_call(detector):
    pictures = [toys.scene(seed).image[: 128 - 4 * seed] for seed in range(8)]
    shared, start = Detector.load(toys.SAVED), threading.Barrier(8)

    def work(_):
        start.wait()
        return [table(shared.detect(picture)) for picture in pictures]

    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(work, range(8)))
    assert results == [[table(detector.detect(picture)) for picture in pictures]] * 8


def test_saving_and_pickling_keep_the_answers(detector, pair, tmp_path):
    detector.save(tmp_path / "copy.huelex")
    for copy in (Detector.load(tmp_path / "copy.huelex"), pickle.loads(pickle.dumps(detector))):
        assert table(copy.detect(pair)) == table(detector.detect(pair))
    with pytest.raises(FileExistsError):
        detector.save(tmp_path / "copy.huelex")


def test_the_networks_are_public_objects(detector):
    search, confirm = detector.networks
    assert isinstance(search, Network)
    assert (search.input_ports[0].width, confirm.outputs) == (25, 10)


def test_colours_come_from_the_given_lexicon(pair):
    lexicon = huelex.load().rename("red", "rouge")
    assert "rouge" in Detector.load(toys.SAVED, lexicon).detect(pair).colors


def test_files_that_are_not_detectors_are_explained(tmp_path):
    with pytest.raises(FileNotFoundError, match="road"):
        Detector.load("raod")
    path, entries = tmp_path / "model.huelex", read_archive(toys.SAVED)
    for changes, message in [
        ({"detector": ["ball"]}, "five values"),
        ({"search": entries["confirm"]}, "dense"),
        ({"min_size": np.array([np.nan])}, "min_size"),
        ({"confirm": ["text"]}, "confirm"),
    ]:
        write_archive(path, entries | changes, overwrite=True)
        with pytest.raises(ValueError, match=f"model.huelex: .*{message}"):
            Detector.load(path)
    export("photo", path, overwrite=True)
    with pytest.raises(ValueError, match="holds no detector"):
        Detector.load(path)
    path.write_bytes(toys.SAVED.read_bytes()[:-9])
    with pytest.raises(ValueError, match="damaged"):
        Detector.load(path)
