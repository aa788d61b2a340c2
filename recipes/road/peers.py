"""Three small COCO detectors in ONNX Runtime: the peers, of which YOLOX-nano is also the teacher.

The first two are reshaped to suit each picture, so they are not run on padding.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import cv2
import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray
from scipy.special import expit, softmax

from huelex.nn import Floats
from recipes.data import data_path

COCO = {0: "person", 1: "bike", 2: "car", 3: "bike", 5: "truck", 7: "truck", 9: "light", 11: "sign"}
_STRIDES = 8, 16, 32
_DECLARED = 416
_THRESHOLD = 0.02

Picture = NDArray[np.uint8]


class Found(NamedTuple):
    boxes: Floats
    scores: Floats
    labels: list[str]


def yolox(picture: Picture, width: int = 416) -> Found:
    planes, scale = _padded(picture, width, 114)
    (rows,) = _run("yolox_nano", planes)
    boxes, scores = decode_yolox(rows[0], *grid(*planes.shape[:2]))
    return _suppressed(boxes / scale, scores, picture)


def decode_yolox(rows: Floats, cells: NDArray[Any], strides: NDArray[Any]) -> tuple[Floats, Floats]:
    """The corners, in the input's pixels, and the score of each class, for rows of its output."""
    centers, halves = (rows[:, :2] + cells) * strides, np.exp(rows[:, 2:4]) * strides / 2
    return np.hstack([centers - halves, centers + halves]), rows[:, 4:5] * rows[:, 5:]


def nanodet(picture: Picture, width: int = 640) -> Found:
    planes, scale = _padded(picture, width, 0)
    planes = (planes - (103.53, 116.28, 123.675)) / (57.375, 57.12, 58.395)
    maps = _run("nanodet_m", planes)
    cells, strides = grid(*planes.shape[:2])
    reach = softmax(np.hstack(maps[3:]).reshape(-1, 4, 8), axis=2) @ np.arange(8)
    boxes = (np.tile(cells + 0.5, 2) + reach * (-1, -1, 1, 1)) * strides / scale
    return _suppressed(boxes, np.hstack(maps[:3])[0], picture)


def fastestdet(picture: Picture) -> Found:
    planes = cv2.resize(picture, (352, 352), interpolation=cv2.INTER_AREA)[..., ::-1] / 255
    (maps,) = _run("fastestdet", planes)
    rows, size = maps[0].reshape(85, -1).T, picture.shape[1::-1]
    centers = (np.indices((22, 22))[::-1].reshape(2, -1).T + np.tanh(rows[:, 1:3])) / 22 * size
    halves = expit(rows[:, 3:5]) * size / 2
    boxes = np.hstack([centers - halves, centers + halves])
    return _suppressed(boxes, rows[:, :1] ** 0.6 * rows[:, 5:] ** 0.4, picture)


PEERS: dict[str, Callable[[Picture], Found]] = {
    "YOLOX-nano, 416 wide": yolox,
    "NanoDet-m, 640 wide": nanodet,
    "FastestDet, 352 x 352": fastestdet,
}


def _padded(picture: Picture, width: int, fill: int) -> tuple[NDArray[Any], float]:
    """BGR with the longer side at `width`, padded to whole cells, and its scale."""
    scale = width / max(picture.shape)
    how = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    small = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=how)[..., ::-1]
    padding = [(0, -side % _STRIDES[-1]) for side in small.shape[:2]]
    return np.pad(small, [*padding, (0, 0)], constant_values=fill), scale


def grid(height: int, width: int) -> tuple[NDArray[Any], NDArray[Any]]:
    """The x and y of the cell, and the stride, for each row of the output."""
    cells = [np.indices((height // s, width // s))[::-1].reshape(2, -1).T for s in _STRIDES]
    return np.concatenate(cells), np.repeat(_STRIDES, [len(level) for level in cells])[:, None]


def _run(name: str, planes: NDArray[Any]) -> list[Floats]:
    session = _session(name, *planes.shape[:2])
    feed = np.ascontiguousarray(planes.transpose(2, 0, 1)[None], np.float32)
    return list(session.run(None, {session.get_inputs()[0].name: feed}))


@cache
def _session(name: str, height: int, width: int) -> Any:
    model = onnx.load(data_path("peers", f"{name}.onnx"))
    del model.graph.value_info[:], model.graph.input[1:]  # NanoDet lists its weights as inputs.
    for output in model.graph.output:
        output.type.tensor_type.ClearField("shape")
    sides = model.graph.input[0].type.tensor_type.shape.dim
    if sides[2].dim_value == _DECLARED:
        sides[2].dim_value, sides[3].dim_value = height, width
        # NanoDet's channel shuffles spell out the sizes of their maps.
        constants = [x.attribute[0].t for x in model.graph.node if x.op_type == "Constant"]
        for tensor in [*model.graph.initializer, *constants]:
            shape = onnx.numpy_helper.to_array(tensor).copy()
            if shape.dtype == np.int64 and shape.shape in ((4,), (5,)) and shape[-1] == shape[-2]:
                shape[-2:] = shape[-2:] * (height, width) // _DECLARED
                tensor.CopyFrom(onnx.numpy_helper.from_array(shape, tensor.name))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.enable_cpu_mem_arena = 1, False
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def _suppressed(boxes: NDArray[Any], scores: NDArray[Any], picture: Picture) -> Found:
    """What non-maximum suppression leaves of the road classes."""
    names = np.array(list(COCO.values()))
    cells, columns = np.nonzero(scores[:, list(COCO)] >= _THRESHOLD)
    scores, labels = scores[:, list(COCO)][cells, columns], names[columns]
    boxes = boxes[cells].clip(0, picture.shape[1::-1] * 2).astype(np.float32)
    sized = np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]]).tolist()
    kinds = np.unique(labels, return_inverse=True)[1].tolist()
    kept = list(cv2.dnn.NMSBoxesBatched(sized, scores.tolist(), kinds, 0, 0.5))
    return Found(boxes[kept], scores[kept].astype(np.float32), labels[kept].tolist())
