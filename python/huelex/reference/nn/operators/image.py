"""An input of planes made from pixels."""

import colorsys

import numpy as np
from numpy.typing import NDArray

from huelex.reference import color, naming
from huelex.reference.nn.operators.log_softmax import log_softmax
from huelex.reference.nn.tensors import Floats, Node, Tensor

BRIGHTNESS = ("intensity", "red", "green", "blue", "value", "lightness")


def encode(rgb: NDArray[np.uint8], node: Node) -> Floats:
    """The planes that an image input describes, at the picture's own size."""
    if node["exposure"]:
        gain = np.float32(115 / max(float(rgb.mean()), 11.5))
        rgb = np.rint(np.minimum(rgb * gain, 255)).astype(np.uint8)
    if tuple(node["planes"]) == ("red", "green", "blue") and not (node["root"] or node["contrast"]):
        return np.asarray(rgb * np.float32(1 / 255), float)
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
    if "terms" in node["planes"]:
        _, parameters, _, space, _ = node["lexicon"].fields()
        z = naming.scores(color.convert(rgb, space.name), parameters)
        planes["terms"] = np.exp(log_softmax(z) / 2)
    if node["root"]:
        planes.update({name: np.sqrt(planes[name].clip(0)) for name in BRIGHTNESS})
    bright = [planes[name] for name in node["planes"] if name in BRIGHTNESS]
    if node["contrast"] and bright:
        mean, spread = np.mean(bright), np.hypot(np.std(bright), 0.02)
        planes.update({name: (planes[name] - mean) / spread for name in BRIGHTNESS})
    return np.dstack([planes[name] for name in node["planes"]])


def forward(node: Node, rgb: NDArray[np.uint8]) -> Tensor:
    return Tensor.stored(encode(rgb, node), node)
