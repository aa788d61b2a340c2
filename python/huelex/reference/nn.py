"""Networks: their inputs, layers and resizing. Maps are (rows, columns, channels)."""

import colorsys
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from huelex.reference import color, naming
from huelex.reference.jit import njit

Floats = NDArray[np.float64]
BRIGHTNESS = ("intensity", "red", "green", "blue", "value", "lightness")


@njit
def _area_weights(inputs: int, begin: float, end: float, outputs: int) -> Floats:
    step = (end - begin) / outputs
    width = max(step, 1.0)
    weights = np.zeros((outputs, inputs))
    for i in range(outputs):
        low = begin + (i + 0.5) * step - width / 2
        for j in range(math.floor(low), math.ceil(low + width)):
            overlap = min(j + 1, low + width) - max(j, low)
            weights[i, min(max(j, 0), inputs - 1)] += overlap / width
    return weights


@njit
def _gaussian_weights(inputs: int, size: int, stride: int, sigma: float) -> Floats:
    taps = np.exp(-((np.arange(size) - (size - 1) / 2) ** 2) / (2 * sigma**2))
    weights = np.zeros((inputs // stride, inputs))
    for i in range(len(weights)):
        for j in range(size):
            at = i * stride - int((size - stride) / 2) + j
            if 0 <= at < inputs:
                weights[i, at] = taps[j] / taps.sum()
    return weights


def _separable(maps: NDArray[Any], down: Floats, across: Floats) -> Floats:
    return np.asarray(np.einsum("iy,yxc,jx->ijc", down, maps, across, optimize=True), float)


def resize(
    maps: NDArray[Any], width: int, height: int, box: Sequence[float] | None = None
) -> Floats:
    """Area means, at least one pixel wide, with the border repeated. Not rounded."""
    rows, columns = maps.shape[:2]
    x0, y0, x1, y1 = map(float, (0, 0, columns, rows) if box is None else box)
    return _separable(
        maps, _area_weights(rows, y0, y1, height), _area_weights(columns, x0, x1, width)
    )


def encode(rgb: NDArray[np.uint8], source: Any, lexicon: Any = None) -> Floats:
    """The planes that the Input `source` describes, at the picture's own size."""
    if source.exposure:
        gain = np.float32(115 / max(float(rgb.mean()), 11.5))
        rgb = np.rint(np.minimum(rgb * gain, 255)).astype(np.uint8)
    r, g, b = np.moveaxis(rgb / 255, 2, 0)
    hue, saturation, value = np.vectorize(colorsys.rgb_to_hsv, [float] * 3)(r, g, b)
    lightness, lab_a, lab_b = np.moveaxis(color.convert(rgb), 2, 0)
    chroma = np.hypot(lab_a, lab_b)
    lab_hue = np.arctan2(lab_b, lab_a) * (chroma > 0.05)
    planes = {
        "intensity": 0.299 * r + 0.587 * g + 0.114 * b,
        "red": r,
        "green": g,
        "blue": b,
        "value": value,
        "lightness": lightness / 100,
        "hue": hue,
        "saturation": saturation,
        "hue_x": np.cos(2 * np.pi * hue) * (saturation > 0),
        "hue_y": np.sin(2 * np.pi * hue) * (saturation > 0),
        "a": (lab_a + 128) / 255,
        "b": (lab_b + 128) / 255,
        "chroma": chroma / 100,
        "lab_hue": lab_hue / (2 * np.pi) % 1,
        "lab_hue_x": np.cos(lab_hue) * (chroma > 0.05),
        "lab_hue_y": np.sin(lab_hue) * (chroma > 0.05),
    }
    if "terms" in source.planes:
        z = naming.scores(color.convert(rgb, lexicon.space), lexicon.parameters)
        planes["terms"] = np.exp(_log_softmax(z) / 2)
    if source.root:
        planes.update({name: np.sqrt(planes[name].clip(0)) for name in BRIGHTNESS})
    bright = [planes[name] for name in source.planes if name in BRIGHTNESS]
    if source.contrast and bright:
        mean, spread = np.mean(bright), np.hypot(np.std(bright), 0.02)
        planes.update({name: (planes[name] - mean) / spread for name in BRIGHTNESS})
    return np.dstack([planes[name] for name in source.planes])


@njit
def _correlate(maps: Floats, weights: Floats, stride: int, dilation: int) -> Floats:
    size, _, inputs, outputs = weights.shape
    reach = (size - 1) * dilation + 1
    rows, columns = (maps.shape[0] - reach) // stride + 1, (maps.shape[1] - reach) // stride + 1
    out = np.zeros((rows, columns, outputs))
    for y, x, v, u, c in np.ndindex(rows, columns, size, size, inputs):
        value = maps[y * stride + v * dilation, x * stride + u * dilation, c]
        for n in range(outputs):
            out[y, x, n] += value * weights[v, u, c, n]
    return out


@njit
def _max_pool(maps: Floats) -> Floats:
    out = np.empty((maps.shape[0] // 2, maps.shape[1] // 2, maps.shape[2]))
    for y, x, c in np.ndindex(out.shape):
        out[y, x, c] = maps[2 * y : 2 * y + 2, 2 * x : 2 * x + 2, c].max()
    return out


@njit
def competition_margins(sums: Floats, gamma: float, theta: float) -> Floats:
    """By how much each unit passes winner-take-most and the threshold; it fires above zero."""
    out = np.empty_like(sums)
    for y, x in np.ndindex(sums.shape[:2]):
        q = np.abs(sums[y, x])
        out[y, x] = (q - gamma * q.max()) / (1 - gamma) - theta
    return out


def weighted_sums(maps: Floats, layer: Any) -> Floats:
    """A convolution up to its activation: padding, filters, bias and pooling."""
    weights = layer.weights.astype(float)
    if layer.step:
        levels = np.clip(np.rint(maps / layer.step) + layer.zero_point, 0, 127)
        maps = (levels - layer.zero_point) * layer.step
        unit = np.maximum(np.abs(weights).max(axis=(0, 1, 2)), 1e-20) / 127
        weights = np.rint(weights / unit) * unit
    pad = (layer.pad_before, layer.pad_after)
    maps = np.pad(maps, (pad, pad, (0, 0)), "edge" if layer.replicate else "constant")
    sums = _correlate(np.ascontiguousarray(maps), weights, layer.stride, layer.dilation)
    return np.asarray((_max_pool(sums) if layer.pool else sums) + layer.bias)


def activate(a: Floats, layer: Any) -> Floats:
    functions: dict[str, Callable[[], Any]] = {
        "none": lambda: a,
        "relu": lambda: np.maximum(a, 0),
        "softsign": lambda: a / (1 + np.abs(a)),
        "tanh": lambda: np.tanh(a),
        "sigmoid": lambda: 1 / (1 + np.exp(-a)),
        "compete": lambda: competition_margins(a, layer.gamma, layer.theta) > 0,
    }
    return np.asarray(functions[layer.activation](), float)


def _log_softmax(z: Floats) -> Floats:
    return np.asarray(z - np.logaddexp.reduce(z, axis=-1, keepdims=True))


def run(planes: Floats, layers: Sequence[Any]) -> Floats:
    """The last layer's maps."""
    maps = planes
    for layer in layers:
        rows, columns, _ = maps.shape
        if layer.kind == "convolution":
            maps = activate(weighted_sums(maps, layer), layer)
        elif layer.kind == "gaussian_pool":
            shape = layer.size, layer.stride, layer.sigma
            down, across = _gaussian_weights(rows, *shape), _gaussian_weights(columns, *shape)
            maps = activate(_separable(maps, down, across), layer)
        elif layer.kind == "average":
            maps = activate(maps.mean(axis=(0, 1), keepdims=True), layer)
        elif layer.kind == "append_color":
            means = resize(planes[:, :, layers[0].weights.shape[2] :], columns, rows)
            maps = np.dstack([maps, activate(means, layer)])
        elif layer.kind == "strongest":
            maps = maps.reshape(rows, columns, -1, layer.size).max(axis=3)
        else:
            maps = _log_softmax(maps)
    return maps
