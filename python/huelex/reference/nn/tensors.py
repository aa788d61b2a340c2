"""Tensors in float32 and in int8."""

from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
MAX_LEVEL = 127


class Node(Protocol):
    """What the twins need of a `huelex.nn.Node`."""

    @property
    def op(self) -> str: ...
    @property
    def name(self) -> str: ...
    @property
    def inputs(self) -> tuple[str, ...]: ...
    def __getitem__(self, key: str) -> Any: ...


class Tensor(NamedTuple):
    """Values as they read back. With a scale above 0, each is that of an int8 level."""

    values: NDArray[np.float32]
    scale: float = 0.0
    zero_point: int = 0

    @classmethod
    def from_levels(cls, levels: NDArray[Any], node: Node) -> Self:
        scale, zero_point = np.float32(node["scale"]), node["zero_point"]
        return cls((levels - zero_point).astype(np.float32) * scale, float(scale), zero_point)

    @classmethod
    def stored(cls, values: NDArray[Any], node: Node) -> Self:
        """The result of `node`: rounded to float32, and quantised if it has a scale."""
        floats = values.astype(np.float32)
        if not node["scale"]:
            return cls(floats)
        scaled = floats * (1 / np.float32(node["scale"])) + np.float32(node["zero_point"])
        return cls.from_levels(np.rint(scaled.clip(0, MAX_LEVEL)), node)

    @property
    def floats(self) -> Floats:
        return self.values.astype(np.float64)

    @property
    def levels(self) -> Floats:
        return np.rint(self.floats / self.scale) + self.zero_point
