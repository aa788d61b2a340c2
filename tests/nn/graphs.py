"""Seeded random graphs, which between them use every operator, attribute and mix of types."""

import numpy as np

from huelex import nn

ACTIVATIONS = [
    *("none", "relu", "relu6", "leaky_relu", "hard_sigmoid", "hard_swish", "softsign"),
    *("sigmoid", "tanh", "silu"),
]
WIDTHS = [1, 3, 4, 8, 15, 16, 17, 32, 40, 48, 67]
PLANES = [
    *("red", "green", "blue", "intensity", "value", "lightness", "hue", "saturation"),
    *("hue_x", "hue_y", "a", "b", "chroma", "lab_hue", "lab_hue_x", "lab_hue_y", "terms"),
]
OPERATORS = [
    *["convolution"] * 6,
    *["depthwise_convolution", "add", "concatenate", "upsample"] * 2,
    *("max_pool", "average_pool", "global_max_pool", "global_average_pool", "multiply"),
    *("activation", "maxout", "log_softmax", "gaussian_pool", "append_means"),
]
# With int8 throughout, these give the same levels on every machine.
EXACT_OPERATORS = [
    *["convolution"] * 5,
    *("depthwise_convolution", "add", "add", "multiply", "concatenate", "upsample", "max_pool"),
    *("global_max_pool", "activation", "maxout"),
]


def noise(rng, *shape):
    return rng.integers(0, 256, (*shape, 3), np.uint8)


def filters(rng, *shape):
    """Weights that keep the size of what they read."""
    return rng.normal(0, np.prod(shape[:-1]) ** -0.5, shape).astype(np.float32)


def every_tensor(graph):
    return nn.Graph(graph.inputs, graph.nodes, [node.name for node in graph.in_order()])


def compact_graph(rng, size, widths, outputs):
    """A classifier in the shape of CompactNet."""
    graph, channels = nn.Graph(), 3
    graph.image(size, contrast=True)
    for i, width in enumerate(widths):
        side, stride = (3, 1) if i else (4, 2)
        options = {"stride": stride, "padding": 1, "pool": i < len(widths) - 1}
        graph.convolution(
            graph.last, filters(rng, side, side, channels, width), activation="relu", **options
        )
        channels = width
    graph.convolution(
        graph.node("global_average_pool", graph.last), filters(rng, 1, 1, channels, outputs)
    )
    return graph


def scnn_graph(rng, outputs, widths=(49, 16)):
    """A classifier of 25 x 25 windows in the shape of SCNN."""
    graph, channels = nn.Graph(), [3, *widths, outputs]
    graph.image(25)
    for i, (side, stride) in enumerate([(5, 4), (2, 2), (3, 1)]):
        weights = 2 * filters(rng, side, side, *channels[i : i + 2])
        graph.convolution(graph.last, weights, stride=stride, activation="softsign")
    return graph


class _Maker:
    def __init__(self, rng, exact):
        self.rng, self.exact, self.graph = rng, exact, nn.Graph()
        self.shapes = {}

    def pick(self, options):
        return options[self.rng.integers(len(options))]

    def recent(self, fits=lambda shape: True):
        """A tensor, most often a new one, so that graphs are deep as well as branched."""
        names = [name for name, shape in self.shapes.items() if fits(shape)]
        return names[-min(self.rng.geometric(0.5), len(names))]

    def window(self, x, sides, dilation=1, spare=0):
        """A stride, and padding that leaves a result of some size."""
        reach = (np.array(sides) - 1) * dilation + 1
        padding = self.rng.integers(0, np.tile(reach, 2) + 1 - spare)
        if self.rng.random() < 0.5 or (self.shapes[x][:2] < reach + 2).any():
            padding = np.concatenate([reach // 2, (reach - 1) // 2])
        return {"stride": self.pick([1, 1, 1, 2, 3]), "padding": padding.tolist()}

    def arguments(self, op):
        rng, x = self.rng, self.recent()
        height, width, channels = self.shapes[x]
        if op in ("convolution", "depthwise_convolution"):
            sides = self.pick([(1, 1), (1, 1), (3, 3), (3, 3), (3, 3), (2, 2), (5, 5), (1, 4)])
            dilation = self.pick([1, 1, 1, 2])
            given = self.window(x, sides, dilation) | {"dilation": dilation}
            shape = (*sides, channels)
            if op == "convolution":
                inputs = channels if rng.random() < 0.85 else int(rng.integers(1, channels + 1))
                shape = (*sides, inputs, self.pick(WIDTHS))
                given |= {"input_channels": inputs * (inputs < channels)}
                given |= {"replicate": rng.random() < 0.2}
                given |= {"pool": min(height, width) > 12 and rng.random() < 0.25}
            given["weights"] = filters(rng, *shape)
            given["bias"] = rng.normal(0, 0.2, shape[-1]).astype(np.float32)
            if rng.random() < 0.15:
                scales = np.abs(given["weights"]).reshape(-1, shape[-1]).max(axis=0) / 100
                levels = np.rint(given["weights"] / scales).astype(np.int8)
                given |= {"weights": levels, "weight_scales": scales}
            return [x], given
        if op in ("max_pool", "average_pool"):
            size = self.pick([2, 2, 3, 5])
            return [x], self.window(x, (size, size), spare=1) | {"size": size}
        if op in ("add", "multiply"):
            y = self.recent(lambda s: s[:2] in ((height, width), (1, 1)) and s[2] in (channels, 1))
            return rng.permutation([x, y]).tolist(), {}
        if op == "concatenate":
            fits = lambda s: s[:2] in ((height, width), (1, 1))  # noqa: E731
            return [self.recent(fits) for _ in range(rng.integers(3))] + [x], {}
        if op == "upsample":
            mode = "nearest" if self.exact else self.pick(["nearest", "bilinear"])
            if max(height, width) <= 12 and rng.random() < 0.5:
                return [x], {"mode": mode, "factor": self.pick([2, 2, 3])}
            larger = [n for n, s in self.shapes.items() if s[0] >= height and s[1] >= width]
            return [x, self.pick(larger)], {"mode": mode}
        if op == "maxout":
            return [x], {"size": self.pick([n for n in (1, 2, 3, 4, 5) if channels % n == 0])}
        if op == "gaussian_pool":
            stride = min(self.pick([1, 2, 4]), height, width)
            return [x], {"size": self.pick([1, 3, 6]), "stride": stride, "sigma": 1.3}
        if op == "append_means":
            y = self.pick(list(self.shapes))
            return [x, y], {"first_channel": int(rng.integers(self.shapes[y][2]))}
        return [x], {}

    def add(self, op):
        inputs, attributes = self.arguments(op)
        activations = ACTIVATIONS[:7] if self.exact else ACTIVATIONS
        attributes["activation"] = self.pick([*["none", "relu"] * 4, *activations])
        if attributes["activation"] == "leaky_relu":
            attributes["slope"] = 0.2
        self.graph.node(op, *inputs, **attributes)
        self.measure()

    def measure(self):
        [(name, *shape)] = nn.Network(self.graph).output_ports
        self.shapes[name] = tuple(shape)


def random_graph(seed, int8=0.0, nodes=10, exact=False):
    """A graph and its feeds. `int8` is the chance that a tensor is quantised."""
    rng = np.random.default_rng(seed)
    maker, feeds = _Maker(rng, exact), []
    graph = maker.graph
    for i in range(maker.pick([1, 1, 2])):
        size = tuple(rng.integers(7, 40, 2).tolist())
        if rng.random() < 0.5:
            graph.image(size, name=f"image{i}")
            feeds.append(noise(rng, *size))
        else:
            graph.tensor(channels := maker.pick(WIDTHS), size, name=f"input{i}")
            feeds.append(rng.normal(size=(*size, channels)).astype(np.float32))
        maker.measure()
    for _ in range(nodes):
        maker.add(maker.pick(EXACT_OPERATORS if exact else OPERATORS))

    for name, values in nn.Network(every_tensor(graph)).run(*feeds).items():
        if rng.random() >= int8:
            continue
        # A narrow range makes some values clip.
        low, high = np.array([min(values.min(), 0), max(values.max(), 1e-3)]) * rng.uniform(
            0.7, 1.2
        )
        scale = float(f"{(high - low) / 127:.2g}") * 1.0137
        graph.update(name, scale=scale, zero_point=min(round(-low / scale), 127))
        if graph[name].op == "image" and rng.random() < 0.5:
            graph.update(name, scale=nn.HALVED_BYTE_SCALE)
    ends = [node.name for node in graph.nodes if not graph.readers(node.name)]
    graph.outputs = list(dict.fromkeys([*ends, maker.pick(graph.nodes).name]))
    graph.nodes = [graph.nodes[i] for i in rng.permutation(nodes)]
    return graph, feeds
