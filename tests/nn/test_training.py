from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from huelex.io import as_pixels
from huelex.nn import Input, IRprop, Network, Trainable, convolution
from huelex.recognition.classifiers._compact import compact_layers
from huelex.recognition.classifiers._scnn import (
    PRESETS,
    scnn_layers,
    squared_error,
    unsupervised_gradient,
)
from huelex.reference import nn as reference

RGB = ["red", "green", "blue"]


def reference_outputs(net, layers, vector, planes):
    """The training pass in float64, with each ReLU layer normalised over the batch."""
    maps = planes
    for i, layer in enumerate(layers):
        if layer.kind == "average":
            maps = maps.mean(axis=(1, 2), keepdims=True)
            continue
        weights, bias, gain = net.split(vector, i)
        bare = replace(layer, weights=weights.reshape(layer.weights.shape), bias=0)
        sums = np.array([reference.weighted_sums(crop, bare) for crop in maps])
        if layer.activation == "relu":
            sums = gain * (sums - sums.mean((0, 1, 2))) / np.sqrt(sums.var((0, 1, 2)) + 1e-5)
        maps = reference.activate(sums + bias, layer)
    return maps.reshape(len(maps), -1)


def check_gradient(source, layers, count, rng):
    """Central differences of the reference, along a random direction in each block."""
    net = Trainable(source, layers)
    for i in net.convolutions:
        for values in net.split(net.parameters, i):
            values += rng.normal(0, 0.1, values.shape)
    crops = rng.integers(0, 256, (count, source.size, source.size, 3), np.uint8)
    planes = np.array([reference.encode(crop, source) for crop in crops])
    outputs = net.forward(net.encode(crops))
    start = net.parameters.astype(float)
    assert_allclose(outputs, reference_outputs(net, layers, start, planes), atol=1e-4)
    slopes = rng.normal(size=outputs.shape)
    gradient = net.backward(slopes)
    for i in net.convolutions:
        for part in range(3):
            direction = np.zeros_like(start)
            block = net.split(direction, i)[part]
            block[:] = rng.normal(size=block.shape)
            ahead, behind = (
                np.vdot(slopes, reference_outputs(net, layers, start + step * direction, planes))
                for step in (1e-7, -1e-7)
            )
            assert gradient @ direction == pytest.approx((ahead - behind) / 2e-7, 1e-3, 1e-4)


@pytest.mark.parametrize("preset", PRESETS)
def test_scnn_gradients(isa, preset, rng):
    check_gradient(Input(25, RGB), scnn_layers(preset, 3, 3, rng), 19, rng)


def test_compact_gradients(isa, rng):
    check_gradient(Input(32, RGB, contrast=True), compact_layers(3, 7, rng, (9, 20, 33, 8)), 5, rng)


def test_gradients_of_strided_layers_with_a_map_as_output(isa, rng):
    layers = [
        convolution(rng.normal(size=(3, 3, 3, 5)), "softsign", pad=1),
        convolution(rng.normal(size=(3, 3, 5, 18)), "relu", stride=2, pad=1),
        convolution(rng.normal(size=(2, 2, 18, 2))),
    ]
    check_gradient(Input(9, RGB), layers, 3, rng)


def test_squared_error_sums_over_chunks(rng):
    net = Trainable(Input(25, RGB), scnn_layers("16", 3, 2, rng))
    inputs = net.encode(rng.integers(0, 256, (300, 25, 25, 3), np.uint8))
    wanted = rng.choice(np.float32([-0.9, 0.9]), (300, 2))
    error, gradient = squared_error(net, [(inputs[s], wanted[s]) for s in np.s_[:70, 70:]])
    misses = net.forward(inputs) - wanted
    assert error == pytest.approx(np.mean(misses**2))
    assert_allclose(gradient, net.backward(2 * misses / misses.size), atol=1e-6)


@pytest.mark.parametrize("size", [25, 64])
def test_folded_layers_give_the_training_outputs(size, rng):
    source = Input(size, RGB)
    net = Trainable(
        source, compact_layers(3, 4, rng) if size == 64 else scnn_layers("49", 3, 4, rng)
    )
    crops = rng.integers(0, 256, (16, 64, 64, 3), np.uint8)
    net.whiten(crops, floor=0.1)
    inputs = net.encode(crops)
    folded = Network(source, net.layers([inputs]))
    assert_allclose(folded.score([as_pixels(crops)], 1), net.forward(inputs), atol=1e-4)


def test_the_orthonormality_term_is_the_gradient_of_its_penalty(rng):
    filters, direction = rng.normal(size=(2, 25, 49))
    gradient = unsupervised_gradient(filters, np.zeros((1, 25)), beta=0, mu=1)
    ahead, behind = (
        np.sum((w.T @ w - np.eye(49)) ** 2) / 4
        for w in (filters + 1e-6 * direction, filters - 1e-6 * direction)
    )
    assert np.vdot(gradient, direction) == pytest.approx((ahead - behind) / 2e-6, 1e-5)


def test_the_oja_term_finds_the_main_direction(rng):
    patches = rng.normal(size=(500, 6)) * [3, 0.3, 0.3, 0.3, 0.3, 0.3]
    filters = rng.normal(0, 0.1, (6, 1))
    for _ in range(200):
        filters -= 0.1 * unsupervised_gradient(filters, patches, beta=1, mu=0)
    assert abs(filters[0, 0]) / np.linalg.norm(filters) > 0.99


def test_irprop_grows_steps_and_undoes_only_a_harmful_one():
    weights = np.zeros(2, np.float32)
    optimizer = IRprop(weights, first_step=0.5)
    optimizer.step(np.float32([1, -3]), 5.0)
    assert_array_equal(weights, [-0.5, 0.5])
    optimizer.step(np.float32([2, 1]), 6.0)
    assert_allclose(weights, [-1.1, 0], atol=1e-6)
    optimizer.step(np.float32([-1, 1]), 4.0)
    assert_allclose(weights, [-1.1, -0.25], atol=1e-6)
