"""Choosing the steps with which a trained network runs in 8 bits."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from huelex import _core
from huelex.io import as_pixels
from huelex.nn._layers import Floats, Network, layers_of

_LEVELS = 127
_SAMPLE = 512


def quantized(network: Network, crops: NDArray[np.uint8], threads: int = 0) -> Network:
    """The network with its leading ReLU convolutions in 8 bits, for crops like these."""
    sample = [as_pixels(crops[:: len(crops) // _SAMPLE + 1])]
    floats = layers_of(network)
    layers = list(floats)
    for i, layer in enumerate(floats):
        if layer.kind != "convolution" or layer.activation != "relu":
            break
        if i == 0:
            values = _core.nn.encode(network, sample, threads)
        else:
            values = Network(network.input, floats[:i]).score(sample, threads)
        step, zero_point = _best_grid(values.ravel())
        layers[i] = replace(layer, step=step, zero_point=zero_point)
    return Network(network.input, layers)


def _best_grid(values: Floats) -> tuple[float, int]:
    """The step and zero point with the least squared error: rare extremes may be clipped."""
    values = values[:: values.size // 200_000 | 1]
    grids = []
    for tail in (0, 1e-5, 1e-4, 1e-3):
        low, high = np.quantile(values, [tail, 1 - tail]).tolist()
        step = max(max(high, 0) - min(low, 0), 1e-6) / _LEVELS
        zero_point = round(max(-low, 0) / step)
        rounded = np.clip(np.rint(values / step), -zero_point, _LEVELS - zero_point) * step
        grids.append((float(np.mean((rounded - values) ** 2)), step, zero_point))
    return min(grids)[1:]
