"""Shift-invariant non-negative sparse coding (Eggert and Körner, 2004), for the features of S2.

1. Sample patches of the C1 maps that have some energy.
2. Offer every feature at every shift, and update the codes multiplicatively, with an L1 penalty.
3. Update the features by the matching rule, bring them back to unit norm, and repeat from 2.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from huelex.nn import FitContext, Floats

PATCH = 4
_BLOCK = 96  # patches whose coefficients fit the cache together


def sample_patches(maps: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Up to `count` patches (PATCH, PATCH, C) of maps (N, H, W, C) that have a norm above 0.5."""
    windows = sliding_window_view(maps, (PATCH, PATCH), axis=(1, 2))
    energy = sliding_window_view((maps * maps).sum(axis=3), (PATCH, PATCH), axis=(1, 2))
    places = np.argwhere(energy.sum(axis=(3, 4)) > 0.25)
    if not len(places):
        raise ValueError("the crops have no edges to learn features from; are they blank?")
    chosen = places[rng.choice(len(places), min(count, len(places)), replace=False)]
    return np.ascontiguousarray(windows[tuple(chosen.T)].transpose(0, 2, 3, 1))


def shift_table(channels: int) -> NDArray[np.intp]:
    """For each shift and each value of a patch, the feature's value that lands there.

    The index past the last stands for zero.
    """
    length = PATCH * PATCH * channels
    indices = np.arange(length).reshape(PATCH, PATCH, channels)
    border = (PATCH - 1, PATCH - 1)
    padded = np.pad(indices, (border, border, (0, 0)), constant_values=length)
    windows = sliding_window_view(padded, (PATCH, PATCH), axis=(0, 1))
    return windows.transpose(0, 1, 3, 4, 2).reshape(-1, length)


def learn_features(
    patches: Floats, count: int, sparsity: float, iterations: int, context: FitContext
) -> Floats:
    """`count` non-negative features of unit norm, (PATCH, PATCH, C, count)."""
    x = patches.reshape(len(patches), -1)
    length = x.shape[1]
    table = shift_table(patches.shape[3])
    features = _unit(context.rng.uniform(0.1, 1, (count, length)).astype(np.float32))
    codes = 0.001 + 0.009 * context.rng.random((len(x), count * len(table)), np.float32)
    unshift = (table.reshape(-1, 1) == np.arange(length)).astype(np.float32)

    for _ in context.count(iterations, "S2 features", "iteration"):
        shifted = np.pad(features, ((0, 0), (0, 1)))[:, table].reshape(-1, length)
        rebuilt = codes @ shifted
        for start in range(0, len(x), _BLOCK):
            block = slice(start, start + _BLOCK)
            ratio = x[block] @ shifted.T
            ratio /= rebuilt[block] @ shifted.T + sparsity
            ratio *= codes[block]
            np.maximum(ratio, 1e-12, out=codes[block])
        a = (codes.T @ x).reshape(count, -1) @ unshift
        b = (codes.T @ (codes @ shifted)).reshape(count, -1) @ unshift
        gain = a + features * (features * b).sum(axis=1, keepdims=True)
        loss = b + features * (features * a).sum(axis=1, keepdims=True) + 1e-9
        features = _unit(np.maximum(features * gain / loss, 1e-9))
    return features.T.reshape(*patches.shape[1:], count)


def _unit(rows: Floats) -> Floats:
    scaled: Floats = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    return scaled
