"""View-tuned units: the supervised read-out of the visual hierarchy."""

import numpy as np
from numpy.typing import NDArray

from huelex.recognition.layers import Floats
from huelex.recognition.optimizers import IRprop
from huelex.recognition.training import Run

_ON, _OFF = 0.9, 0.1
_BLOCK = 48  # crops whose C2 maps stay in cache between the two products
_COLOR_SPREAD = 0.3
_ASSIGNED_EPOCHS = 15


def fit_view_units(
    c2: Floats,
    targets: NDArray[np.intp],
    shape_maps: int,
    views: int,
    rho: float,
    epochs: int,
    run: Run,
) -> tuple[Floats, Floats]:
    """Fit sigmoid units to C2 maps (N, positions, maps), which are overwritten.

    Each class is trained on its own, through its most active unit. In the first epochs a crop's
    own class answers with the unit of the crop's cluster, which sets the views apart.

    Returns
    -------
    weights (positions x maps, classes x views) and biases, with each class's units together.
    """
    count, classes = len(c2), int(targets.max()) + 1
    center = c2.mean(axis=0)
    c2 -= center
    scale = np.ones(c2.shape[2], np.float32)
    scale[shape_maps:] = _COLOR_SPREAD / (c2[:, :, shape_maps:].std(axis=(0, 1)) + 0.01)
    c2[:, :, shape_maps:] *= scale[shape_maps:]
    x = c2.reshape(count, -1)
    wanted = np.where(targets[:, None] == np.arange(classes), _ON, _OFF).astype(np.float32)
    clusters = _cluster_views(x, targets, views, run.rng)

    parameters = np.zeros((x.shape[1] + 1, classes * views), np.float32)
    weights, bias = parameters[:-1], parameters[-1]
    optimizer = IRprop(parameters, first_step=0.001)
    for epoch in run.count(epochs, "view-tuned units", "epoch"):
        sums = (x @ weights + bias).reshape(count, classes, views)
        winners = sums.argmax(axis=2)
        if epoch < _ASSIGNED_EPOCHS:
            winners[np.arange(count), targets] = clusters
        outputs = 0.5 + 0.5 * np.tanh(0.5 * np.take_along_axis(sums, winners[..., None], 2)[..., 0])
        misses = outputs - wanted
        slopes = misses * outputs * (1 - outputs) * (2 / count)
        deltas = (slopes[..., None] * (winners[..., None] == np.arange(views))).reshape(count, -1)
        gradient = np.vstack([(deltas.T @ x).T + 2 * rho * weights, deltas.sum(axis=0)])
        penalties = rho * (weights * weights).sum(axis=0).reshape(classes, views).sum(axis=1)
        optimizer.step(gradient, ((misses * misses).mean(axis=0) + penalties).repeat(views))

    weights = (weights.reshape(*center.shape, -1) * scale[:, None]).reshape(weights.shape)
    return weights, bias - center.ravel() @ weights


def _cluster_views(
    x: Floats, targets: NDArray[np.intp], views: int, rng: np.random.Generator
) -> NDArray[np.intp]:
    """A view for each crop, by a few rounds of k-means within its class."""
    clusters = np.zeros(len(x), np.intp)
    if views == 1:
        return clusters
    for target in np.unique(targets):
        members = np.flatnonzero(targets == target)
        points = x[members]
        nearest = rng.permutation(len(members)) % views
        for _ in range(8):
            belongs = (nearest == np.arange(views)[:, None]).astype(np.float32)
            centers = belongs @ points / np.maximum(belongs.sum(axis=1, keepdims=True), 1)
            nearest = (points @ centers.T - (centers * centers).sum(axis=1) / 2).argmax(axis=1)
        clusters[members] = nearest
    return clusters
