"""The pieces of SCNN and VH that are their own."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from huelex.nn import Graph, Trainer
from huelex.recognition.classifiers._hierarchy import gabor_filters
from huelex.recognition.classifiers._scnn import add_scnn, squared_error, unsupervised_gradient


def test_gabor_filters_have_the_published_check_value():
    assert_allclose(gabor_filters()[2, :, 0, 0], [-0.0615, -0.2819, 0, 0.2819, 0.0615], atol=1e-4)


def test_squared_error_sums_over_chunks(rng):
    graph = Graph()
    graph.image(25)
    add_scnn(graph, "16", 2, rng)
    net = Trainer(graph)
    inputs = net.encode(rng.integers(0, 256, (300, 25, 25, 3), np.uint8))
    wanted = rng.choice(np.float32([-0.9, 0.9]), (300, 2))
    error, gradient = squared_error(net, [(inputs[s], wanted[s]) for s in np.s_[:70, 70:]])
    misses = net.forward(inputs) - wanted
    assert error == pytest.approx(np.mean(misses**2))
    assert_allclose(gradient, net.backward(2 * misses / misses.size), atol=1e-6)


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
