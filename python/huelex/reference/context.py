"""Learned context and steady streams, on 8-bit RGB. cpp/context/context.cpp gives the steps."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from huelex.reference import naming
from huelex.reference.color import Floats, convert
from huelex.reference.jit import njit
from huelex.reference.light import Bytes, correct
from huelex.reference.nn import run_graph

SIDE = 32


def _softsign(x: Floats) -> Floats:
    return np.asarray(x / (1 + np.abs(x)))


def _sigmoid(x: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(x / 2))


def _luma(rgb: NDArray[Any]) -> Floats:
    return np.asarray(rgb @ [0.25, 0.5, 0.25])


def _samples(image: Bytes) -> Bytes:
    """The four samples of each node, (4, SIDE, SIDE, 3)."""
    ys, xs = ((2 * np.arange(2 * SIDE) + 1) * size // (4 * SIDE) for size in image.shape[:2])
    return np.array([image[np.ix_(ys[i::2], xs[j::2])] for i in (0, 1) for j in (0, 1)])


def _look(four: Bytes, graph: Any) -> tuple[NDArray[np.intp], list[Floats]]:
    """Which sample gives each node its colour, and the outputs of a network."""
    nearest = np.abs(four - four.mean(axis=0)).sum(axis=-1).argmin(axis=0)[None, ..., None]
    colors = np.take_along_axis(four, nearest, axis=0)[0]
    y, u, v = _luma(colors), colors @ [0, -0.5, 0.5], colors @ [0.5, -0.5, 0]
    chroma, spread = np.hypot(u, v), np.ptp(_luma(four), axis=0)
    down, across = (np.indices((SIDE, SIDE)) + 0.5) * 2 / SIDE - 1
    features = [
        *(y / 64 - 2, np.sqrt(y) / 4 - 2.5, _luma(four).max(axis=0) / 64 - 2),
        *(2 * u / (chroma + 12), 2 * v / (chroma + 12), 4 * chroma / (chroma + 24) - 1),
        *(4 * u / (y + 24), 4 * v / (y + 24)),
        *(3 * spread / (spread + 12) - 1, 2 * spread / (spread + 0.5) - 1),
        *(down, 2 * np.abs(across) - 1),
    ]
    outputs = run_graph(graph, np.dstack(features).astype(np.float32))
    return nearest, [outputs[name].astype(np.float64) for name in graph.outputs]


def _cast(four: Bytes, graph: Any) -> tuple[Floats, float]:
    """The log gains for sRGB levels that undo a cast, and the logit of its being strong."""
    *values, logit = _look(four, graph)[1][0][0, 0]
    return ((np.array(values) - np.mean(values)) / 4).clip(-1, 1), logit


def _undoing(cast: Floats) -> Floats:
    grey = np.exp(-2.4 * cast)
    return np.asarray(grey @ [0.2126, 0.7152, 0.0722] / grey)


def _balance(four: Bytes, graph: Any) -> Floats:
    """The linear gains that undo a strong cast, as far as the white patch shows it too."""
    clipped = four.max(axis=-1) >= 254
    white = -np.log(four[~clipped].max(axis=0, initial=0) + 5.0)
    white -= white.mean()
    cast, logit = _cast(four, graph)
    shown = (white @ cast + 0.02) / (cast @ cast + 0.02)
    weight = np.interp(logit, (1, 3), (0, 1)) * np.interp(shown, (0.78, 0.9), (0, 1))
    gains = _undoing(cast * weight * (np.linalg.norm(white) > 0.04))
    return np.asarray(gains / gains.min() ** np.interp(clipped.mean(), (0, 0.05), (1, 0)))


def estimate_light(image: Bytes, graph: Any) -> Floats:
    """The linear gains that undo the cast of a photograph, by the light network's `graph`."""
    return _undoing(_cast(_samples(image), graph)[0])


def _corrections(raw: Floats) -> Floats:
    """From the network's seven values for each cell, the coefficients at each node."""
    gain, chroma, blue, red, lift, u, v = _softsign(raw / 2).transpose(2, 0, 1)
    factors = np.exp([1.9 * gain, chroma, chroma + 0.9 * blue, chroma + 0.9 * red])
    cells = np.dstack([*factors, 96 * lift, 12 * u, 12 * v])
    places = (np.arange(SIDE) + 0.5) / 2 - 0.5
    double = np.array([np.interp(places, np.arange(SIDE // 2), one) for one in np.eye(SIDE // 2)])
    return np.asarray(np.einsum("iy,ijk,jx->yxk", double, cells, double, optimize=True))


def _corrected(rgb: Bytes, corrections: Floats) -> Bytes:
    gain, green, blue, red, lift, u, v = np.moveaxis(corrections, -1, 0)
    u = u + (blue * rgb[..., 2] - green * rgb[..., 1]) / 2
    v = v + (red * rgb[..., 0] - green * rgb[..., 1]) / 2
    g = gain * _luma(rgb) + lift - (u + v) / 2
    return np.asarray(np.rint(np.stack([g + 2 * v, g, g + 2 * u], -1).clip(0, 255)), np.uint8)


@njit
def _filter_rows(values: Floats, embedding: Floats) -> Floats:
    """Each node gets every value of its row, faded by the length of the path between them."""
    sums = np.zeros(values.shape)
    for y in range(SIDE):
        path = np.zeros(SIDE)
        for x in range(1, SIDE):
            step = np.abs(embedding[y, x] - embedding[y, x - 1]).sum()
            path[x] = path[x - 1] + min(step, 20) + 1 / SIDE
        for x in range(SIDE):
            for other in range(SIDE):
                sums[y, x] += values[y, other] * np.exp(-abs(path[x] - path[other]))
    return sums


def _pooled_labels(z: Floats, outputs: Floats) -> NDArray[np.intp]:
    embedding = outputs[..., :4]
    weight, sent, taken, own = np.split(outputs[..., 4:8], 4, axis=-1)
    behind = np.maximum(z - z.max(axis=-1, keepdims=True), -20)
    odds = np.exp(1.3 * behind)
    for _ in range(2):
        evidence = odds / odds.sum(axis=-1, keepdims=True) * np.exp(4 * _softsign(weight))
        rows = _filter_rows(evidence, embedding)
        pooled = _filter_rows(rows.swapaxes(0, 1), embedding.swapaxes(0, 1)).swapaxes(0, 1)
        pooled += (evidence * _sigmoid(2 * sent - 2)).sum(axis=(0, 1)) * _sigmoid(2 * taken - 4)
        odds = ((pooled + 1e-9) * np.exp(_sigmoid(own - 2) * behind)) ** 1.5
    return np.asarray(odds.argmax(axis=-1))


def _codes(rgb: Bytes) -> NDArray[np.int64]:
    """The bytes by which a pixel and a node are compared."""
    r, g, b = np.moveaxis(rgb.astype(np.int64), -1, 0)
    y = (((r + b + 1) // 2 + g + 1) // 2 + 1) // 2
    return np.stack([y, (b - g + 256) // 2, (r - g + 256) // 2], axis=-1)


def label(image: Bytes, graphs: tuple[Any, Any], parameters: Floats, space: str = "lab") -> Bytes:
    """The labels of a picture in context, by the `graphs` of the context and light networks."""
    if min(image.shape[:2]) < SIDE:
        return naming.label(image, parameters, space)
    four = _samples(image)
    gains = _balance(four, graphs[1])
    nearest, (cells, outputs, picture) = _look(correct(four, gains), graphs[0])
    colors = np.take_along_axis(four, nearest, axis=0)[0]
    if picture[0, 0, 3] > 0:
        return naming.label(image, parameters, space)
    surfaces = _corrected(correct(colors, gains), _corrections(cells[..., :7]))
    verdicts = _pooled_labels(naming.scores(convert(surfaces, space), parameters), outputs)
    reach, references = np.floor(64 * _sigmoid(outputs[..., 8] - 0.5) + 0.5), _codes(colors)
    shift = np.floor(16 * _softsign(outputs[..., 9]) + 0.5)
    references[..., 0] = np.maximum(references[..., 0] + shift, 0)

    ys, xs = (((2 * np.arange(n) + 1) * SIDE - n) // (2 * n) for n in image.shape[:2])
    corners = [
        np.ix_((ys + i).clip(0, SIDE - 1), (xs + j).clip(0, SIDE - 1))
        for i in (0, 1)
        for j in (0, 1)
    ]
    details = _corrections(cells[..., :7] + cells[..., 7:])
    alone = _corrected(
        correct(image, gains), np.mean([details[corner] for corner in corners], axis=0)
    )
    labels, best = naming.label(alone, parameters, space), np.zeros(image.shape[:2])
    for corner in corners:
        claim = reach[corner] - np.abs(references[corner] - _codes(image)).sum(axis=-1)
        labels[claim > best] = verdicts[corner][claim > best]
        best = np.maximum(best, claim)
    return labels


@njit
def steady(frames: Bytes, labels: Bytes) -> Bytes:
    """Labels (frames, pixels) of one shot, held steady. `frames` is (frames, pixels, 3)."""
    held = labels.copy()
    for i in range(labels.shape[1]):
        doubts = 0
        for k in range(1, len(labels)):
            jump = np.abs(frames[k, i].astype(np.int64) - frames[k - 1, i]).sum()
            if labels[k, i] != held[k - 1, i] and doubts < 2 and jump < 36:
                held[k, i], doubts = held[k - 1, i], doubts + 1
            else:
                doubts = 0
    return held
