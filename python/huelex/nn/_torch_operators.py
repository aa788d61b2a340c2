"""PyTorch's ATen operators as nodes. Each method has the name and the arguments of its operator."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from huelex.nn._graph import Graph

# By ATen's names.
ACTIVATIONS = {
    "relu": "relu",
    "relu6": "relu6",
    "hardsigmoid": "hard_sigmoid",
    "hardswish": "hard_swish",
    "sigmoid": "sigmoid",
    "silu": "silu",
    "tanh": "tanh",
    "softsign": "softsign",
}
# These leave the values, and their order, as they are.
RESHAPES = (
    *("alias", "clone", "contiguous", "detach", "dropout", "feature_dropout"),
    *("flatten", "reshape", "squeeze", "to", "unflatten", "unsqueeze", "view", "view_as"),
)


class UnsupportedError(Exception):
    """Says what is needed of an operator's arguments."""


@dataclass(frozen=True)
class Value:
    """A tensor of the graph, and how PyTorch sees it in a batch of one."""

    name: str
    maps: tuple[int, int, int]  # channels, height, width
    shape: tuple[int, ...]  # the same values in the same order
    # What only certain readers can take:
    padding: tuple[int, ...] = ()  # top, left, bottom, right
    replicate: bool = False
    expanded: bool = False  # broadcast to `shape`
    channels_last: bool = False

    @property
    def is_plain(self) -> bool:
        return not (self.padding or self.expanded or self.channels_last)

    @property
    def is_maps(self) -> bool:
        """Whether axis 1 holds the channels, and any further ones the rows and columns."""
        vector = self.shape[:2] == (1, self.maps[0]) and self.maps[1:] == (1, 1)
        return self.is_plain and (self.shape == (1, *self.maps) or vector)


def _need(condition: object, what: str) -> None:
    if not condition:
        raise UnsupportedError(what)


def _maps(x: Any) -> Value:
    _need(isinstance(x, Value) and x.is_maps, "it must read maps (N, C, H, W) or vectors (N, C)")
    assert isinstance(x, Value)
    return x


def _square(sides: int | Sequence[int], what: str) -> int:
    rows, columns = np.broadcast_to(sides, 2).tolist()
    _need(rows == columns, f"its {what} must be the same down and across")
    return int(rows)


def _array(tensor: Any) -> NDArray[np.float64]:
    return np.asarray(tensor.detach() if hasattr(tensor, "detach") else tensor, np.float64)


class Operators:
    """Adds nodes to `graph`. Set `name` and `shape`, PyTorch's for the result, before each call."""

    def __init__(self, graph: Graph, inputs: Sequence[Value]) -> None:
        self.graph, self._values = graph, list(inputs)
        self.name = ""
        self.shape: tuple[int, ...] = ()

    def _result(self, name: str, maps: tuple[int, int, int] | None = None) -> Value:
        channels, height, width = maps or (*self.shape[1:], 1, 1)[:3]
        self._values.append(Value(name, (channels, height, width), self.shape))
        return self._values[-1]

    def _node(self, op: str, *inputs: Value, **attributes: Any) -> Value:
        names = (x.name for x in inputs)
        return self._result(self.graph.node(op, *names, name=self.name, **attributes))

    def _convolution(self, x: Value, weights: Any, bias: Any = None, **attributes: Any) -> Value:
        offsets = None if bias is None else _array(bias)
        name = self.graph.convolution(x.name, weights, offsets, name=self.name, **attributes)
        return self._result(name)

    def _affine(self, x: Value, gain: Any, offset: Any) -> Value:
        gains, offsets = (np.broadcast_to(v, _maps(x).maps[0]) for v in (gain, offset))
        return self._convolution(x, gains[None, None], offsets)

    def _per_channel(self, x: Value, constant: Any) -> NDArray[np.float64]:
        values = _array(constant)
        shape = (1,) * (len(x.shape) - values.ndim) + values.shape
        _need(
            self.shape == x.shape and values.size in (1, shape[1]),
            "a constant must be one number, or one for each channel",
        )
        _need(values.size == 1 or shape[1] == x.maps[0], "a constant must run along the channels")
        return values.ravel()

    def _channels(self, x: Value, picked: range, name: str) -> str:
        _need(picked, "it picks no channel")
        picks = np.arange(_maps(x).maps[0])[:, None] == picked
        return self.graph.convolution(x.name, picks[None, None], name=name)

    def _pair(self, op: str, x: Value, y: Value) -> Value:
        x, y = (replace(v, shape=(1, *v.maps), expanded=False) if v.expanded else v for v in (x, y))
        _need(len(_maps(x).shape) == len(_maps(y).shape), "both must have as many axes")
        result = self._node(op, x, y)
        maps = np.maximum(x.maps, y.maps).tolist()
        return replace(result, maps=tuple(maps), expanded=result.maps != tuple(maps))

    def _global(self, op: str, x: Value, dim: Sequence[int] | None) -> Value:
        axes = {axis % 4 for axis in dim or ()}
        _need(
            len(_maps(x).shape) == 4 and axes == {2, 3}, "it must reduce height and width at once"
        )
        return self._node(op, x)

    def _pool(self, op: str, x: Value, size: Any, stride: Any, padding: Any) -> Value:
        whole = tuple(np.broadcast_to(size, 2)) == _maps(x).maps[1:] and not np.any(padding)
        if whole and x.maps[1:] != (2, 2):
            return self._node(f"global_{op}", x)
        return self._node(
            op,
            x,
            size=_square(size, "window"),
            stride=_square(stride or size, "stride"),
            padding=2 * np.broadcast_to(padding, 2).tolist(),
        )

    def _adaptive(self, op: str, x: Value, output_size: Sequence[int]) -> Value:
        if tuple(output_size) == (1, 1):
            return self._node(f"global_{op}", _maps(x))
        size, left_over = np.divmod(_maps(x).maps[1:], output_size)
        _need(not left_over.any(), "its output size must divide that of the map")
        return self._pool(op, x, size.tolist(), None, 0)

    def _upsample(self, mode: str, x: Value, scale_factors: Sequence[float] | None) -> Value:
        size = self.shape[2:]
        # A size is taken to be that of the latest map that has it, so it follows the input's.
        like = [value for value in self._values if value.maps[1:] == size]
        if like and not scale_factors:
            return self._node("upsample", _maps(x), like[-1], mode=mode)
        factors = scale_factors or np.divide(size, _maps(x).maps[1:])
        _need(factors[0] == factors[1] == int(factors[0]), "it must enlarge by one whole number")
        return self._node("upsample", _maps(x), factor=int(factors[0]), mode=mode)

    def activation(self, kind: str, x: Value, **attributes: Any) -> Value:
        _need(x.is_plain, "it cannot follow padding, expand or permute")
        name = self.graph.node("activation", x.name, name=self.name, activation=kind, **attributes)
        return self._result(name, x.maps)

    def reshape(self, x: Value) -> Value:
        _need(x.is_plain or self.shape == x.shape, "it cannot follow padding, expand or permute")
        return replace(x, shape=self.shape)

    def leaky_relu(self, x: Value, negative_slope: float = 0.01) -> Value:
        return self.activation("leaky_relu", x, slope=negative_slope)

    def hardtanh(self, x: Value, min_val: Any = -1, max_val: Any = 1) -> Value:
        _need(min_val == 0 and max_val in (None, 6), "it must clamp from 0, to 6 or without limit")
        return self.activation("relu" if max_val is None else "relu6", x)

    def clamp(self, x: Value, min: Any = None, max: Any = None) -> Value:
        return self.hardtanh(x, min, max)

    clamp_min = clamp

    def pad(self, x: Value, pad: Sequence[int], mode: str = "constant", value: Any = None) -> Value:
        _need(
            mode in ("constant", "replicate") and not value, "it must pad with zeros or replicate"
        )
        _need(len(pad) in (2, 4) and min(pad) >= 0, "it must only add rows and columns")
        left, right, top, bottom = (*pad, 0, 0)[:4]
        return replace(_maps(x), padding=(top, left, bottom, right), replicate=mode == "replicate")

    def conv2d(
        self,
        x: Value,
        weight: Any,
        bias: Any = None,
        stride: Any = 1,
        padding: Any = 0,
        dilation: Any = 1,
        groups: int = 1,
    ) -> Value:
        _need(not isinstance(weight, Value), "its weights must be constants")
        filters = _array(weight).transpose(2, 3, 1, 0)
        rows, columns, inputs, outputs = filters.shape
        spacing = _square(dilation, "dilation")
        if isinstance(padding, str):
            spare = np.array([rows - 1, columns - 1]) * spacing * (padding == "same")
            sides = np.concatenate([spare // 2, spare - spare // 2])
        else:
            sides = np.tile(np.broadcast_to(padding, 2), 2)
        _need(not (x.replicate and sides.any()), "it cannot add zeros to replicated padding")
        attributes = {
            "stride": _square(stride, "stride"),
            "dilation": spacing,
            "padding": sides + (x.padding or 0),
            "replicate": x.replicate or None,
        }
        source = _maps(replace(x, padding=()))
        if inputs == 1 and 1 < groups == outputs and not x.replicate:
            return self._convolution(source, filters[:, :, 0], bias, **attributes)
        # Other groups become one filter bank, with zeros between them.
        same = (
            np.arange(inputs * groups)[:, None] // inputs == np.arange(outputs) * groups // outputs
        )
        dense = np.tile(filters, (1, 1, groups, 1)) * same
        return self._convolution(source, dense, bias, **attributes)

    def linear(self, x: Value, weight: Any, bias: Any = None) -> Value:
        _need(x.is_plain and x.shape == (1, math.prod(x.maps)), "it must read vectors (N, C)")
        _need(not isinstance(weight, Value), "its weights must be constants")
        return self._convolution(x, _array(weight).reshape(-1, *x.maps).transpose(2, 3, 1, 0), bias)

    def batch_norm(self, x: Value, *arguments: Any) -> Value:
        weight, bias, mean, variance, training, _, epsilon, _ = arguments
        _need(not training, "it must keep running statistics")
        gain = _array(1 if weight is None else weight) / np.sqrt(_array(variance) + epsilon)
        return self._affine(x, gain, _array(0 if bias is None else bias) - gain * _array(mean))

    def add(self, x: Any, other: Any, alpha: float = 1) -> Value:
        if not isinstance(x, Value):
            return self._affine(other, alpha, self._per_channel(other, x))
        if not isinstance(other, Value):
            return self._affine(x, 1, alpha * self._per_channel(x, other))
        if alpha != 1:
            gains = np.full((1, 1, other.maps[0]), alpha)
            scaled = self.graph.convolution(other.name, gains, name=f"{self.name}.alpha")
            other = replace(other, name=scaled)
        return self._pair("add", x, other)

    def sub(self, x: Any, other: Any, alpha: float = 1) -> Value:
        return self.add(x, other, -alpha)

    def rsub(self, x: Any, other: Any, alpha: float = 1) -> Value:
        return self.add(other, x, -alpha)

    def neg(self, x: Value) -> Value:
        return self._affine(x, -1, 0)

    def mul(self, x: Any, other: Any) -> Value:
        if not isinstance(x, Value):
            x, other = other, x
        if isinstance(other, Value):
            return self._pair("multiply", x, other)
        return self._affine(x, self._per_channel(x, other), 0)

    def div(self, x: Any, other: Any, rounding_mode: str | None = None) -> Value:
        _need(not isinstance(other, Value) and not rounding_mode, "it must divide by a constant")
        return self._affine(x, 1 / self._per_channel(x, other), 0)

    def expand(self, x: Value, *_: Any) -> Value:
        _need(len(_maps(x).shape) == len(self.shape) == 4, "it must read maps (N, C, H, W)")
        return replace(x, shape=self.shape, expanded=self.shape != x.shape)

    expand_as = expand

    def cat(self, tensors: Sequence[Any], dim: int = 0) -> Value:
        _need(dim % len(self.shape) == 1, "it must join channels")
        spread = [
            isinstance(x, Value) and x.expanded and x.maps == (x.shape[1], 1, 1) for x in tensors
        ]
        _need(not all(spread), "one of its maps must have the full size")
        parts = (x if wide else _maps(x) for x, wide in zip(tensors, spread, strict=True))
        return self._node("concatenate", *parts)

    concat = concatenate = cat

    def slice(
        self, x: Value, dim: int = 0, start: Any = None, end: Any = None, step: int = 1
    ) -> Value:
        if self.shape == x.shape:
            return x
        _need(dim % len(x.shape) == 1, "it must pick channels")
        return self._result(self._channels(x, range(x.maps[0])[start:end:step], self.name))

    def select(self, x: Value, dim: int, index: int) -> Value:
        _need(dim % len(x.shape) == 1, "it must pick a channel")
        first = index % x.maps[0]
        return self._result(self._channels(x, range(first, first + 1), self.name), (1, *x.maps[1:]))

    def split_with_sizes(self, x: Value, split_sizes: Sequence[int], dim: int = 0) -> list[Value]:
        _need(dim % len(x.shape) == 1, "it must split channels")
        parts, start = [], 0
        for size in split_sizes:
            name = self._channels(x, range(start, start + size), f"{self.name}.{start}")
            parts.append(Value(name, (size, *x.maps[1:]), (1, size, *x.shape[2:])))
            start += size
        return parts

    def split(self, x: Value, split_size: int, dim: int = 0) -> list[Value]:
        sizes = [min(split_size, left) for left in range(x.maps[0], 0, -split_size)]
        return self.split_with_sizes(x, sizes, dim)

    def chunk(self, x: Value, chunks: int, dim: int = 0) -> list[Value]:
        return self.split(x, math.ceil(x.maps[0] / chunks), dim)

    def permute(self, x: Value, dims: Sequence[int]) -> Value:
        _need(list(dims) == [0, 2, 3, 1], "it must put an output's channels last")
        return replace(_maps(x), shape=self.shape, channels_last=True)

    def max_pool2d(
        self,
        x: Value,
        kernel_size: Any,
        stride: Any = (),
        padding: Any = 0,
        dilation: Any = 1,
        ceil_mode: bool = False,
    ) -> Value:
        _need(not ceil_mode and np.all(np.equal(dilation, 1)), "it takes no ceil_mode or dilation")
        return self._pool("max_pool", x, kernel_size, stride, padding)

    def avg_pool2d(
        self,
        x: Value,
        kernel_size: Any,
        stride: Any = (),
        padding: Any = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
        divisor_override: int | None = None,
    ) -> Value:
        _need(not ceil_mode and not divisor_override, "it takes no ceil_mode or divisor_override")
        if not (count_include_pad and np.any(padding)):
            return self._pool("average_pool", x, kernel_size, stride, padding)
        box = np.ones((x.maps[0], 1, *np.broadcast_to(kernel_size, 2)))
        return self.conv2d(x, box / box[0].size, None, stride or kernel_size, padding, 1, len(box))

    def adaptive_avg_pool2d(self, x: Value, output_size: Sequence[int]) -> Value:
        return self._adaptive("average_pool", x, output_size)

    def adaptive_max_pool2d(self, x: Value, output_size: Sequence[int]) -> list[Value]:
        return [self._adaptive("max_pool", x, output_size)]  # without the indices

    def mean(self, x: Value, dim: Any = None, keepdim: bool = False, dtype: Any = None) -> Value:
        return self._global("global_average_pool", x, dim)

    def amax(self, x: Value, dim: Any = None, keepdim: bool = False) -> Value:
        return self._global("global_max_pool", x, dim)

    def upsample_nearest2d(self, x: Value, output_size: Any, scale_factors: Any = None) -> Value:
        return self._upsample("nearest", x, scale_factors)

    def upsample_bilinear2d(
        self, x: Value, output_size: Any, align_corners: bool, scale_factors: Any = None
    ) -> Value:
        _need(not align_corners, "it needs align_corners=False")
        return self._upsample("bilinear", x, scale_factors)

    def log_softmax(self, x: Value, dim: int, dtype: Any = None) -> Value:
        _need(dim % len(x.shape) == 1, "it must run over the channels")
        return self._node("log_softmax", _maps(x))
