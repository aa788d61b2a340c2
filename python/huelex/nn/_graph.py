"""The description of a network, as plain data. docs/reference/operators.md lists the operators."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from graphlib import TopologicalSorter
from itertools import count
from typing import Any, Protocol, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from huelex import _core

Floats: TypeAlias = NDArray[np.float32]
Size: TypeAlias = int | tuple[int, int]
"""One side of a square, or (height, width)."""

RGB = ("red", "green", "blue")
CONVOLUTIONS = ("convolution", "depthwise_convolution")


class SupportsJson(Protocol):
    """A `huelex.Lexicon`, or the core's."""

    def to_json(self) -> str: ...


@cache
def _defaults() -> dict[str, dict[str, Any]]:
    return _core.nn.operators()


@dataclass(frozen=True, eq=False)
class Node:
    """One operation. Its result is the tensor called `name`.

    ``node["stride"]`` gives an attribute, or its default if it was left out.
    """

    op: str
    name: str
    inputs: tuple[str, ...] = ()
    attributes: Mapping[str, Any] = field(default_factory=dict)

    def __getitem__(self, key: str) -> Any:
        if key in self.attributes:
            return self.attributes[key]
        if key not in _defaults().get(self.op, ()):
            raise KeyError(f"the {self.op} {self.name!r} has no attribute {key!r}")
        return _defaults()[self.op][key]

    def with_attributes(self, **attributes: Any) -> Self:
        """A copy with these attributes set. None restores the default."""
        merged = {**self.attributes, **attributes}
        return replace(self, attributes={k: v for k, v in merged.items() if v is not None})

    def __repr__(self) -> str:
        shown = (
            f"{key}=<{value.dtype} {value.shape}>"
            if isinstance(value, np.ndarray)
            else f"{key}={value!r}"
            for key, value in self.attributes.items()
        )
        return f"{self.name} = {self.op}({', '.join([*self.inputs, *shown])})"


@dataclass(eq=False)
class Graph:
    """Inputs, nodes and outputs. `Network` checks a graph and runs it.

    Each method that adds an input or a node returns the name of its tensor.

    Attributes
    ----------
    inputs : list of Node
        Of the operators "image" and "tensor".
    nodes : list of Node
        In any order.
    outputs : list of str
        Names of tensors. If there are none, the output is `last`.

    Examples
    --------
    >>> graph = Graph()
    >>> x = graph.convolution(graph.image(32), np.ones((3, 3, 3, 8)), activation="relu")
    >>> graph.outputs = [graph.node("global_average_pool", x, name="means")]
    """

    inputs: list[Node] = field(default_factory=list)
    nodes: list[Node] = field(default_factory=list)
    outputs: list[str] = field(default_factory=list)

    def image(
        self,
        size: Size | None = None,
        planes: Sequence[str] = RGB,
        *,
        name: str = "image",
        lexicon: SupportsJson | None = None,
        **attributes: Any,
    ) -> str:
        """Add an input that takes pictures, and gives these `planes` of them.

        `size` is the declared size, to which `Network.score` resizes its crops. `lexicon` is for
        the planes "terms".
        """
        if lexicon is not None and not isinstance(lexicon, _core.Lexicon):
            lexicon = _core.Lexicon.from_bytes(lexicon.to_json().encode())
        attributes |= {"planes": list(planes), "lexicon": lexicon, **_declared(size)}
        self.inputs.append(Node("image", name).with_attributes(**attributes))
        return name

    def tensor(
        self, channels: int, size: Size | None = None, *, name: str = "input", **attributes: Any
    ) -> str:
        """Add an input that takes floats of shape (H, W, `channels`)."""
        attributes |= {"channels": channels, **_declared(size)}
        self.inputs.append(Node("tensor", name).with_attributes(**attributes))
        return name

    def node(self, op: str, *inputs: str, name: str | None = None, **attributes: Any) -> str:
        """Add a node of any operator. By default it is named after that, with a number."""
        if name is None:
            numbered = (f"{op}{number}" for number in count(len(self.nodes) + 1))
            name = next(candidate for candidate in numbered if candidate not in self)
        self.nodes.append(Node(op, name, inputs).with_attributes(**attributes))
        return name

    def convolution(
        self,
        x: str,
        weights: ArrayLike,
        bias: ArrayLike | None = None,
        *,
        name: str | None = None,
        padding: int | Sequence[int] = 0,
        **attributes: Any,
    ) -> str:
        """Add a convolution of the tensor `x`.

        Parameters
        ----------
        weights : array of shape (rows, columns, inputs, outputs)
            Or (rows, columns, channels), for a depthwise convolution.
        bias : array of shape (outputs,), optional
        padding : int, or top, left, bottom and right
        **attributes
            Such as `stride`, `dilation` and `activation`.
        """
        if np.shape(padding) not in ((), (4,)):
            raise ValueError(f"padding is one number, or top, left, bottom and right: {padding!r}")
        filters = np.array(weights, np.int8 if "weight_scales" in attributes else np.float32)
        offsets = np.zeros(filters.shape[-1:]) if bias is None else bias
        return self.node(
            "depthwise_convolution" if filters.ndim == 3 else "convolution",
            x,
            name=name,
            weights=filters,
            bias=np.array(offsets, np.float32),
            padding=np.broadcast_to(padding, 4).tolist(),
            **attributes,
        )

    @property
    def last(self) -> str:
        """The name of the last node, or else of the last input."""
        if not (self.nodes or self.inputs):
            raise ValueError("the graph is empty")
        return (self.nodes or self.inputs)[-1].name

    def update(self, name: str, /, **attributes: Any) -> None:
        """Set attributes of an input or a node. None restores the default."""
        node = self[name]
        group = self.nodes if node in self.nodes else self.inputs
        group[group.index(node)] = node.with_attributes(**attributes)

    def copy(self) -> Self:
        """A graph that can be changed on its own. Arrays are shared."""
        return type(self)(list(self.inputs), list(self.nodes), list(self.outputs))

    def in_order(self) -> list[Node]:
        """The inputs and nodes, each after those that it reads."""
        nodes = {node.name: node for node in (*self.inputs, *self.nodes)}
        order = TopologicalSorter({name: node.inputs for name, node in nodes.items()})
        return [nodes[name] for name in order.static_order()]

    def readers(self, name: str) -> list[Node]:
        """The nodes that read a tensor."""
        return [node for node in self.nodes if name in node.inputs]

    def __getitem__(self, name: str) -> Node:
        for node in (*self.inputs, *self.nodes):
            if node.name == name:
                return node
        raise KeyError(f"the graph has no tensor {name!r}")

    def __contains__(self, name: object) -> bool:
        return any(node.name == name for node in (*self.inputs, *self.nodes))

    def __str__(self) -> str:
        return "\n".join([*map(repr, self.inputs + self.nodes), f"-> {', '.join(self.outputs)}"])


def as_size(size: Size) -> tuple[int, int]:
    """(height, width)."""
    sides = np.asarray(size)
    if sides.shape not in ((), (2,)) or sides.dtype.kind not in "iu" or sides.min() < 1:
        raise ValueError(f"a size is a whole number of pixels, or (height, width), not {size!r}")
    return int(sides.flat[0]), int(sides.flat[-1])


def _declared(size: Size | None) -> dict[str, int]:
    return {} if size is None else dict(zip(("height", "width"), as_size(size), strict=True))


def float_weights(node: Node) -> Floats:
    """A convolution's weights, with any `weight_scales` applied."""
    weights = np.asarray(node["weights"])
    scales = node["weight_scales"] if weights.dtype == np.int8 else 1
    return np.asarray(weights * scales, np.float32)


def bias_of(node: Node) -> Floats:
    """A convolution's bias, as zeros if it was left out."""
    bias = np.asarray(node["bias"], np.float32)
    return bias if bias.size else np.zeros(node["weights"].shape[-1], np.float32)
