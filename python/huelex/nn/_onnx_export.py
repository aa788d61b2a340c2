"""Networks as ONNX models. int8 tensors become pairs of QuantizeLinear and DequantizeLinear."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from huelex.nn._calibration import HALVED_BYTE_SCALE, is_plain_rgb
from huelex.nn._graph import Node
from huelex.nn._network import Network
from huelex.nn._onnx_builder import OPSET, Builder
from huelex.nn._onnx_operators import Operators
from huelex.nn._onnx_planes import encode


def to_onnx(
    network: Network | Mapping[str, Network],
    *,
    labels: Sequence[Any] | None = None,
    metadata: Mapping[str, Any] | None = None,
    crops: bool | Sequence[str] = False,
    curve: ArrayLike | None = None,
    planar: bool = False,
    exact: bool = True,
) -> Any:
    """An `onnx.ModelProto` that does what `Network.run` does. This needs the [onnx] extra.

    An image input takes uint8 RGB (N, H, W, 3), and the model makes its planes. A tensor input
    takes floats (N, H, W, C), and each output has that shape too. N, H and W are free.

    Parameters
    ----------
    network : Network, or several by name
        Several stand side by side in the model, with inputs and outputs such as "search.image".
    labels : class names, optional
        Stored as the metadata "labels".
    metadata : dict of JSON values, optional
        Each is stored as JSON text. So is "inputs", which describes the encoding.
    crops : bool, or names of networks
        Do what `Network.score` does: resize each picture to the declared size, and give the one
        output "scores", (N, outputs).
    curve : 256 bytes, optional
        A table that each byte of a picture goes through first.
    planar : bool
        Take planes that are already encoded, and have every input and output as (N, C, H, W).
    exact : bool
        Round int8 tensors to huelex's 128 levels. Otherwise each has twice as many over the same
        range, which saves the runtime a Clip.
    """
    networks = {"": network} if isinstance(network, Network) else dict(network)
    b = Builder()
    helper, inputs, outputs = b.onnx.helper, list[Any](), list[Any]()
    encodings: dict[str, Any] = {}
    for name, part in networks.items():
        cropping = crops if isinstance(crops, bool) else name in crops
        exporter = _Exporter(b, part, f"{name}." * bool(name), cropping, curve, planar, exact)
        inputs += exporter.inputs
        outputs += exporter.outputs
        encodings |= exporter.encodings
    opsets = [helper.make_opsetid("", OPSET)]
    model = helper.make_model(
        helper.make_graph(b.nodes, "huelex", inputs, outputs, b.constants),
        opset_imports=opsets,
        ir_version=helper.find_min_ir_version_for(opsets),
        producer_name="huelex",
    )
    notes = {"inputs": encodings, **({} if labels is None else {"labels": list(labels)})}
    texts = {k: json.dumps(v, ensure_ascii=False) for k, v in {**notes, **(metadata or {})}.items()}
    helper.set_model_props(model, texts)
    return model


class _Exporter:
    """Adds one network to the builder."""

    def __init__(
        self,
        b: Builder,
        network: Network,
        prefix: str,
        crops: bool,
        curve: ArrayLike | None,
        planar: bool,
        exact: bool,
    ) -> None:
        self._curve = None if curve is None else np.asarray(curve, np.uint8).reshape(256)
        self._b, self._prefix, self._crops, self._planar = b, prefix, crops, planar
        self.inputs: list[Any] = []
        self.outputs: list[Any] = []
        self.encodings: dict[str, Any] = {}
        graph = network.graph
        if crops and not ([node.op for node in graph.inputs] == ["image"] and network.outputs):
            raise ValueError("to score crops, a network needs one image input of a declared size")
        self._operators, self._exact = Operators(b, graph, exact), exact
        tensors: dict[str, str] = {}
        for node in graph.in_order():
            read = [tensors[name] for name in node.inputs]
            tensors[node.name] = self._operators.apply(node, read) if read else self._input(node)
        for port in network.output_ports[: 1 if crops else None]:
            # ONNX gives each name to one tensor.
            taken = not graph[port.name].inputs
            self._output(port.name + ".planes" * taken, tensors[port.name], port.channels, network)

    def _declare(self, name: str, dtype: Any, shape: Sequence[Any]) -> Any:
        helper = self._b.onnx.helper
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        return helper.make_tensor_value_info(name, kind, [f"{self._prefix}batch", *shape])

    def _maps(self, name: str, channels: int) -> list[Any]:
        sides = [f"{name}.height", f"{name}.width"]
        return [channels, *sides] if self._planar else [*sides, channels]

    def _input(self, node: Node) -> str:
        b, name, port = self._b, self._prefix + node.name, self._operators.ports[node.name]
        pixels = node.op == "image" and not self._planar
        shape = self._maps(name, 3 if pixels else port.channels)
        self.inputs.append(self._declare(name, np.uint8 if pixels else np.float32, shape))
        self.encodings[name] = _describe(node, pixels, self._planar, self._crops)
        x = name if self._planar else b("Transpose", name, perm=[0, 3, 1, 2])
        if not pixels:
            return self._operators.rounded(node, x)
        if self._curve is not None:
            x = b("Gather", self._curve, b("Cast", x, to=b.onnx.TensorProto.INT32))
        if self._crops:
            x = b("Round", b.resize(b.floats(x), port.height, port.width))
        elif is_plain_rgb(node) and (node["scale"], node["zero_point"]) == (HALVED_BYTE_SCALE, 0):
            levels = b("Div", x, np.uint8(2)) if self._exact else x
            return b("DequantizeLinear", levels, *self._operators.grid(node))
        else:
            x = b.floats(x)
        return self._operators.rounded(node, encode(b, node, x))

    def _output(self, name: str, x: str, channels: int, network: Network) -> None:
        b, name = self._b, self._prefix + ("scores" if self._crops else name)
        if not self._planar or self._crops:
            x = b("Transpose", x, perm=[0, 2, 3, 1])
        b("Flatten" if self._crops else "Identity", x, output=name)
        shape = [network.outputs] if self._crops else self._maps(name, channels)
        self.outputs.append(self._declare(name, np.float32, shape))


def _describe(node: Node, pixels: bool, planar: bool, crops: bool) -> dict[str, Any]:
    """What an input takes, and what the model makes of it."""
    description = {
        "takes": "sRGB, uint8, in the order R, G, B" if pixels else "float32",
        "layout": "NCHW" if planar else "NHWC",
        "height": node["height"],
        "width": node["width"],
        "resized": crops and pixels,
    }
    if node.op == "image":
        description["planes"] = list(node["planes"])
        description |= {flag: bool(node[flag]) for flag in ("exposure", "root", "contrast")}
        if "terms" in node["planes"]:
            description["lexicon"] = json.loads(node["lexicon"].to_json())
    return description
