import json

import av
import numpy as np
import pytest
from PIL import Image

import huelex
from huelex.media.drawing import draw_detections
from huelex.nn import read_archive
from huelex.recognition import Detector
from tests.cli.commands import fails, huelex_command, succeeds
from tests.recognition.detection import tiles, toys

TOYS = ("--detector", toys.SAVED)


@pytest.fixture
def photo(tmp_path, pair):
    Image.fromarray(pair).save(tmp_path / "photo.png")
    return tmp_path / "photo.png"


@pytest.fixture
def clip(tmp_path):
    with av.open(tmp_path / "clip.mp4", "w") as container:
        stream = container.add_stream("libx264", 10, width=192, height=128)
        for x in range(20, 60, 5):
            picture = toys.picture([("ball", "blue", (x, 40, x + 44, 84))])
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture)))
        container.mux(stream.encode())
    return tmp_path / "clip.mp4"


def labelled(folder, seeds):
    folder.mkdir()
    rows = ["file,x0,y0,x1,y1,label"]
    for seed in seeds:
        scene = toys.scene(seed)
        Image.fromarray(scene.image).save(folder / f"{seed}.png")
        for box, label in zip(scene.boxes, scene.labels, strict=True):
            rows.append(",".join([f"{seed}.png", *map(str, box), label.title()]))
    (folder / "boxes.csv").write_text("\n".join(rows))
    return folder


def parsed(text):
    return [json.loads(line) for line in text.splitlines()]


def test_a_picture_gives_what_the_library_does(detector, pair, photo):
    rows, found = parsed(succeeds("detect", photo, *TOYS)), detector.detect(pair)
    assert [(r["class"], r["color"]) for r in rows] == list(
        zip(found.labels, found.colors, strict=True)
    )
    np.testing.assert_allclose([row["box"] for row in rows], found.boxes, atol=0.051)
    [row] = parsed(succeeds("detect", photo, *TOYS, "--region", "0,0,90,128"))
    assert (row["class"], row["time"], row["frame"]) == ("ball", 0, 0)


def test_states_are_written_and_drawn_and_classes_chosen(tmp_path):
    picture = tiles.picture([(tiles.RED, 8, 20, 12), (tiles.GREEN, 96, 36, 36)])
    huelex.write_image(tmp_path / "tiles.png", picture)
    detector = tiles.detector(exclusive=())
    detector.save(tmp_path / "tiles.huelex")
    command = "detect", tmp_path / "tiles.png", "-d", tmp_path / "tiles.huelex"
    rows = parsed(succeeds(*command, "--class", "tile"))
    assert {(row["class"], row["state"]) for row in rows} == {("tile", None), ("tile", "green")}
    assert {row["class"] for row in parsed(succeeds(*command, "--class", "slab"))} == {"slab"}
    assert "no label 'car'" in fails(*command, "--class", "tile, car")

    lit = huelex.Detections([(20, 30, 60, 70)], labels="light", colors="black", states="green")
    lexicon = detector.lexicon
    assert np.array_equal(
        draw_detections(picture, lit)[69, 30], lexicon.colors[lexicon.index("green")]
    )


def test_a_video_gives_lines_and_an_annotated_copy(clip, tmp_path):
    lines, video = tmp_path / "found.jsonl", tmp_path / "found.mp4"
    result = huelex_command("detect", clip, *TOYS, "-o", video, "--json", lines)
    assert (result.exit_code, result.stdout) == (0, "")
    assert "99th percentile" in result.stderr
    rows = parsed(lines.read_text())
    assert [row["time"] for row in rows] == pytest.approx(np.arange(8) / 10)
    assert {(row["id"], row["color"], row["class"]) for row in rows} == {(1, "blue", "ball")}
    assert rows[-1]["box"] == pytest.approx([55, 40, 99, 84], abs=5)
    assert len(list(huelex.read_video(video))) == 8
    succeeds("detect", clip, *TOYS, "-o", tmp_path / "same.JSONL")
    assert (tmp_path / "same.JSONL").read_text() == lines.read_text()


def test_drawing_frames_each_object_in_its_colour_on_a_copy(detector, pair):
    picture, found = pair.copy(), detector.detect(pair)
    drawn = draw_detections(picture, found)
    assert np.array_equal(picture, pair)
    lexicon = detector.lexicon
    for (x0, _, _, y1), term in zip(found.boxes.round().astype(int), found.colors, strict=True):
        assert np.array_equal(drawn[y1 - 1, x0 + 5], lexicon.colors[lexicon.index(term)])
    assert draw_detections(picture[:9, :9], found).shape == (9, 9, 3)


def test_mistakes_are_explained_and_nothing_is_lost(photo, tmp_path):
    model = tmp_path / "model.huelex"
    model.write_bytes(toys.SAVED.read_bytes())
    assert "never overwritten" in fails(
        "detect", photo, "-d", model, "--json", model, "--overwrite"
    )
    assert "never overwritten" in fails("detect", photo, "-o", photo, "--overwrite")
    assert "exists" in fails("detect", photo, "--json", model)
    assert "not a huelex model" in fails("detect", photo, "-d", photo)
    assert "outside" in fails("detect", photo, "--region", "900,0,999,99", "-o", tmp_path / "x.png")
    assert sorted(tmp_path.iterdir()) == [model, photo]
    assert model.read_bytes() == toys.SAVED.read_bytes()


def test_export(tmp_path):
    succeeds("export", "photo", "-o", tmp_path / "photo.huelex")
    succeeds("export", toys.SAVED, "-o", tmp_path / "toys.huelex")
    assert list(read_archive(tmp_path / "photo.huelex")) == ["lexicon"]
    assert Detector.load(tmp_path / "toys.huelex").labels == ("ball", "crate")


def test_train(tmp_path):
    sources = labelled(tmp_path / "a", range(3)), labelled(tmp_path / "b", [3]) / "boxes.csv"
    model = tmp_path / "model.huelex"
    options = ("--class", "toy=ball,crate", "--steps", 10, "--min-size", 20)
    assert "toy (8 boxes), from 4" in succeeds(
        "train", "--detector", *sources, "-o", model, *options
    )
    assert (Detector.load(model).labels, Detector.load(model).min_size) == (("toy",), 20)
    assert "exists" in fails("train", "--detector", *sources, "-o", model)
    assert "--epochs" in fails("train", "--detector", *sources, "-o", model, "--epochs", 3)
    assert "--detector" in fails("train", sources[0], "-o", model, "--steps", 10)


def test_evaluate(tmp_path):
    folder = labelled(tmp_path / "frames", range(300, 306))
    results = json.loads(succeeds("evaluate", folder, *TOYS, "--json"))
    assert [result["average_precision"] for result in results.values()] == [1, 1]
    assert sum(result["objects"] for result in results.values()) == 12
    assert "ball: average precision 0.000" in succeeds(
        "evaluate", folder, *TOYS, "--class", "ball=crate"
    )
    assert "--class NAME=LABEL" in fails("evaluate", folder, "--detector", "road")


def test_a_yolo_set_trains_on_one_part_and_is_scored_on_the_other(tmp_path):
    for part, seeds in (("train", range(3)), ("valid", range(300, 302))):
        for seed in seeds:
            scene, stem = toys.scene(seed), tmp_path / part / str(seed)
            stem.parent.mkdir(exist_ok=True)
            Image.fromarray(scene.image).save(stem.with_suffix(".png"))
            corners = scene.boxes / [192, 128, 192, 128]
            rows = [
                f"{int(label == 'crate')} {x0} {y0} {x1} {y0} {x1} {y1} {x0} {y1}\n"
                for label, (x0, y0, x1, y1) in zip(scene.labels, corners, strict=True)
            ]
            stem.with_suffix(".txt").write_text("".join(rows))
    config = tmp_path / "data.yaml"
    config.write_text("train: train\nval: valid\nnames: [ball, crate]")
    train = "train", "--detector", config, "--steps", 10, "--overwrite", "-o"
    assert "from 3 frames" in succeeds(*train, tmp_path / "model.huelex")
    assert "never overwritten" in fails(*train, tmp_path / "train/0.txt")
    for options, frames in (((), 2), (("--split", "train"), 3)):
        results = json.loads(succeeds("evaluate", config, *TOYS, "--json", *options)).values()
        assert {(r["frames"], r["average_precision"]) for r in results} == {(frames, 1)}
