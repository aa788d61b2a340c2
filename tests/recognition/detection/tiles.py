"""A single-shot detector with weights set by hand, which finds bright squares on black."""

from dataclasses import replace

import numpy as np

from huelex import nn
from huelex.recognition.detection import Detector, SingleShotSettings, StateClassifier

SIZE = (156, 96)
SETTINGS = SingleShotSettings(
    area=156 * 96,
    coarse_min_size=10,
    fine_max_size=40,
    threshold=0.6,
    exclusive=(("tile", "slab"),),
)
RED, GREEN, YELLOW = (255, 0, 0), (0, 255, 0), (128, 127, 0)


def picture(squares, size=SIZE):
    """`squares` lists (colour, x, y, side)."""
    image = np.zeros((size[1], size[0], 3), np.uint8)
    for color, x, y, side in squares:
        image[y : y + side, x : x + side] = color
    return image


def network():
    """A centre-surround filter for a side of 12. A slab is a tile with a lower score."""
    graph = nn.Graph()
    means = np.full((4, 4, 3, 1), 1 / 16)
    brightness = graph.convolution(graph.image(), means, stride=4)
    weights = np.zeros((5, 5, 1, 6))
    weights[..., :2] = -1
    weights[1:4, 1:4, :, :2] = 2
    bias = [-12.5, -13, 0, 0, np.log(3), np.log(3)]
    graph.convolution(brightness, weights, bias, padding=2, name="stride4")
    return nn.Network(graph)


def channel_classifier():
    """Names the brightest channel of a box that is at least 20 pixels high."""
    graph = nn.Graph()
    means = graph.node("global_average_pool", graph.image(8))
    graph.node("log_softmax", graph.convolution(means, 10 * np.eye(3)[None, None]))
    return StateClassifier(nn.Network(graph), ("red", "green", "blue"), 1, 20, 0.9)


def detector(**changes):
    settings = replace(SETTINGS, **changes)
    classifiers = {"tile": channel_classifier()}
    return Detector.from_network(network(), ["tile", "slab"], settings, classifiers)
