"""Each operator in ONNX's. A method has the name of its operator, and gives the raw result."""

from typing import Any

import numpy as np

from huelex.nn._calibration import MAX_LEVEL, int8_weights
from huelex.nn._graph import Graph, Node, bias_of, float_weights
from huelex.nn._network import Network
from huelex.nn._onnx_builder import Builder


class Operators:
    """See `to_onnx` for `exact`."""

    def __init__(self, builder: Builder, graph: Graph, exact: bool) -> None:
        self._b, self._graph, self._exact = builder, graph, exact
        names = [node.name for node in graph.inputs + graph.nodes]
        ports = Network(Graph(graph.inputs, graph.nodes, names)).output_ports
        self.ports = {port.name: port for port in ports}

    def apply(self, node: Node, inputs: list[str]) -> str:
        """The node's result: activated, and rounded if it is int8."""
        x = getattr(self, node.op)(node, *inputs)
        if node.op == "append_means":
            return self.rounded(node, x)
        pooled = node.op == "convolution" and node["pool"]
        # Runtimes fuse a convolution only with what follows it at once. ReLU commutes with pooling.
        if pooled and node["activation"] in ("none", "relu"):
            x = self.rounded(node, self._activate(node, x), clip=False)
            x = self._b("MaxPool", x, kernel_shape=[2, 2], strides=[2, 2])
        elif pooled:
            x = self._activate(node, self._b("MaxPool", x, kernel_shape=[2, 2], strides=[2, 2]))
        else:
            x = self._activate(node, x)
        return self.rounded(node, x)

    def grid(self, node: Node) -> tuple[np.float32, np.uint8]:
        """The scale and zero point in the file."""
        factor = 1 if self._exact else 2
        return np.float32(node["scale"] / factor), np.uint8(node["zero_point"] * factor)

    def rounded(self, node: Node, x: str, clip: bool = True) -> str:
        if not node["scale"]:
            return x
        levels = self._b("QuantizeLinear", x, *self.grid(node))
        if self._exact and clip:
            levels = self._b("Clip", levels, np.uint8(0), np.uint8(MAX_LEVEL))
        return self._b("DequantizeLinear", levels, *self.grid(node))

    def _activate(self, node: Node, x: str) -> str:
        b = self._b
        match kind := node["activation"]:
            case "none":
                return x
            case "relu" | "sigmoid" | "tanh" | "softsign":
                return b(kind.title(), x)
            case "relu6":
                return b("Clip", x, 0.0, 6.0)
            case "leaky_relu":
                return b("LeakyRelu", x, alpha=float(node["slope"]))
            case "hard_sigmoid":
                return b("HardSigmoid", x, alpha=1 / 6, beta=0.5)
            case "hard_swish":
                return b("HardSwish", x)
            case "silu":
                return b("Mul", x, b("Sigmoid", x))
            case "winner_take_most":
                gamma, magnitudes = float(node["gamma"]), b("Abs", x)
                scaled = b("Mul", b("ReduceMax", magnitudes, axes=[1]), gamma)
                threshold = b("Add", scaled, (1 - gamma) * node["theta"])
                return b.floats(b("Greater", magnitudes, threshold))
        raise ValueError(f"node {node.name!r}: the activation {kind} has no ONNX form")

    def _convolve(self, node: Node, x: str, pads: list[int], depthwise: bool) -> str:
        def arranged(weights: Any) -> Any:
            return (weights[:, :, None] if depthwise else weights).transpose(3, 2, 0, 1)

        b, source = self._b, self._graph[node.inputs[0]]
        weights, bias = arranged(float_weights(node)), bias_of(node)
        filters: list[Any] = [weights, bias]
        if source["scale"]:
            levels, scales = int8_weights(node)
            # A filter of next to nothing gets a coarser scale, so that its bias fits 32 bits.
            coarser = np.maximum(scales, np.abs(bias) / self.grid(source)[0] / 2**30)
            levels = np.rint(levels * (scales / coarser)).astype(np.int8)
            units = coarser * self.grid(source)[0]
            filters = [
                b(
                    "DequantizeLinear",
                    arranged(levels),
                    coarser,
                    np.zeros(len(bias), np.int8),
                    axis=0,
                ),
                b("DequantizeLinear", np.rint(bias / units).astype(np.int32), units, axis=0),
            ]
        return b(
            "Conv",
            x,
            *filters,
            kernel_shape=weights.shape[2:],
            strides=[node["stride"]] * 2,
            dilations=[node["dilation"]] * 2,
            pads=pads,
            group=len(weights) if depthwise else 1,
        )

    def convolution(self, node: Node, x: str) -> str:
        pads, inputs = list(node["padding"]), node["weights"].shape[2]
        if inputs < self.ports[node.inputs[0]].channels:
            x = self._b.channels(x, 0, inputs)
        if node["replicate"]:
            x, pads = self._b("Pad", x, [0, 0, *pads[:2], 0, 0, *pads[2:]], mode="edge"), [0] * 4
        return self._convolve(node, x, pads, depthwise=False)

    def depthwise_convolution(self, node: Node, x: str) -> str:
        return self._convolve(node, x, list(node["padding"]), depthwise=True)

    def _pool(self, op: str, node: Node, x: str) -> str:
        size, stride = [node["size"]] * 2, [node["stride"]] * 2
        return self._b(op, x, kernel_shape=size, strides=stride, pads=list(node["padding"]))

    def max_pool(self, node: Node, x: str) -> str:
        return self._pool("MaxPool", node, x)

    def average_pool(self, node: Node, x: str) -> str:
        return self._pool("AveragePool", node, x)

    def global_max_pool(self, node: Node, x: str) -> str:
        return self._b("GlobalMaxPool", x)

    def global_average_pool(self, node: Node, x: str) -> str:
        return self._b("GlobalAveragePool", x)

    def add(self, node: Node, x: str, y: str) -> str:
        return self._b("Add", x, y)

    def multiply(self, node: Node, x: str, y: str) -> str:
        return self._b("Mul", x, y)

    def concatenate(self, node: Node, *inputs: str) -> str:
        b, sizes = self._b, {self.ports[name][1:3] for name in node.inputs}
        if len(sizes) > 1 or (0, 0) in sizes:  # some may be 1 x 1
            size = b("Max", *(b("Shape", x, start=2) for x in inputs))
            inputs = tuple(b("Expand", x, size) for x in inputs)
        return b("Concat", *inputs, axis=1)

    def upsample(self, node: Node, x: str, like: str | None = None) -> str:
        b, nearest = self._b, node["mode"] == "nearest"
        if like is not None and nearest:
            # Resize would find each source in floats, and round some to the wrong side.
            for axis in (2, 3):
                n, m = b.side(x, axis), b.side(like, axis)
                x = b("Gather", x, b("Div", b("Mul", b("Range", 0, m, 1), n), m), axis=axis)
            return x
        if like is not None:
            sizes = b("Concat", b("Shape", x, end=2), b("Shape", like, start=2), axis=0)
            return b("Resize", x, "", "", sizes, mode="linear")
        floor = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
        scales = [1.0, 1.0, node["factor"], node["factor"]]
        return b("Resize", x, "", scales, **(floor if nearest else {"mode": "linear"}))

    def activation(self, node: Node, x: str) -> str:
        return x

    def maxout(self, node: Node, x: str) -> str:
        b, groups = self._b, [0, self.ports[node.name].channels, node["size"]]
        grouped = b("Reshape", x, b("Concat", groups, b("Shape", x, start=2), axis=0))
        return b("ReduceMax", grouped, axes=[2], keepdims=0)

    def log_softmax(self, node: Node, x: str) -> str:
        return self._b("LogSoftmax", x, axis=1)

    def gaussian_pool(self, node: Node, x: str) -> str:
        size, stride, channels = node["size"], node["stride"], self.ports[node.name].channels
        taps = np.exp(-((np.arange(size) - (size - 1) / 2) ** 2) / (2 * node["sigma"] ** 2))
        taps, spare = taps / taps.sum(), max(stride - size, 0)
        taps = np.pad(taps, (spare // 2, spare - spare // 2))
        before, after = (len(taps) - stride) // 2, (len(taps) - stride + 1) // 2
        for along in np.eye(2, dtype=bool):
            kernel = taps.reshape(np.where(along, len(taps), 1))
            x = self._b(
                "Conv",
                x,
                np.tile(kernel, (channels, 1, 1, 1)),
                group=channels,
                kernel_shape=kernel.shape,
                strides=np.where(along, stride, 1).tolist(),
                pads=[*(along * before).tolist(), *(along * after).tolist()],
            )
        return x

    def append_means(self, node: Node, x: str, y: str) -> str:
        b, channels = self._b, self.ports[node.inputs[1]].channels
        if node["first_channel"] == channels:
            return x
        means = b.resize(b.channels(y, node["first_channel"], channels), b.side(x, 2), b.side(x, 3))
        return b("Concat", x, self._activate(node, means), axis=1)
