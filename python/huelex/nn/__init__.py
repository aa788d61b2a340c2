"""Small networks: their description, training, quantisation and files."""

from huelex.nn._layers import Floats, Input, Layer, Network, convolution, layers_of
from huelex.nn._optimizers import AdamW, IRprop, one_cycle
from huelex.nn._quantization import quantized
from huelex.nn._storage import read_archive, write_archive
from huelex.nn._training import Batch, Run, Trainable, count_steps, descend, softmax

__all__ = [
    "AdamW",
    "Batch",
    "Floats",
    "IRprop",
    "Input",
    "Layer",
    "Network",
    "Run",
    "Trainable",
    "convolution",
    "count_steps",
    "descend",
    "layers_of",
    "one_cycle",
    "quantized",
    "read_archive",
    "softmax",
    "write_archive",
]
