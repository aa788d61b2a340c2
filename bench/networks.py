"""huelex's networks for the peers: as ONNX models, and as PyTorch modules."""

import functools
import itertools
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import onnx
import onnxruntime

from huelex import _core, nn

ROOT = Path(__file__).parents[1]


def _session(model, threads, optimized_path=""):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 3
    options.optimized_model_filepath = str(optimized_path)
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])


def _compiled(model, threads):
    import openvino

    core = openvino.Core()
    settings = {"INFERENCE_NUM_THREADS": threads, "INFERENCE_PRECISION_HINT": "f32"}
    return core.compile_model(core.read_model(model), "CPU", settings)


# Each runtime takes a serialised model of one input, and gives a call that lists its outputs.


def onnx_runtime(model, threads):
    session = _session(model, threads)
    name, outputs = session.get_inputs()[0].name, [port.name for port in session.get_outputs()]
    return lambda x: session.run(outputs, {name: x})


def open_vino(model, threads):
    import openvino

    compiled = _compiled(model, threads)
    request, outputs = compiled.create_infer_request(), range(len(compiled.outputs))

    def run(x):
        request.set_input_tensor(openvino.Tensor(x, shared_memory=True))
        # The wrapper's `infer` spends longer on its arguments than a small network takes.
        openvino._pyopenvino.InferRequest.infer(request, {}, True, False)
        return [request.get_output_tensor(i).data for i in outputs]

    return run


def opencv_dnn(model, threads):
    cv2.setNumThreads(threads)
    net = cv2.dnn.readNetFromONNX(np.frombuffer(model, np.uint8))

    def run(x):
        net.setInput(x)
        return [net.forward()]

    return run


RUNTIMES = {"ONNX Runtime": onnx_runtime, "OpenVINO": open_vino, "OpenCV DNN": opencv_dnn}


def convolution_types(peer, model):
    """Whether the convolutions that a peer makes of a model run in "int8", "float" or both."""
    if peer == "OpenVINO":
        nodes = [op.get_rt_info() for op in _compiled(model, 1).get_runtime_model().get_ops()]
        kinds = [
            n["runtimePrecision"].astype(str)
            for n in nodes
            if n["layerType"].astype(str) == "Convolution"
        ]
        return {"int8" if kind in ("u8", "i8") else "float" for kind in kinds}
    with tempfile.TemporaryDirectory() as folder:
        _session(model, 1, Path(folder, "optimized.onnx"))
        ops = [node.op_type for node in onnx.load(Path(folder, "optimized.onnx")).graph.node]
    return {"int8" if op.startswith("QLinear") else "float" for op in ops if op.endswith("Conv")}


@dataclass
class Form:
    """One way to hand a network to a peer, with each batch of pictures as it then takes it."""

    model: bytes
    inputs: list
    planar: bool

    def as_ours(self, outputs):
        return [x.transpose(0, 2, 3, 1).copy() if self.planar else x.copy() for x in outputs]


def planes_of(network, pictures):
    """The network's input in float32, (N, C, H, W)."""
    source = network.graph.inputs[0].with_attributes(scale=None, zero_point=None)
    [planes] = nn.Network(nn.Graph([source])).run(pictures).values()
    return np.ascontiguousarray(planes.transpose(0, 3, 1, 2))


def _with_int8_results(network, pictures):
    """The peers run a convolution in int8 only if its result is rounded too."""
    graph = network.graph
    names = [n.name for n in graph.nodes if "weights" in n.attributes and not n["scale"]]
    if names := [name for name in names if graph[graph[name].inputs[0]]["scale"]]:
        for name, x in nn.Network(nn.Graph(graph.inputs, graph.nodes, names)).run(pictures).items():
            low, high = 1.25 * min(float(x.min()), 0), 1.25 * max(float(x.max()), 1e-3)
            scale = (high - low) / 127
            graph.update(name, scale=scale, zero_point=round(-low / scale))
    return nn.Network(graph)


def _with_square_gaussians(network):
    """Gaussian pooling as one depthwise convolution. An exported model does it in two passes."""
    graph = network.graph
    for i, node in enumerate(graph.nodes):
        if node.op == "gaussian_pool":
            size, stride = node["size"], node["stride"]
            taps = np.exp(-((np.arange(size) - (size - 1) / 2) ** 2) / (2 * node["sigma"] ** 2))
            square = np.outer(taps, taps)[:, :, None] / taps.sum() ** 2
            attributes = {
                "weights": square.repeat(_ports(network)[node.name].channels, axis=2),
                "stride": stride,
                "padding": [(size - stride) // 2] * 2 + [(size - stride + 1) // 2] * 2,
                "activation": node["activation"],
            }
            graph.nodes[i] = nn.Node("depthwise_convolution", node.name, node.inputs, attributes)
    return nn.Network(graph)


def with_shape(model, shape):
    """The model with the shape of its input fixed, so that a peer can plan further."""
    parsed = onnx.load_from_string(model)
    for dimension, length in zip(
        parsed.graph.input[0].type.tensor_type.shape.dim, shape, strict=True
    ):
        dimension.dim_value = length
    return parsed.SerializeToString()


def _taking_levels(form):
    """A planar form whose input is already rounded to its levels."""
    model = onnx.load_from_string(form.model)
    rounding, constants = model.graph.node[0], {c.name: c for c in model.graph.initializer}
    scale, zero_point = (onnx.numpy_helper.to_array(constants[name]) for name in rounding.input[1:])
    rounding.CopyFrom(onnx.helper.make_node("Identity", rounding.input[:1], rounding.output))
    model.graph.input[0].type.tensor_type.elem_type = onnx.TensorProto.UINT8
    levels = [np.rint(x / scale + zero_point).clip(0, 255).astype(np.uint8) for x in form.inputs]
    return Form(model.SerializeToString(), levels, planar=True)


def onnx_forms(network, batches, *, pixels=True, fixed=True):
    """The forms that might suit a peer best.

    `pixels` includes those that take uint8 pictures, and `fixed` fixes the shape of the input.
    """
    int8 = network.graph.inputs[0]["scale"] > 0
    variants = [_with_int8_results(network, batches[0]) if int8 else network]
    if any(node.op == "gaussian_pool" for node in network.graph.nodes):
        variants.append(_with_square_gaussians(network))
    batches = [np.ascontiguousarray(batch) for batch in batches]
    inputs = {True: [planes_of(network, batch) for batch in batches], False: batches}
    forms = []
    for variant, planar in itertools.product(variants, [True, False][: 1 + pixels]):
        # Exact levels would cost the peer a Clip after each convolution.
        model = nn.to_onnx(variant, planar=planar, exact=False).SerializeToString()
        model = with_shape(model, inputs[planar][0].shape) if fixed else model
        forms.append(Form(model, inputs[planar], planar))
    return [*forms, _taking_levels(forms[0])] if int8 else forms


def fastest(runtime, forms, threads):
    """The form that the runtime is fastest with, and its call."""

    def seconds(form):
        run, times = runtime(form.model, threads), []
        for x in itertools.islice(itertools.cycle(form.inputs), 12):
            start = time.perf_counter()
            run(x)
            times.append(time.perf_counter() - start)
        return min(times)

    form = min(forms, key=seconds) if len(forms) > 1 else forms[0]
    return form, runtime(form.model, threads)


def in_float(network):
    """The same weights, with every tensor in float32."""
    graph = network.graph
    for node in graph.in_order():
        graph.update(node.name, scale=None, zero_point=None)
    return nn.Network(graph)


def _ports(network):
    graph = network.graph
    graph.outputs = [node.name for node in graph.in_order()]
    return {port.name: port for port in nn.Network(graph).output_ports}


def multiply_adds(network):
    """Of the convolutions and the Gaussian pooling, at the declared size, padded taps included."""
    total, ports = 0, _ports(network)
    for node in network.graph.nodes:
        _, height, width, channels = ports[node.name]
        if "weights" in node.attributes:
            pooled = node.op == "convolution" and node["pool"]
            total += height * width * node["weights"].size * (4 if pooled else 1)
        elif node.op == "gaussian_pool":
            total += channels * node["size"] * height * (ports[node.inputs[0]].width + width)
    return total


@functools.cache
def peak_rates():
    """One core's multiply-adds a second by number of bits, on the instruction set in use."""
    avx512 = ["-march=skylake-avx512"]
    flags = {
        "baseline": ["-msse4.2"],
        "avx2": ["-mavx2", "-mfma"],
        "avxvnni": ["-mavx2", "-mfma", "-mavxvnni"],
        "avx512bw": avx512,
        "avx512vnni": [*avx512, "-mavx512vnni"],
        "avx512": [*avx512, "-mavx512vnni"],
        "dotprod": ["-march=armv8.2-a+dotprod"],
    }
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "peak")
        command = [os.environ.get("CXX", "c++"), "-O2", "-std=c++20", "-DHUELEX_ISA=peak"]
        command += [*flags.get(_core.isa(), []), f"-I{ROOT / 'cpp'}", ROOT / "bench/peak.cpp"]
        subprocess.run([*command, "-o", program], check=True)
        return dict(zip((32, 8), map(float, subprocess.check_output(program).split()), strict=True))


def to_torch(graph):
    """A chain that `nn.Trainer` takes, as a PyTorch module, normalised where huelex normalises."""
    from torch import nn as layers

    modules = []
    for node in graph.nodes:
        if node.op == "global_average_pool":
            modules.append(layers.AdaptiveAvgPool2d(1))
            continue
        size, _, inputs, outputs = node["weights"].shape
        relu, padding = node["activation"] == "relu", node["padding"][0]
        modules.append(layers.Conv2d(inputs, outputs, size, node["stride"], padding, bias=not relu))
        modules += [layers.MaxPool2d(2)] * node["pool"]
        modules += [layers.BatchNorm2d(outputs), layers.ReLU(inplace=True)] * relu
        modules += [layers.Softsign()] * (node["activation"] == "softsign")
    return layers.Sequential(*modules, layers.Flatten())
