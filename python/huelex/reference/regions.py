"""The colour of a box or a mask, on 8-bit RGB. The steps are those of cpp/context/regions.cpp."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from huelex.reference import naming
from huelex.reference.color import Floats, convert
from huelex.reference.jit import njit
from huelex.reference.nn import run_graph

Bytes = NDArray[np.uint8]
Mask = NDArray[np.bool_]

SIDE, CELL = 32, 4
INNER = SIDE - 2 * CELL
MIN_SHARE = 0.15
_TO_OPPONENT = np.array([[0.299, 0.587, 0.114], [-0.299, -0.587, 0.886], [0.701, -0.587, -0.114]])


class Model(NamedTuple):
    """Two of `huelex.nn.Graph`."""

    surface: Any
    correction: Any


class Estimate(NamedTuple):
    """What is known before any naming. The object's own colour comes first."""

    colors: Bytes
    shares: Floats
    sharpness: float
    doubt: float


@njit
def _grid(left: int, top: int, width: int, height: int) -> NDArray[np.int64]:
    """The row and column of each sample, before clipping to the picture."""
    points = np.empty((2, SIDE, SIDE), np.int64)
    down, across = (height << 32) // (2 * INNER**2), (width << 32) // (2 * INNER**2)
    for i in range(-CELL, INNER + CELL):
        for j in range(-CELL, INNER + CELL):
            points[0, CELL + i, CELL + j] = top + ((2 * (INNER * i + j) + 1) * down >> 32)
            points[1, CELL + i, CELL + j] = left + ((2 * (INNER * j + i) + 1) * across >> 32)
    return points


def _sample(image: Bytes, mask: Mask | None, window: Sequence[int]) -> tuple[Bytes, Mask]:
    rows, columns = _grid(*window)
    points = rows.clip(0, image.shape[0] - 1), columns.clip(0, image.shape[1] - 1)
    inside = np.pad(np.ones((INNER, INNER), np.bool_), CELL)
    return image[points], inside if mask is None else inside & mask[points]


def sample_box(image: Bytes, box: Sequence[float]) -> tuple[Bytes, Mask]:
    """The samples of a box that has a pixel, and which of them lie inside it."""
    limits = image.shape[1::-1] * 2
    x0, y0, x1, y1 = np.clip(np.ceil(np.subtract(box, 0.5)), 0, limits).astype(int).tolist()
    return _sample(image, None, (x0, y0, x1 - x0, y1 - y0))


def sample_mask(image: Bytes, mask: Mask) -> tuple[Bytes, Mask]:
    """The same for a mask."""
    y, x = np.nonzero(mask)
    k = np.arange(min(len(x), 2048))
    spread = (256 * k + 99 * k % 256) * len(x) // (256 * len(k))
    y, x = y[spread], x[spread]
    left, top, width, height = int(x.min()), int(y.min()), int(np.ptp(x)) + 1, int(np.ptp(y)) + 1
    samples, inside = _sample(image, mask, (left, top, width, height))
    if inside.sum() < 64:
        for row, column in zip(y, x, strict=True):
            i = CELL + (2 * (row - top) + 1) * INNER // (2 * height)
            j = CELL + (2 * (column - left) + 1) * INNER // (2 * width)
            samples[i, j], inside[i, j] = image[row, column], True
    return samples, inside


def _compress(colors: Floats) -> Floats:
    y, u, v = np.moveaxis(colors, -1, 0)
    chroma = np.hypot(u, v)
    scale = 2 / (chroma + 0.25)
    return np.stack([2 * y - 1, u * scale, v * scale, chroma * scale], axis=-1)


@njit
def _logits(compressed: Floats, coefficients: Floats) -> Floats:
    logits = np.zeros((2, SIDE, SIDE))
    for i in range(SIDE):
        for j in range(SIDE):
            y, u, v, chroma = compressed[i, j]
            for k, value in enumerate((1.0, y, u, v, chroma, y * y, chroma * chroma)):
                for which in range(2):
                    logits[which, i, j] += coefficients[i // CELL, j // CELL, 7 * which + k] * value
    return logits


@njit
def _mean_shift(colors: Floats, weights: Floats) -> tuple[Floats, Floats, float]:
    """The mode, the weights of which it is the mean, and the agreement."""
    bandwidth = np.array([0.3, 0.2, 0.2])
    kernel, mode = np.ones(len(colors)), np.zeros(3)
    for shift in range(5):
        for i in range(len(colors) if shift else 0):
            kernel[i] = 1 / (1 + (((colors[i] - mode) / bandwidth) ** 2).sum())
        near = weights * kernel**2 / (weights * kernel**2).sum()
        for c in range(3):
            mode[c] = (near * colors[:, c]).sum()
    return mode, near, (weights * kernel).sum()


@njit
def _unlikeness(colors: Floats, color: Floats) -> Floats:
    distances = np.empty(len(colors))
    for i in range(len(colors)):
        y, u, v = colors[i]
        along = (u * color[1] + v * color[2]) / (color[1] ** 2 + color[2] ** 2 + 1e-6)
        strength = min(max(along, 0.4), 1.5)
        dy = y - min(max(y, 0.65 * color[0]), 1.2 * color[0] + 0.1)
        across = math.hypot(u - strength * color[1], v - strength * color[2])
        distances[i] = (dy / 0.1) ** 2 + (across / 0.07) ** 2
    return distances


def _parts(colors: Floats, surface: Floats, main: Floats) -> tuple[Floats, Floats]:
    parts, rest = [main], surface
    while len(parts) < 3:
        rest = rest * (_unlikeness(colors, parts[-1]) > 1)
        if rest.sum() < MIN_SHARE * surface.sum():
            break
        parts.append(_mean_shift(colors, rest)[0])
    nearest = np.argmin([_unlikeness(colors, part) for part in parts], axis=0)
    return np.array(parts), np.bincount(nearest, surface, len(parts)) / surface.sum()


def _scene_light(image: Bytes) -> Floats:
    y, x = ((2 * np.arange(16) + 1) * size // 32 for size in image.shape[:2])
    rgb = image[y[:, None], x].reshape(-1, 3) / 255
    return np.asarray([rgb.mean(axis=0), (rgb**4).mean(axis=0) ** 0.25] @ _TO_OPPONENT.T)


def estimate(model: Model, image: Bytes, samples: Bytes, inside: Mask) -> Estimate:
    colors = samples / 255 @ _TO_OPPONENT.T
    compressed = _compress(colors)
    planes = np.dstack([compressed[..., :3], inside]).reshape(SIDE // 2, 2, SIDE // 2, 2, 4)
    crop = planes.transpose(0, 2, 4, 1, 3).reshape(SIDE // 2, SIDE // 2, 16)
    maps = run_graph(model.surface, crop.astype(np.float32))
    look, own = _logits(compressed, maps["coefficients"].astype(np.float64))[:, inside]
    attention = np.exp(look - look.max())
    colors = colors[inside]
    seen, near, agreement = _mean_shift(colors, attention / attention.sum())
    variance = near @ np.square(colors - seen).sum(axis=1)

    light = _scene_light(image)
    features = maps["features"].repeat(CELL, axis=0).repeat(CELL, axis=1)[inside]
    measures = np.hstack(
        [
            near @ features,
            maps["summary"].ravel(),
            2 * _compress(seen),
            _compress(light).T.ravel(),
            [8 * math.sqrt(variance), 4 * agreement - 3],
            np.log((seen[0] + 0.05) / (light[:, 0] + 0.05)),
        ]
    )
    out = run_graph(model.correction, measures.astype(np.float32)[None, None])["output"].ravel()
    change = out[:4] * variance / (variance + 0.012**2)
    gain, saturation = np.exp(change[:2] / 2)

    parts, shares = np.array([seen]), np.ones(1)
    crisp = out[6] > -2 and near @ (np.square(colors - seen).sum(axis=1) < 0.05**2) > 0.9
    if crisp or out[6] > 0:
        parts, shares = _parts(colors, 1 / (1 + np.exp(-(2 * own + 2).clip(-20, 20))), seen)
    doubt = 1 / (1 + math.exp(3 - out[5]))
    if crisp and shares.max() > 1.25 * shares[0]:
        pair, gain, doubt = [0, int(shares.argmax())], 1, max(doubt, shares[0])
        parts[pair], shares[pair] = parts[pair[::-1]], shares[pair[::-1]]
    else:
        parts[0] = gain * np.array([seen[0], *saturation * (seen[1:] + 0.05 * change[2:])])
    parts[1:] *= math.sqrt(max(gain, 1))
    rgb = np.rint(255 * (parts @ np.linalg.inv(_TO_OPPONENT).T).clip(0, 1)).astype(np.uint8)
    return Estimate(rgb, shares, 2 * math.exp(out[4]), doubt)


def probabilities(found: Estimate, parameters: Floats, space: str = "lab") -> Floats:
    """Of each term."""
    z = naming.scores(convert(found.colors[0], space), parameters)
    sure = np.exp(found.sharpness * (z - z.max()))
    return np.asarray((1 - found.doubt) * sure / sure.sum() + found.doubt / len(z))


def palette(found: Estimate, parameters: Floats, space: str = "lab") -> list[tuple[int, float]]:
    """Labels and their shares."""
    labels = naming.label(found.colors, parameters, space)
    shares = np.bincount(labels, found.shares)
    main = int(labels[0])
    others = [(t, min(share, shares[main])) for t, share in enumerate(shares) if t != main]
    kept = [part for part in others if part[1] >= MIN_SHARE]
    return [(main, shares[main]), *sorted(kept, key=lambda part: -part[1])]


def _tighter_and_looser(image: Bytes, box: Sequence[float]) -> tuple[Floats, Floats]:
    inside = np.clip(box, 0, image.shape[1::-1] * 2)
    half = np.array([-1, -1, 1, 1]) * np.tile(inside[2:] - inside[:2], 2) / 2
    return inside + (0.85 - 1) * half, inside + (1 / 0.85 - 1) * half


def estimate_box(
    model: Model, image: Bytes, box: Sequence[float], parameters: Floats, space: str = "lab"
) -> tuple[Estimate, float]:
    """The first look that gave the likeliest term, and that term's mean probability."""
    looks, labels, evidence = [], [], np.zeros(len(parameters))
    for each in box, *(other.tolist() for other in _tighter_and_looser(image, box)):
        looks.append(estimate(model, image, *sample_box(image, each)))
        chances = probabilities(looks[-1], parameters, space)
        labels.append(int(chances.argmax()))
        evidence += chances
        if labels[0] in labels[1:] or np.ptp(np.sort([0, *evidence])[-2:]) >= 0.35:
            break
    chosen = int(evidence[labels].argmax())
    return looks[chosen], float(evidence[labels[chosen]] / len(looks))
