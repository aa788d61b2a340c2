"""The description of layers that every network shares; network.hpp defines each field."""

from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from huelex import _core

Floats: TypeAlias = NDArray[np.float32]
Network: TypeAlias = _core.nn.Network
Kind = Literal[
    "convolution", "gaussian_pool", "average", "append_color", "strongest", "log_softmax"
]
Activation = Literal["none", "relu", "softsign", "tanh", "sigmoid", "compete"]


def _nothing() -> Floats:
    return np.empty(0, np.float32)


@dataclass(frozen=True, eq=False)
class Layer:
    """One layer. `weights` has the shape (size, size, inputs, outputs)."""

    kind: Kind
    activation: Activation = "none"
    size: int = 1
    stride: int = 1
    sigma: float = 0.0
    dilation: int = 1
    pad_before: int = 0
    pad_after: int = 0
    replicate: bool = False
    pool: bool = False
    gamma: float = 0.0
    theta: float = 0.0
    step: float = 0.0
    zero_point: int = 0
    weights: Floats = field(default_factory=_nothing, repr=False)
    bias: Floats = field(default_factory=_nothing, repr=False)


def convolution(
    weights: NDArray[np.floating],
    activation: Activation = "none",
    *,
    bias: NDArray[np.floating] | None = None,
    stride: int = 1,
    pad: int = 0,
    pool: bool = False,
) -> Layer:
    """A convolution with these weights, and a bias of zero unless one is given."""
    return Layer(
        "convolution",
        activation,
        size=len(weights),
        stride=stride,
        pad_before=pad,
        pad_after=pad,
        pool=pool,
        weights=weights.astype(np.float32),
        bias=(np.zeros(weights.shape[-1]) if bias is None else bias).astype(np.float32),
    )


@dataclass(frozen=True, eq=False)
class Input:
    """How a crop becomes the first layer's input."""

    size: int
    planes: list[str]
    exposure: bool = False
    contrast: bool = False
    root: bool = False
    lexicon: Any = None

    @property
    def channels(self) -> int:
        network = Network([_image(self)], [], ["image"])
        return network.input_ports[0][3]


_OPS = {"average": "global_average_pool", "strongest": "maxout", "append_color": "append_means"}
_FLAGS = ("exposure", "contrast", "root")
_build = Network.__init__


def _image(source: Input) -> Any:
    fields = {name: getattr(source, name) for name in ("planes", *_FLAGS)}
    fields |= {"height": source.size, "width": source.size, "lexicon": source.lexicon or ""}
    return "image", "image", [], fields


def _from_chain(self: Network, *arguments: Any) -> None:
    if len(arguments) == 3:
        return _build(self, *arguments)
    source, layers = arguments
    nodes, known = [_image(source)], _core.nn.operators()
    for i, layer in enumerate(layers, 1):
        op = _OPS.get(layer.kind, layer.kind)
        fields = {k: v for k, v in vars(layer).items() if k in known.get(op, ())}
        fields["activation"] = layer.activation.replace("compete", "winner_take_most")
        fields["zero_point"] = 0
        nodes[-1][3].update(scale=layer.step, zero_point=layer.zero_point)
        if op == "convolution":
            fields["padding"] = [layer.pad_before] * 2 + [layer.pad_after] * 2
            fields["input_channels"] = layer.weights.shape[2] if i == 1 else 0
        if op == "append_means":
            fields["first_channel"] = layers[0].weights.shape[2]
        inputs = [nodes[-1][1], *["image"] * (op == "append_means")]
        nodes.append((op, f"layer{i}", inputs, fields))
    return _build(self, nodes[:1], nodes[1:], [nodes[-1][1]])


def _input_of(network: Network) -> Input:
    fields = _core.nn.operators()["image"] | network.graph()[0][0][3]
    flags = {name: bool(fields[name]) for name in _FLAGS}
    return Input(fields["width"], fields["planes"], **flags, lexicon=fields["lexicon"] or None)


Network.__init__ = _from_chain  # type: ignore[method-assign]
Network.input = property(_input_of)  # type: ignore[attr-defined]


def layers_of(network: Network) -> list[Layer]:
    """Copies of a network's layers."""
    inputs, nodes, _ = network.graph()
    kinds, known, layers = {op: kind for kind, op in _OPS.items()}, _core.nn.operators(), []
    for before, (op, _, _, given) in zip(inputs + nodes, nodes, strict=False):
        fields = known[op] | given
        kept = {k: v for k, v in fields.items() if k in Layer.__dataclass_fields__}
        kept["activation"] = fields["activation"].replace("winner_take_most", "compete")
        kept |= {"step": before[3].get("scale", 0.0), "zero_point": before[3].get("zero_point", 0)}
        if op == "convolution":
            top, _, bottom, _ = fields["padding"]
            kept |= {"size": len(fields["weights"]), "pad_before": top, "pad_after": bottom}
        layers.append(Layer(kinds.get(op, op), **kept))  # type: ignore[arg-type]
    return layers
