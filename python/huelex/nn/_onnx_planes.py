"""An image input's planes in ONNX operators, so that an exported model takes plain pixels."""

import math
from functools import cached_property

import numpy as np

from huelex.nn._graph import RGB, Node
from huelex.nn._onnx_builder import Builder

_BRIGHTNESS = ("intensity", "red", "green", "blue", "value", "lightness")
# From linear sRGB (IEC 61966-2-1), and to the cones of Smith and Pokorny (1975).
_XYZ = np.array(
    [
        [0.4124564, 0.3575761, 0.1804375],
        [0.2126729, 0.7151522, 0.0721750],
        [0.0193339, 0.1191920, 0.9503041],
    ]
)
_WHITE = _XYZ.sum(axis=1)
_CONES = np.array([[0.15516, 0.54307, -0.03287], [-0.15516, 0.45692, 0.03287], [0, 0, 0.0593]])
# Oklab (Ottosson, 2020).
_OKLAB_CONES = [
    [0.4122214708, 0.5363325363, 0.0514459929],
    [0.2119034982, 0.6806995451, 0.1073969566],
    [0.0883024619, 0.2817188376, 0.6299787005],
]
_OKLAB = [
    [0.2104542553, 0.7936177850, -0.0040720468],
    [1.9779984951, -2.4285922050, 0.4505937099],
    [0.0259040371, 0.7827717662, -0.8086757660],
]
_LEAST_CHROMA = 0.05  # below this a colour has no hue


def encode(b: Builder, node: Node, levels: str) -> str:
    """The planes of an image input, from floats (N, 3, H, W) that run from 0 to 255."""
    if node["exposure"]:
        mean = b("Max", b("ReduceMean", levels, axes=[1, 2, 3]), 11.5)
        levels = b("Round", b("Min", b("Mul", levels, b("Div", 115.0, mean)), 255.0))
    source, names = _Planes(b, node, b("Mul", levels, 1 / 255)), list(node["planes"])
    if tuple(names) == RGB and not (node["root"] or node["contrast"]):
        return source.rgb
    planes = {name: getattr(source, name) for name in names}
    bright = [name for name in names if name in _BRIGHTNESS]
    if node["root"]:
        planes |= {name: b("Sqrt", b("Relu", planes[name])) for name in bright}
    if node["contrast"] and bright:
        together = b("Concat", *(planes[name] for name in bright), axis=1)
        mean = b("ReduceMean", together, axes=[1, 2, 3])
        deviations = b("Sub", together, mean)
        variance = b("ReduceMean", b("Mul", deviations, deviations), axes=[1, 2, 3])
        spread = b("Sqrt", b("Add", variance, 0.02**2))
        planes |= {name: b("Div", b("Sub", planes[name], mean), spread) for name in bright}
    return b("Concat", *(planes[name] for name in names), axis=1)


class _Planes:
    """Has each plane as an attribute, whose nodes are added when it is first read."""

    def __init__(self, builder: Builder, node: Node, rgb: str) -> None:
        self._b, self._node, self.rgb = builder, node, rgb

    def _channel(self, x: str, index: int) -> str:
        return self._b.channels(x, index, index + 1)

    def _divide(self, x: str, y: str) -> str:
        """For 0 / 0, zero."""
        return self._b("Div", x, self._b("Max", y, 1e-20))

    @cached_property
    def red(self) -> str:
        return self._channel(self.rgb, 0)

    @cached_property
    def green(self) -> str:
        return self._channel(self.rgb, 1)

    @cached_property
    def blue(self) -> str:
        return self._channel(self.rgb, 2)

    @cached_property
    def intensity(self) -> str:
        return self._b.mix(self.rgb, [[0.299, 0.587, 0.114]])

    @cached_property
    def value(self) -> str:
        return self._b("ReduceMax", self.rgb, axes=[1])

    @cached_property
    def _range(self) -> str:
        return self._b("Sub", self.value, self._b("ReduceMin", self.rgb, axes=[1]))

    @cached_property
    def saturation(self) -> str:
        return self._divide(self._range, self.value)

    @cached_property
    def hue(self) -> str:
        b, channels = self._b, (self.red, self.green, self.blue)
        red, green, blue = (
            b("Add", self._divide(b("Sub", channels[i - 2], channels[i - 1]), self._range), 2.0 * i)
            for i in range(3)
        )
        others = b("Where", b("Equal", self.green, self.value), green, blue)
        turns = b("Div", b("Where", b("Equal", self.red, self.value), red, others), 6.0)
        return b("Sub", turns, b("Floor", turns))

    def _on_circle(self, op: str) -> str:
        b = self._b
        return b("Mul", b(op, b("Mul", self.hue, math.tau)), b("Sign", self._range))

    @cached_property
    def hue_x(self) -> str:
        return self._on_circle("Cos")

    @cached_property
    def hue_y(self) -> str:
        return self._on_circle("Sin")

    @cached_property
    def _linear(self) -> str:
        b = self._b
        curve = b("Pow", b("Div", b("Add", self.rgb, 0.055), 1.055), 2.4)
        return b("Where", b("Greater", self.rgb, 0.04045), curve, b("Div", self.rgb, 12.92))

    @cached_property
    def _lab(self) -> str:
        b = self._b
        t = b.mix(self._linear, _XYZ / _WHITE[:, None])
        toe = b("Add", b("Mul", t, 841 / 108), 4 / 29)
        f = b("Where", b("Greater", t, (6 / 29) ** 3), b("Pow", t, 1 / 3), toe)
        return b.mix(f, [[0, 116, 0], [500, -500, 0], [0, 200, -200]], [-16, 0, 0])

    @cached_property
    def lightness(self) -> str:
        return self._b("Div", self._channel(self._lab, 0), 100.0)

    @cached_property
    def a(self) -> str:
        return self._b.mix(self._lab, [[0, 1 / 255, 0]], [128 / 255])

    @cached_property
    def b(self) -> str:
        return self._b.mix(self._lab, [[0, 0, 1 / 255]], [128 / 255])

    @cached_property
    def _chroma(self) -> str:
        return self._b("ReduceL2", self._b.channels(self._lab, 1, 3), axes=[1])

    @cached_property
    def chroma(self) -> str:
        return self._b("Div", self._chroma, 100.0)

    def _with_hue(self, x: str) -> str:
        return self._b("Where", self._b("Greater", self._chroma, _LEAST_CHROMA), x, 0.0)

    @cached_property
    def lab_hue_x(self) -> str:
        return self._with_hue(self._divide(self._channel(self._lab, 1), self._chroma))

    @cached_property
    def lab_hue_y(self) -> str:
        return self._with_hue(self._divide(self._channel(self._lab, 2), self._chroma))

    @cached_property
    def lab_hue(self) -> str:
        # ONNX has no atan2. The angle from the axis of b* has a simple form on each side of it.
        b, x, y = self._b, self.lab_hue_x, self.lab_hue_y
        angle = b("Div", b("Atan", self._divide(x, b("Abs", y))), math.tau)
        turns = b("Where", b("Less", y, 0.0), b("Add", 0.75, angle), b("Sub", 0.25, angle))
        return self._with_hue(turns)

    def _coordinates(self, space: str) -> str:
        b = self._b
        if space == "lab":
            return self._lab
        if space == "oklab":
            roots = b("Pow", b.mix(self._linear, _OKLAB_CONES), 1 / 3)
            return b.mix(roots, 100 * np.array(_OKLAB))
        if space == "luv":
            sums, lightness = np.array([1, 15, 3]), self._channel(self._lab, 0)
            uv = self._divide(
                b.mix(self._linear, _XYZ[:2] * [[4], [9]]), b.mix(self._linear, [sums @ _XYZ])
            )
            hues = b.mix(uv, 13 * np.eye(2), -13 * _WHITE[:2] * [4, 9] / (sums @ _WHITE))
            return b("Concat", lightness, b("Mul", hues, lightness), axis=1)
        cones = _CONES @ _XYZ
        luminance, white = cones[0] + cones[1], cones.sum(axis=1)
        if space == "dkl":
            luminance /= luminance.sum()
            axes = np.vstack([luminance, cones[::2] / white[::2, None] - luminance])
            # Each axis reaches 100 at a corner of the gamut.
            return b.mix(self._linear, 100 * axes / axes.clip(0).sum(axis=1, keepdims=True))
        # A trace of white gives black its chromaticity.
        lit = b("Add", self._linear, 1e-20)
        total = b.mix(lit, [luminance])
        shares = b("Div", b.mix(lit, cones[::2]), total)
        return b("Mul", b("Concat", shares, total, axis=1), 100.0)

    @cached_property
    def terms(self) -> str:
        """The square root of the softmax of z = steepness (h - d).

        d is the distance from an ellipsoid's centre, and h its radius in that direction.
        """
        from scipy.spatial.transform import Rotation

        b, (_, parameters, _, space, _) = self._b, self._node["lexicon"].fields()
        centers, axes, angles, steepness = np.split(parameters, [3, 6, 9], axis=1)
        rows = Rotation.from_euler("xyz", angles).as_matrix().transpose(0, 2, 1)
        points = self._coordinates(space.name)
        offsets = b.mix(points, rows.reshape(-1, 3), -(rows @ centers[:, :, None]).ravel())
        squares = b("Mul", offsets, offsets)
        d, m = (
            b("Sqrt", b("Conv", squares, weights[:, :, None, None], group=len(parameters)))
            for weights in (np.ones_like(axes), axes**-2)
        )
        h = b("Max", self._divide(d, m), axes.min(axis=1)[:, None, None])
        z = b("Mul", b("Sub", h, d), steepness[:, None])
        return b("Sqrt", b("Softmax", z, axis=1))
