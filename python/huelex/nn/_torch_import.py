"""A PyTorch module as a network.

1. `torch.export` traces a copy of the module, in evaluation mode, into ATen operators.
2. Each operator that an output needs becomes a node. Those of constants alone are evaluated.
3. Batch normalisation, activations and pooling are fused into the convolutions.
4. Both run on one random input, and the network is refused unless they agree.
"""

import copy
import operator
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from huelex._extras import require
from huelex.nn._calibration import quantize
from huelex.nn._fusion import fuse
from huelex.nn._graph import Floats, Graph, Size
from huelex.nn._network import Network
from huelex.nn._torch_operators import ACTIVATIONS, RESHAPES, Operators, UnsupportedError, Value

# Of the largest value. Folding reorders float32 arithmetic, which changes far less than this.
_TOLERANCE = 2e-3


def from_torch(
    module: Any,
    inputs: Size | Graph,
    *,
    channels: int | None = None,
    outputs: Sequence[str] | None = None,
    calibration: Any = None,
) -> Network:
    """Convert a trained `torch.nn.Module`, which is left as it is. This needs the [torch] extra.

    Parameters
    ----------
    module : torch.nn.Module
        It takes floats (N, C, H, W), and gives a tensor, or a tuple or dict of them. Each has the
        shape (N, C, H, W) or (N, C).
    inputs : int, (height, width) or Graph
        The declared size, at which the module is traced. The network takes pictures, which the
        module sees as RGB from 0 to 1. For other planes or several inputs, give a `Graph` of
        inputs alone, each with its size.
    channels : int, optional
        The network takes floats with this many channels, in place of pictures.
    outputs : names, optional
        By default the keys of a dict, or "output", or "output1", "output2" and so on.
    calibration : optional
        Samples for `quantize`, which makes the network int8.

    Raises
    ------
    ValueError
        If an operator is not supported. The message names it and its place in the module.
    """
    torch = require("torch", "torch")
    if not isinstance(module, torch.nn.Module):
        raise TypeError(f"from_torch takes a torch.nn.Module, not {type(module).__name__}")
    graph = _input_graph(inputs, channels)
    feeds, planes = _random_inputs(graph)
    module = copy.deepcopy(module).to("cpu", torch.float32).eval()
    examples = tuple(torch.from_numpy(x.transpose(2, 0, 1)[None].copy()) for x in planes)
    with torch.no_grad():
        expected = _named(module(*(x.clone() for x in examples)), outputs, torch)
        values = _convert(torch.export.export(module, examples).module(), graph, torch)

    for name, value in zip(expected, values, strict=True):
        if name in {node.name for node in graph.inputs}:
            raise ValueError(f"the output {name!r} has the name of an input")
        graph.outputs.append(graph.node("activation", _as_output(name, value).name, name=name))
    network = Network(_with_plain_names(fuse(graph)))
    for (name, ours), value in zip(network.run(*feeds).items(), values, strict=True):
        ordered = ours if value.channels_last else ours.transpose(2, 0, 1)
        _check_agreement(name, ordered.ravel(), expected[name].numpy().ravel())
    return network if calibration is None else quantize(network, calibration)


def _input_graph(inputs: Size | Graph, channels: int | None) -> Graph:
    if isinstance(inputs, Graph):
        sized = all(node["height"] and node["width"] for node in inputs.inputs)
        if inputs.nodes or channels is not None or not (inputs.inputs and sized):
            raise ValueError("give a Graph of inputs alone, each with its size, and no channels")
        return Graph(list(inputs.inputs))
    graph = Graph()
    if channels is None:
        graph.image(inputs)
    else:
        graph.tensor(channels, inputs)
    return graph


def _random_inputs(graph: Graph) -> tuple[list[Any], list[Floats]]:
    """A feed for each input, and the planes that it becomes."""
    rng, feeds = np.random.default_rng(0), list[Any]()
    encoder = Network(Graph(graph.inputs, [], [node.name for node in graph.inputs]))
    for node, (_, *shape) in zip(graph.inputs, encoder.input_ports, strict=True):
        picture = rng.integers(0, 256, (*shape[:2], 3), np.uint8)
        feeds.append(picture if node.op == "image" else rng.random(shape, np.float32))
    return feeds, list(encoder.run(*feeds).values())


def _named(results: Any, names: Sequence[str] | None, torch: Any) -> dict[str, Any]:
    if isinstance(results, Mapping):
        keys, tensors = list(map(str, results)), list(results.values())
    elif isinstance(results, tuple | list):
        keys, tensors = [f"output{i + 1}" for i in range(len(results))], list(results)
    else:
        keys, tensors = ["output"], [results]
    if not all(isinstance(tensor, torch.Tensor) for tensor in tensors):
        raise ValueError("the module must give a tensor, or a flat tuple, list or dict of tensors")
    if names is not None:
        keys = [names] if isinstance(names, str) else list(names)
    if not len(set(keys)) == len(keys) == len(tensors):
        raise ValueError(f"the module has {len(tensors)} outputs, each of which needs its own name")
    return dict(zip(keys, tensors, strict=True))


def _operator(node: Any) -> str:
    """Such as "add" for aten.add_.Tensor. Working in place makes no difference to a graph."""
    namespace, _, rest = str(getattr(node, "target", "")).partition(".")
    return rest.partition(".")[0].removesuffix("_") if namespace == "aten" else ""


def _is_softsign(node: Any) -> bool:
    """PyTorch traces it as x / (abs(x) + 1)."""
    if _operator(node) != "div" or _operator(below := node.args[1]) != "add":
        return False
    magnitude, one = below.args
    return _operator(magnitude) == "abs" and one == 1 and magnitude.args[0] is node.args[0]


def _convert(traced: Any, graph: Graph, torch: Any) -> list[Any]:
    """Add the nodes, and return the outputs."""
    *steps, end = traced.graph.nodes
    needed = set(end.all_input_nodes)
    for step in reversed(steps):
        if step in needed:
            needed.update(step.args[:1] if _is_softsign(step) else step.all_input_nodes)
    known: dict[Any, Any] = {}
    for step, node in zip((s for s in steps if s.op == "placeholder"), graph.inputs, strict=True):
        _, channels, height, width = shape = tuple(step.meta["val"].shape)
        known[step] = Value(node.name, (channels, height, width), shape)
    operators, varying = Operators(graph, list(known.values())), set(known)

    for step in steps:
        if step in known or step not in needed:
            continue
        args, kwargs = torch.fx.node.map_arg((step.args, step.kwargs), known.get)
        if step.op == "get_attr":
            known[step] = operator.attrgetter(step.target)(traced)
        elif varying.isdisjoint(step.all_input_nodes):
            known[step] = step.target(*args, **kwargs)
        else:
            varying.add(step)
            try:
                known[step] = _apply(operators, step, args, kwargs)
            except UnsupportedError as error:
                path, kind = list(step.meta.get("nn_module_stack", {0: ("", "")}).values())[-1]
                place = f"{path} ({kind.rpartition('.')[2]})" if path else "forward"
                what = _operator(step) or step.name
                raise ValueError(f"cannot import {what} in {place}: {error}") from None
    return list(torch.fx.node.map_arg(end.args[0], known.get))


def _apply(operators: Operators, step: Any, args: Any, kwargs: Any) -> Any:
    if step.target is operator.getitem:
        if args[1] >= len(args[0]):
            raise UnsupportedError("a pool's indices are not available")
        return args[0][args[1]]
    kind, result = "softsign" if _is_softsign(step) else _operator(step), step.meta.get("val")
    first = result[0] if isinstance(result, list | tuple) else result
    # The colon keeps these apart from the names of inputs and outputs.
    operators.name, operators.shape = f":{step.name}", tuple(getattr(first, "shape", ()))
    if kind in ACTIVATIONS:
        return operators.activation(ACTIVATIONS[kind], args[0])
    if kind in RESHAPES and first.dtype.is_floating_point:
        return operators.reshape(args[0])
    if kind.startswith("_") or kind in RESHAPES or not callable(getattr(Operators, kind, None)):
        raise UnsupportedError("huelex has no such operator")
    return getattr(operators, kind)(*args, **kwargs)


def _as_output(name: str, value: Any) -> Value:
    if isinstance(value, Value):
        one_map = value.is_plain and value.maps[0] == 1 and value.shape[-2:] == value.maps[1:]
        if value.is_maps or value.channels_last or one_map:
            return value
    raise ValueError(
        f"the output {name!r} must be maps (N, C, H, W) or vectors (N, C) of the input"
    )


def _with_plain_names(graph: Graph) -> Graph:
    """Drops the colons, where that causes no clash."""
    taken = {node.name for node in graph.inputs + graph.nodes}

    def plain(name: str) -> str:
        made = name.startswith(":") and name not in graph.outputs
        return name[1:] if made and name[1:] not in taken else name

    nodes = [
        replace(n, name=plain(n.name), inputs=tuple(map(plain, n.inputs))) for n in graph.nodes
    ]
    return Graph(graph.inputs, nodes, graph.outputs)


def _check_agreement(name: str, ours: Floats, theirs: Floats) -> None:
    limit = _TOLERANCE * np.abs(theirs).max() + 1e-5
    if ours.shape != theirs.shape or not np.abs(ours - theirs).max() <= limit:
        raise ValueError(
            f"the imported network's output {name!r} differs from the module's. The module must "
            "not be random in evaluation mode, or write into a part of a tensor"
        )
