"""YOLOX-nano (Ge et al., 2021) as a peer, from the data's `peers/yolox_nano.onnx`."""

import cv2
import numpy as np
import onnx

from recipes.road.peers import decode_yolox, grid

WIDTH, MAX_STRIDE = 416, 32
CAR = 2  # among COCO's classes


class Yolox:
    """The network reshaped to suit frames of one size, so that it is not timed on padding."""

    def __init__(self, path, width, height):
        self.scale = WIDTH / width
        self.rows = round(height * self.scale)
        padded = -(-self.rows // MAX_STRIDE) * MAX_STRIDE
        self.cells, self.strides = grid(padded, WIDTH)
        self.input = np.full((1, 3, padded, WIDTH), 114, np.float32)

        model = onnx.load(path)
        del model.graph.value_info[:]
        model.graph.input[0].type.tensor_type.shape.dim[2].dim_value = padded
        model.graph.output[0].type.tensor_type.shape.dim[1].dim_value = len(self.cells)
        self.model = model.SerializeToString()

    def encode(self, rgb):
        """The network's input for a frame. The array is reused."""
        return self._fill(cv2.resize(rgb, (WIDTH, self.rows)))

    def encode_i420(self, y, u, v):
        """The same from planes. OpenCV takes them for BT.601, which hardly changes a box."""
        planes = [cv2.resize(y, (WIDTH, self.rows))]
        planes += [cv2.resize(plane, (WIDTH // 2, self.rows // 2)) for plane in (u, v)]
        i420 = np.concatenate(planes, None).reshape(-1, WIDTH)
        return self._fill(cv2.cvtColor(i420, cv2.COLOR_YUV2RGB_I420))

    def _fill(self, small):
        for plane, values in zip(self.input[0, ::-1], cv2.split(small), strict=True):
            plane[: self.rows] = values
        return self.input

    def decode(self, output, threshold=0.3):
        """The boxes (x, y, width, height), scores and classes that NMS leaves."""
        likely = np.flatnonzero(output[0, :, 4] >= threshold)
        boxes, scores = decode_yolox(output[0, likely], self.cells[likely], self.strides[likely])
        boxes[:, 2:] -= boxes[:, :2]
        boxes, scores, classes = boxes / self.scale, scores.max(axis=1), scores.argmax(axis=1)
        kept = list(cv2.dnn.NMSBoxesBatched(boxes, scores, classes, threshold, 0.45))
        return boxes[kept], scores[kept], classes[kept]
