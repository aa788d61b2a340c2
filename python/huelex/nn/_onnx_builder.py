"""A short way to write ONNX nodes. Maps are (N, C, H, W)."""

from typing import Any

import numpy as np

from huelex._extras import require

OPSET = 17


class Builder:
    """``b("Add", x, 1.0)`` adds a node and returns the name of its result.

    A string is a tensor, and anything else a constant: float32 if it is real.
    """

    def __init__(self, prefix: str = "") -> None:
        self.onnx = require("onnx", "onnx")
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self._prefix = prefix

    def __call__(self, op: str, *inputs: Any, **attributes: Any) -> str:
        names = [x if isinstance(x, str) else self.constant(x) for x in inputs]
        output = attributes.pop("output", f"{self._prefix}/{op}_{len(self.nodes)}")
        self.nodes.append(self.onnx.helper.make_node(op, names, [output], output, **attributes))
        return str(output)

    def constant(self, value: Any) -> str:
        array = np.asarray(value)
        array = array.astype(np.float32) if array.dtype.kind == "f" else array
        name = f"{self._prefix}/constant_{len(self.constants)}"
        self.constants.append(self.onnx.numpy_helper.from_array(array, name))
        return name

    def floats(self, x: str) -> str:
        return self("Cast", x, to=self.onnx.TensorProto.FLOAT)

    def channels(self, x: str, start: int, end: int) -> str:
        return self("Slice", x, [start], [end], [1])

    def side(self, x: str, axis: int) -> str:
        """The length of an axis, as an integer scalar."""
        return self("Gather", self("Shape", x), axis)

    def mix(self, x: str, matrix: Any, offset: Any = None) -> str:
        """Multiply each pixel by a matrix (outputs, inputs), and add an offset."""
        weights = np.asarray(matrix, float)[:, :, None, None]
        return self("Conv", x, weights, *([] if offset is None else [np.asarray(offset, float)]))

    def resize(self, x: str, height: Any, width: Any) -> str:
        """Area means, at least one pixel wide, as a product with a matrix on each side."""
        down, across = (
            self._area_weights(self.side(x, axis), side) for axis, side in ((2, height), (3, width))
        )
        return self("MatMul", self("MatMul", down, x), self("Transpose", across))

    def _area_weights(self, inputs: str, outputs: Any) -> str:
        n, m = self.floats(inputs), self.floats(self("Identity", outputs))
        step = self("Div", n, m)
        width = self("Max", step, 1.0)
        centers = self("Mul", self("Unsqueeze", self("Range", 0.5, m, 1.0), [1]), step)
        low = self(
            "Clip", self("Sub", centers, self("Mul", width, 0.5)), 0.0, self("Sub", n, width)
        )
        cells = self("Range", 0.0, n, 1.0)
        high = self("Min", self("Add", low, width), self("Add", cells, 1.0))
        return self("Div", self("Relu", self("Sub", high, self("Max", low, cells))), width)
