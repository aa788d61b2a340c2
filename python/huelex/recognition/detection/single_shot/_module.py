"""A graph of convolutions, additions and upsampling as a PyTorch module, and back.

Each hidden convolution is trained with batch normalisation (Ioffe and Szegedy, 2015). A stored
graph has that folded into its weights, so it is first unfolded, in a way that changes no output.
"""

from collections.abc import Callable, Iterable

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from huelex.nn import Graph, Node, bias_of, float_weights, without_scales

EPSILON = 1e-5


class Convolution(torch.nn.Module):
    """A convolution as the graph has it, which serves for the heads."""

    def __init__(self, node: Node) -> None:
        super().__init__()
        self.stride, self.padding = node["stride"], tuple(node["padding"][:2])
        self.weights = torch.nn.Parameter(torch.tensor(float_weights(node)))
        self.bias = torch.nn.Parameter(torch.tensor(bias_of(node)))

    def convolve(self, x: Tensor, bias: Tensor | None = None) -> Tensor:
        # Padding after the last row and column only serves sizes that the stride does not divide.
        filters = self.weights.permute(3, 2, 0, 1)
        return functional.conv2d(x, filters, bias, self.stride, self.padding)

    def forward(self, x: Tensor) -> Tensor:
        return self.convolve(x, self.bias)

    def folded(self) -> tuple[Tensor, Tensor]:
        """The weights and bias of the graph's node."""
        return self.weights, self.bias


class NormalizedConvolution(Convolution):
    """A convolution, batch normalisation and the node's activation."""

    def __init__(self, node: Node) -> None:
        super().__init__(node)
        self.relu = node["activation"] == "relu"
        self.momentum = 0.0  # The running statistics move only when `measure` says so.
        self.gain = torch.nn.Parameter(torch.ones_like(self.bias))
        self.mean = torch.nn.Buffer(torch.zeros_like(self.bias))
        self.variance = torch.nn.Buffer(torch.ones_like(self.bias))

    def forward(self, x: Tensor) -> Tensor:
        statistics = self.mean, self.variance, self.gain, self.bias
        x = self.convolve(x)
        x = functional.batch_norm(x, *statistics, self.training, self.momentum, EPSILON)
        return x.relu_() if self.relu else x

    def unfold(self, x: Tensor) -> Tensor:
        """Give each filter unit length, and move its scale and mean on `x` to the normalisation."""
        lengths = self.weights.square().sum((0, 1, 2)).sqrt().clamp(min=1e-12)
        self.weights.div_(lengths)
        variance, mean = torch.var_mean(self.convolve(x), (0, 2, 3))
        self.mean[:], self.variance[:] = mean, variance
        self.gain[:] = lengths * (variance + EPSILON).sqrt()
        self.bias.add_(lengths * mean)
        return self.forward(x)

    def folded(self) -> tuple[Tensor, Tensor]:
        scale = self.gain / (self.variance + EPSILON).sqrt()
        return self.weights * scale, self.bias - self.mean * scale


class GraphModule(torch.nn.Module):
    """Takes RGB from 0 to 1, (N, 3, H, W), with sides that every stride divides."""

    def __init__(self, graph: Graph) -> None:
        super().__init__()
        self._graph = without_scales(graph)
        self._nodes = [node for node in self._graph.in_order() if node.inputs]
        for node in self._nodes:
            activations = ("none", "relu") if node.op == "convolution" else ("none",)
            known = node.op in ("convolution", "add", "upsample")
            if not known or node["activation"] not in activations:
                raise ValueError(f"the {node.op} {node.name!r} of this network cannot be trained")
        self.layers = {
            node.name: (Convolution if node.name in graph.outputs else NormalizedConvolution)(node)
            for node in self._nodes
            if node.op == "convolution"
        }
        self._registered = torch.nn.ModuleList(self.layers.values())

    def forward(self, pictures: Tensor) -> list[Tensor]:
        return self._run(pictures, lambda layer, x: layer(x))

    def unfold(self, pictures: Tensor) -> None:
        """Keep what a trained graph computes, given typical pictures."""
        self.eval()
        with torch.no_grad():
            self._run(
                pictures,
                lambda layer, x: (
                    layer.unfold(x) if isinstance(layer, NormalizedConvolution) else layer(x)
                ),
            )

    def measure(self, batches: Iterable[Tensor]) -> None:
        """Set each normalisation's statistics to their means over these batches."""
        self.train()
        layers = [x for x in self.layers.values() if isinstance(x, NormalizedConvolution)]
        for count, pictures in enumerate(batches, 1):
            for layer in layers:
                layer.momentum = 1 / count
            with torch.no_grad():
                self(pictures)
        for layer in layers:
            layer.momentum = 0

    def graph(self) -> Graph:
        """The graph with the module's weights, in float32."""
        graph = self._graph.copy()
        for name, layer in self.layers.items():
            weights, bias = (np.array(x.detach().numpy()) for x in layer.folded())
            graph.update(name, weights=weights, bias=bias, weight_scales=None)
        return graph

    def _run(
        self, pictures: Tensor, apply: Callable[[Convolution, Tensor], Tensor]
    ) -> list[Tensor]:
        tensors = {self._graph.inputs[0].name: pictures}
        for node in self._nodes:
            x, *others = (tensors[name] for name in node.inputs)
            if node.op == "convolution":
                x = apply(self.layers[node.name], x)
            elif node.op == "add":
                x = x + others[0]
            else:
                x = functional.interpolate(x, others[0].shape[2:])
            tensors[node.name] = x
        return [tensors[name] for name in self._graph.outputs]
