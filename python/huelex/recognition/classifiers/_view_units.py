"""View-tuned units (Wersing and Körner, 2003): the supervised read-out of the visual hierarchy.

1. Centre the C2 maps, and scale the colour maps to the spread of the shape maps.
2. Fit several sigmoid units for each class, joined by maxout, with AdamW on the squared error.
3. Fold the centring and scaling into their weights.
"""

import numpy as np
from numpy.typing import NDArray

from huelex.nn import AdamW, FitContext, Floats, one_cycle, softmax

BATCH = 128
_ON, _OFF = 0.9, 0.1
_COLOR_SPREAD = 0.3  # about that of a shape map
_BIAS_INPUT = 10  # lets the bias move faster than one weight among thousands
_SHARPNESS = 3  # of the competition among a class's units for the error


def fit_view_units(
    c2: Floats,
    targets: NDArray[np.intp],
    shape_maps: int,
    views: int,
    steps: int,
    context: FitContext,
    *,
    learning_rate: float,
    weight_decay: float,
) -> tuple[Floats, Floats]:
    """Fit sigmoid units to C2 maps (N, positions, maps), which are overwritten.

    A class answers with its most active unit. The squared error of that answer corrects each of
    the class's units by its share of the activity, so that they settle on different views.

    Returns
    -------
    weights (positions x maps, classes x views) and biases, with each class's units together.
    """
    classes = int(targets.max()) + 1
    center = c2.mean(axis=0)
    c2 -= center
    scale = np.ones(c2.shape[2], np.float32)
    colors = c2[:: len(c2) // 2000 + 1, :, shape_maps:]
    scale[shape_maps:] = _COLOR_SPREAD / (np.sqrt((colors * colors).mean(axis=(0, 1))) + 0.01)
    c2 *= scale
    rows = c2.reshape(len(c2), -1)

    weights = context.rng.normal(0, 1e-3, (classes * views, rows.shape[1])).astype(np.float32)
    bias = np.zeros(classes * views, np.float32)
    weight_rule = AdamW(weights, np.full_like(weights, weight_decay))
    bias_rule = AdamW(bias, np.zeros_like(bias))
    for step in context.count(steps, "view-tuned units", "step"):
        chosen = context.rng.integers(len(rows), size=BATCH)
        x = rows[chosen]
        sums = (x @ weights.T + _BIAS_INPUT * bias).reshape(BATCH, classes, views)
        outputs = 0.5 + 0.5 * np.tanh(0.5 * sums.max(axis=2))
        wanted = np.where(targets[chosen, None] == np.arange(classes), _ON, _OFF)
        slopes = ((outputs - wanted) * outputs * (1 - outputs) / BATCH).astype(np.float32)
        deltas = (slopes[..., None] * softmax(_SHARPNESS * sums)).reshape(BATCH, -1)
        rate = one_cycle(step / steps, learning_rate)
        weight_rule.step(deltas.T @ x, rate)
        bias_rule.step(deltas.sum(axis=0), rate)

    weights = (weights.reshape(-1, *center.shape) * scale).reshape(weights.shape)
    return weights.T, _BIAS_INPUT * bias - weights @ center.ravel()
