"""The colour of 100 vehicles in a frame, beside Intel's network for the same job."""

from collections import defaultdict

import cv2
import fast_colorthief
import numpy as np
import pytest

import huelex
from bench.conftest import rotating
from bench.pictures import i420
from huelex import _core
from huelex.reference import regions
from recipes.data import read_rows
from tests.naming.shipped import describe_model

PEER = "vehicle-attributes-0039 in OpenVINO"
THIEF = "fast-colorthief at quality 10, crops ready"


@pytest.fixture(scope="module")
def streets(data_dir):
    """1080p frames of 3 x 3 dash-cam pictures, each with its 100 largest cars."""
    if not (data_dir / "peers").exists():
        pytest.skip("HUELEX_DATA holds neither the road frames nor the peer")
    cars = defaultdict(list)
    for row in read_rows("road", "bdd", "boxes.csv"):
        if row["label"] == "car":
            cars[row["file"]].append([float(row[edge]) for edge in ("x0", "y0", "x1", "y1")])
    busy = [file for file, boxes in cars.items() if len(boxes) >= 20]
    frames = []
    for files in np.reshape(busy[:54], (6, 9)):
        tiles = np.array([huelex.read_image(data_dir / "road" / "bdd" / file) for file in files])
        image = tiles.reshape(3, 3, 360, 640, 3).swapaxes(1, 2).reshape(1080, 1920, 3)
        boxes = np.vstack(
            [np.add(cars[f], [640 * (k % 3), 360 * (k // 3)] * 2) for k, f in enumerate(files)]
        )
        largest = np.argsort(-(boxes[:, 2:] - boxes[:, :2]).prod(axis=1))[:100]
        frames.append((image, boxes[largest].round().astype(int).clip(0)))
    return frames


def intels_network(file, batch, threads):
    """A call on an RGB frame and its boxes. OpenVINO converts the bytes, and picks a precision."""
    import openvino
    from openvino.preprocess import ColorFormat, PrePostProcessor

    core = openvino.Core()
    model = core.read_model(file)
    model.reshape([batch, 3, 72, 72])
    steps = PrePostProcessor(model)
    tensor = steps.input().tensor().set_element_type(openvino.Type.u8)
    tensor.set_layout(openvino.Layout("NHWC")).set_color_format(ColorFormat.RGB)
    steps.input().preprocess().convert_element_type().convert_color(ColorFormat.BGR)
    steps.input().model().set_layout(openvino.Layout("NCHW"))
    settings = {"INFERENCE_NUM_THREADS": threads}
    if _core.isa() == "avx2":  # or it would pick bfloat16 where the processor has that, and fail
        settings["INFERENCE_PRECISION_HINT"] = "f32"
    compiled = core.compile_model(steps.build(), "CPU", settings)
    request, crops = compiled.create_infer_request(), np.empty((100, 72, 72, 3), np.uint8)

    def run(image, boxes):
        for crop, (x0, y0, x1, y1) in zip(crops, boxes, strict=True):
            cv2.resize(image[y0:y1, x0:x1], (72, 72), crop)
        parts = crops.reshape(-1, batch, 72, 72, 3)
        return [request.infer(part, share_inputs=True)["color"].argmax(1) for part in parts]

    return run


@pytest.mark.parametrize("form", ["RGB", "YUV"])
def test_boxes(race, data_dir, streets, threads, form):
    lexicon = huelex.load()
    frames = [(i420(image)[1] if form == "YUV" else image, boxes) for image, boxes in streets]
    peers = {}
    for batch in (10, 100):
        run = intels_network(data_dir / "peers" / "vehicle-attributes-0039.xml", batch, threads)
        peers[f"{PEER}, batches of {batch}"] = rotating(lambda a, run=run: run(*a), streets)
    rgba = [(cv2.cvtColor(image, cv2.COLOR_RGB2RGBA), boxes) for image, boxes in streets]
    crops = [[a[y0:y1, x0:x1].copy() for x0, y0, x1, y1 in boxes] for a, boxes in rgba]
    found, (frame, boxes) = race(
        f"describe, 100 cars in 1080p {form}",
        rotating(lambda a: (lexicon.describe(*a, threads=threads), a), frames),
        peers,
        dict.fromkeys(peers, 20),
        {THIEF: rotating(lambda a: [fast_colorthief.get_dominant_color(c, 10) for c in a], crops)},
    )
    image = frame.rgb() if form == "YUV" else frame
    for region, box in zip(found[::10], boxes[::10], strict=True):
        expected, _ = regions.estimate_box(describe_model(), image, box, lexicon.parameters)
        assert region.color == pytest.approx(tuple(expected.colors[0]), abs=2)
