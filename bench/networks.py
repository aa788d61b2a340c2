"""huelex's networks for the peers: as ONNX graphs, and as PyTorch modules."""

import functools
import os
import subprocess
import tempfile
from pathlib import Path

import cv2
import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

from huelex import _core
from huelex.nn import layers_of

ROOT = Path(__file__).parents[1]


class _Graph:
    def __init__(self):
        self.nodes, self.constants = [], []

    def constant(self, value):
        array = np.asarray(value)
        name = f"c{len(self.constants)}"
        array = array.astype(np.float32) if array.dtype.kind == "f" else array
        self.constants.append(numpy_helper.from_array(array, name))
        return name

    def __call__(self, operator, *inputs, **attributes):
        names = [x if isinstance(x, str) else self.constant(x) for x in inputs]
        output = f"n{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output


def _activate(g, x, layer):
    if layer.activation == "compete":
        q = g("Abs", x) if layer.weights.min() < 0 else x
        scaled = g("Mul", g("ReduceMax", q, axes=[1]), layer.gamma)
        threshold = g("Add", scaled, (1 - layer.gamma) * layer.theta)
        return g("Cast", g("Greater", q, threshold), to=TensorProto.FLOAT)
    operator = layer.activation.title()
    return x if operator == "None" else g(operator, x)


def _rounded(g, x, step, zero_point):
    grid = step, np.uint8(zero_point)
    return g("DequantizeLinear", g("QuantizeLinear", x, *grid), *grid)


def _convolution(g, x, layer, following):
    weights, bias = layer.weights.transpose(3, 2, 0, 1), layer.bias
    kernel = {"kernel_shape": [layer.size] * 2, "dilations": [layer.dilation] * 2}
    pads = [layer.pad_before] * 2 + [layer.pad_after] * 2
    if layer.replicate:
        x, pads = g("Pad", x, np.array([0, 0, *pads[:2], 0, 0, *pads[2:]]), mode="edge"), [0] * 4
    if layer.step:
        x = _rounded(g, x, layer.step, layer.zero_point)
        unit = np.abs(weights).max(axis=(1, 2, 3)) / 127
        levels = np.rint(weights / unit[:, None, None, None]).astype(np.int8)
        weights = g("DequantizeLinear", levels, unit, np.zeros(len(unit), np.int8), axis=0)
        unit = unit * np.float32(layer.step)
        bias = g("DequantizeLinear", np.rint(bias / unit).astype(np.int32), unit, axis=0)
    x = g("Conv", x, weights, bias, strides=[layer.stride] * 2, pads=pads, **kernel)
    x = _activate(g, x, layer)
    if layer.step:  # The peers fuse a convolution only with a rounding that follows it at once.
        x = _rounded(g, x, following.step or 0.1, 0)
    return g("MaxPool", x, kernel_shape=[2, 2], strides=[2, 2]) if layer.pool else x


def _gaussian_pool(g, x, layer, channels, separable):
    taps = np.exp(-((np.arange(layer.size) - (layer.size - 1) / 2) ** 2) / (2 * layer.sigma**2))
    taps /= taps.sum()
    pad = (layer.size - layer.stride) // 2
    for kernel in [taps[:, None], taps[None]] if separable else [np.outer(taps, taps)]:
        long = np.array(kernel.shape) > 1
        x = g(
            "Conv",
            x,
            np.tile(kernel, (channels, 1, 1, 1)),
            group=channels,
            kernel_shape=kernel.shape,
            strides=np.where(long, layer.stride, 1).tolist(),
            pads=(long * pad).tolist() * 2,
        )
    return _activate(g, x, layer)


def to_onnx(network, shape, separable=True):
    """The layers as a graph that takes encoded planes of `shape` (N, C, H, W)."""
    g, layers = _Graph(), layers_of(network)
    read = layers[0].weights.shape[2]

    def planes(start, end):
        return g("Slice", "planes", np.array([start]), np.array([end]), np.array([1]))

    x = "planes" if read == shape[1] else planes(0, read)
    for layer, following in zip(layers, [*layers[1:], None], strict=True):
        if layer.kind == "convolution":
            x, channels = _convolution(g, x, layer, following), len(layer.bias)
        elif layer.kind == "gaussian_pool":
            x = _gaussian_pool(g, x, layer, channels, separable)
        elif layer.kind == "average":
            x = g("GlobalAveragePool", x)
        elif layer.kind == "append_color":
            means = g("AveragePool", planes(read, shape[1]), kernel_shape=[8, 8], strides=[8, 8])
            x = g("Concat", x, _activate(g, means, layer), axis=1)
        elif layer.kind == "strongest":
            units = g("Reshape", x, np.array([shape[0], -1, layer.size]))
            x = g("ReduceMax", units, axes=[2])
        else:
            x = g("LogSoftmax", g("Flatten", x), axis=1)
    graph = helper.make_graph(
        g.nodes,
        "network",
        [helper.make_tensor_value_info("planes", TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info(x, TensorProto.FLOAT, None)],
        g.constants,
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    return model.SerializeToString()


def onnx_runtime(model, threads):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 3
    session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
    outputs = [session.get_outputs()[0].name]
    return lambda planes: session.run(outputs, {"planes": planes})[0]


def open_vino(model, threads):
    import openvino

    core = openvino.Core()
    settings = {"INFERENCE_NUM_THREADS": threads, "INFERENCE_PRECISION_HINT": "f32"}
    request = core.compile_model(core.read_model(model), "CPU", settings).create_infer_request()

    def run(planes):
        request.set_input_tensor(openvino.Tensor(planes, shared_memory=True))
        # The wrapper's `infer` spends longer on its arguments than a small network takes.
        openvino._pyopenvino.InferRequest.infer(request, {}, True, False)
        return request.get_output_tensor().data

    return run


def opencv_dnn(model, threads):
    cv2.setNumThreads(threads)
    net = cv2.dnn.readNetFromONNX(np.frombuffer(model, np.uint8))

    def run(planes):
        net.setInput(planes)
        return net.forward()

    return run


RUNTIMES = {"ONNX Runtime": onnx_runtime, "OpenVINO": open_vino, "OpenCV DNN": opencv_dnn}


def multiply_adds(network):
    """Of the convolutions and the Gaussian pooling, for one crop, padded taps included."""
    total, side = 0, network.input.size
    for layer in layers_of(network):
        if layer.kind == "convolution":
            side = (side + layer.pad_before + layer.pad_after - layer.size) // layer.stride + 1
            total, channels = total + side * side * layer.weights.size, len(layer.bias)
            side //= 1 + layer.pool
        elif layer.kind == "gaussian_pool":
            before, side = side, side // layer.stride
            total += channels * layer.size * side * (before + side)
        elif layer.kind == "average":
            side = 1
    return total


@functools.cache
def peak_rates():
    """One core's multiply-adds a second by number of bits, on the instruction set in use."""
    flags = {"avx512": ["-march=native"], "avx2": ["-mavx2", "-mfma"], "baseline": ["-msse4.2"]}
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "peak")
        command = [os.environ.get("CXX", "c++"), "-O2", "-std=c++20", "-DHUELEX_ISA=peak"]
        command += [*flags.get(_core.isa(), []), f"-I{ROOT / 'cpp'}", ROOT / "bench/peak.cpp"]
        subprocess.run([*command, "-o", program], check=True)
        return dict(zip((32, 8), map(float, subprocess.check_output(program).split()), strict=True))


def to_torch(layers):
    """Trainable layers as a PyTorch module, normalised where huelex normalises."""
    from torch import nn

    modules = []
    for layer in layers:
        if layer.kind == "average":
            modules.append(nn.AdaptiveAvgPool2d(1))
            continue
        inputs, outputs = layer.weights.shape[2:]
        relu = layer.activation == "relu"
        modules.append(
            nn.Conv2d(inputs, outputs, layer.size, layer.stride, layer.pad_before, bias=not relu)
        )
        modules += [nn.MaxPool2d(2)] * layer.pool
        modules += [nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)] * relu
        modules += [nn.Softsign()] * (layer.activation == "softsign")
    return nn.Sequential(*modules, nn.Flatten())
