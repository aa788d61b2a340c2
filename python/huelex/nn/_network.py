"""A checked graph, which the core runs."""

from collections.abc import Iterable
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np

from huelex import _core
from huelex._typing import StrPath
from huelex.color import ImageLike, Layout, Pixels, as_array, as_threads
from huelex.io import as_pixels
from huelex.nn._graph import Floats, Graph, Node, Size, as_size
from huelex.nn._model_file import read_native, write_native

Pictures: TypeAlias = "ImageLike | Iterable[ImageLike]"
"""One picture, an array (N, H, W, 3), or a list of either."""


class Port(NamedTuple):
    """An input or output, at the declared size. Height and width are 0 if there is none."""

    name: str
    height: int
    width: int
    channels: int


class Network:
    """A graph that is ready to run. It is immutable, picklable and safe to share between threads.

    Raises
    ------
    ValueError
        If the graph does not fit together. The message names the node.
    """

    __slots__ = ("native",)
    native: _core.nn.Network
    """The core's object, for other parts of the core."""

    def __init__(self, graph: Graph) -> None:
        inputs, nodes = (
            [(node.op, node.name, list(node.inputs), dict(node.attributes)) for node in group]
            for group in (graph.inputs, graph.nodes)
        )
        self.native = _core.nn.Network(inputs, nodes, graph.outputs or [graph.last])

    @classmethod
    def from_native(cls, native: _core.nn.Network) -> Self:
        """Wrap the core's object."""
        network = cls.__new__(cls)
        network.native = native
        return network

    @classmethod
    def load(cls, path: StrPath, entry: str = "network") -> Self:
        """Read a network from a model file, such as `save` writes. No code in the file is run.

        Raises
        ------
        ValueError
            If the file is damaged, needs a later huelex, or has no such network.
        """
        entries = read_native(path)
        if not isinstance(native := entries.get(entry), _core.nn.Network):
            names = [key for key, value in entries.items() if isinstance(value, _core.nn.Network)]
            others = f"; its networks are {', '.join(names)}" if names else ""
            raise ValueError(f"{path} holds no network {entry!r}{others}")
        return cls.from_native(native)

    def save(self, path: StrPath, overwrite: bool = False) -> None:
        """Write a model file with the one entry "network", for `load` and the C++ library."""
        write_native(path, {"network": self.native}, overwrite)

    @property
    def graph(self) -> Graph:
        """A copy of the description."""
        *groups, outputs = self.native.graph()
        inputs, nodes = (
            [Node(op, name, tuple(read), attributes) for op, name, read, attributes in group]
            for group in groups
        )
        return Graph(inputs, nodes, outputs)

    @property
    def input_ports(self) -> list[Port]:
        """The name and shape of each input."""
        return [Port(*port) for port in self.native.input_ports]

    @property
    def output_ports(self) -> list[Port]:
        """The name and shape of each output."""
        return [Port(*port) for port in self.native.output_ports]

    @property
    def outputs(self) -> int:
        """The number of values that `score` gives for a crop."""
        return self.native.outputs

    def run(
        self, *feeds: Pictures, layout: Layout = "rgb", threads: int | None = None
    ) -> dict[str, Floats]:
        """Run the network on inputs of any height and width.

        Parameters
        ----------
        *feeds : one for each input
            For an image input, a picture, which is not resized. For a tensor input, floats of
            shape (H, W, C). Or a batch of either, all of one size.

        Returns
        -------
        dict of float32 arrays
            Each output by name, of shape (H, W, C), or (N, H, W, C) for a batch.
        """
        ports, kinds = self.input_ports, self.native.input_operators
        if len(feeds) != len(ports):
            names = ", ".join(port.name for port in ports)
            raise ValueError(f"the network reads {names}, but got {len(feeds)} inputs")
        batches: list[list[Pixels] | Floats] = []
        single = True
        for feed, port, kind in zip(feeds, ports, kinds, strict=True):
            if kind == "image":
                batches.append(pictures := _as_pictures(feed, layout))
                single &= not isinstance(feed, list | tuple) and len(pictures[0].shape) == 2
            else:
                values = _as_values(feed, port)
                batches.append(values if values.ndim == 4 else values[None])
                single &= values.ndim == 3
        results = self.native.run(batches, _as_limit(threads))
        names_out = (port[0] for port in self.native.output_ports)
        return {k: maps[0] if single else maps for k, maps in zip(names_out, results, strict=True)}

    def score(
        self, crops: Pictures, *, layout: Layout = "rgb", threads: int | None = None
    ) -> Floats:
        """Resize each crop to the declared size, and give its first output: (N, `outputs`)."""
        return self.native.score(_as_pictures(crops, layout), _as_limit(threads))

    def dense(self, step: int) -> Self:
        """The same weights, arranged so that `run` scores a window every `step` pixels.

        The network must be a chain of unpadded, unpooled convolutions.
        """
        return self.from_native(self.native.dense(step))

    def memory(self, *sizes: Size, threads: int | None = None) -> int:
        """The bytes of packed weights and working memory, for inputs of these sizes.

        By default they are the declared sizes.
        """
        extents = [as_size(size) for size in sizes] or [p[1:3] for p in self.input_ports]
        return self.native.memory(extents, _as_limit(threads))

    def __reduce__(self) -> tuple[Any, ...]:
        return self.from_native, (self.native,)

    def __repr__(self) -> str:
        inputs, outputs = (
            ", ".join(f"{name} ({h or 'H'}, {w or 'W'}, {c})" for name, h, w, c in ports)
            for ports in (self.input_ports, self.output_ports)
        )
        return f"<Network: {inputs} -> {outputs}>"


def _as_limit(threads: int | None) -> int:
    """Passes on a limit that `as_threads` has already checked, where 0 is the default."""
    return as_threads(threads or None)


def _as_pictures(pictures: Any, layout: Layout) -> list[Pixels]:
    listed = isinstance(pictures, list | tuple)
    return [as_pixels(picture, layout) for picture in (pictures if listed else [pictures])]


def _as_values(feed: object, port: Port) -> Floats:
    values = as_array(feed, f"the input {port.name!r}")
    if values.ndim not in (3, 4) or values.shape[-1] != port.channels:
        raise ValueError(
            f"the input {port.name!r} takes the shape (H, W, {port.channels}) or "
            f"(N, H, W, {port.channels}), not {values.shape}"
        )
    return np.ascontiguousarray(values, np.float32)
