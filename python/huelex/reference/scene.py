"""The scene's light, context, steady streams and the vote of a region, on 8-bit RGB."""

import math

import numpy as np
from numpy.typing import NDArray

from huelex.reference import naming
from huelex.reference.color import XYZ, Floats, convert
from huelex.reference.jit import njit

Bytes = NDArray[np.uint8]
OFFSET = 0.055 * 255


def black_body(kelvin: float) -> Floats:
    """Linear sRGB of a black body, relative to one at 6504 K, with green 1 (Krystek 1985)."""

    def rgb(t: float) -> Floats:
        powers = np.array([1, t, t * t])
        u = powers @ [0.860117757, 1.54118254e-4, 1.28641212e-7]
        u /= powers @ [1, 8.42420235e-4, 7.08145163e-7]
        v = powers @ [0.317398726, 4.22806245e-5, 4.20481691e-8]
        v /= powers @ [1, -2.89741816e-5, 1.61456053e-7]
        return np.asarray(np.linalg.solve(XYZ, [3 * u, 2 * v, 4 - u - 10 * v]), np.float64)

    ratio = rgb(kelvin) / rgb(6504)
    return np.asarray(ratio / ratio[1])


def nodes(image: Bytes, down: int = 0, across: int = 0) -> tuple[Bytes, int]:
    """At most 64 x 64 evenly spaced pixels, or those a little off them, and their spacing."""
    step = -(-max(image.shape[:2]) // 64)
    rows, columns = (
        np.clip(np.minimum(np.arange(0, n, step) + step // 2, n - 1) + off, 0, n - 1)
        for n, off in zip(image.shape, (down, across), strict=False)
    )
    return image[np.ix_(rows, columns)], step


def _flat_nodes(image: Bytes) -> NDArray[np.bool_]:
    up, down, left, right = (
        (nodes(image, *off)[0] == nodes(image)[0]).all(axis=2)
        for off in ((-3, 0), (3, 0), (0, -3), (0, 3))
    )
    return np.asarray((up | down) & (left | right))


def _restore_clipped(raw: Bytes, gained: Floats) -> Floats:
    floor = np.minimum(gained[..., 1], np.maximum(gained[..., 0], gained[..., 2]))[..., None]
    return np.where((raw >= 254) & [True, False, True], np.maximum(gained, floor), gained)


def estimate_light(image: Bytes) -> Floats:
    """Logarithms of the linear gains that undo the light."""
    pixels = nodes(image)[0].reshape(-1, 3)
    shifts = 11.5 * np.arange(-5, 19)
    logs = -np.log([black_body(1e6 / (1e6 / 6504 + shift)) for shift in shifts])
    gained = [_restore_clipped(pixels, (pixels + OFFSET) * np.exp(log / 2.4)) for log in logs]
    powers = np.maximum(np.array(gained) / (255 + OFFSET), 0.25) ** 32
    dimmest, brightest = powers.min(axis=2).mean(axis=1), powers.max(axis=2).mean(axis=1)
    doubt = np.where(shifts < 0, 5.5, 0.4) * np.sqrt(np.abs(shifts) / 100)
    weights = (dimmest / brightest) ** 2.3 * np.exp(-doubt)
    weights /= weights.sum() + 0.03**2.3
    levels = 2.4 / 32 * np.log(brightest)
    exposure = np.clip(2.4 * np.log(0.885) - levels[5], 0, np.log(1.3))
    trust = np.clip((pixels[:, 1].std() - 3) / 12, 0, 1)
    gains = weights @ logs - weights @ (levels - levels[5])
    gains += exposure * (1 - _flat_nodes(image).mean())
    return np.asarray(trust * np.clip(np.abs(gains).max() / 0.05 - 1, 0, 1) * gains)


def apply_light(image: Bytes, light: Floats) -> Bytes:
    toe, curve = image * np.exp(light), (image + OFFSET) * np.exp(light / 2.4) - OFFSET
    gained = np.where(light > 0, np.minimum(toe, curve), np.maximum(toe, curve))
    return np.asarray(np.rint(np.minimum(_restore_clipped(image, gained), 255)), np.uint8)


@njit
def _link(p: Floats, q: Floats) -> float:
    """Between two nodes given as L, a, b and 1 if flat."""
    first, second = math.hypot(p[1], p[2]), math.hypot(q[1], q[2])
    chroma = (first + second) / 2
    hue2 = max(0.0, (p[1] - q[1]) ** 2 + (p[2] - q[2]) ** 2 - (first - second) ** 2)
    step = ((p[0] - q[0]) / (16 + 0.75 * chroma)) ** 2 + (
        (first - second) / (2 + 0.65 * chroma)
    ) ** 2
    step += hue2 / (6.5 + 0.3 * chroma) ** 2
    return math.exp(-min(step * (1 + 2 * (p[3] + q[3]) + 25 * p[3] * q[3]) + 1 / 32, 25))


@njit
def _gather_rows(values: Floats, lab: Floats) -> Floats:
    out = values.copy()
    for y in range(len(lab)):
        for x in range(lab.shape[1]):
            passed = 1.0
            for other in range(x + 1, lab.shape[1]):
                passed *= _link(lab[y, other - 1], lab[y, other])
                out[y, x] += passed * values[y, other]
                out[y, other] += passed * values[y, x]
    return out


def _softmax(z: Floats, sharpness: float) -> Floats:
    powers = np.exp(np.maximum(sharpness * (z - z.max(axis=-1, keepdims=True)), -25))
    return np.asarray(powers / powers.sum(axis=-1, keepdims=True))


@njit
def _code(pixel: Bytes) -> NDArray[np.int64]:
    r, g, b = np.int64(pixel[0]), np.int64(pixel[1]), np.int64(pixel[2])
    return np.array([(r + 2 * g + b) // 8, (r - g + 256) // 2, (b - g + 256) // 2])


@njit
def _spread(
    image: Bytes, labels: Bytes, grid: Bytes, step: int, winner: Floats, reach: Floats
) -> None:
    for y in range(image.shape[0]):
        for x in range(image.shape[1]):
            nearest = math.inf, 0.0, 0.0
            for corner in range(4):
                row = min(max((y - step // 2) // step + corner // 2, 0), grid.shape[0] - 1)
                column = min(max((x - step // 2) // step + corner % 2, 0), grid.shape[1] - 1)
                distance = np.abs(_code(image[y, x]) - _code(grid[row, column])).sum()
                candidate = float(distance), reach[row, column], winner[row, column]
                if candidate < nearest:
                    nearest = candidate
            if nearest[0] < nearest[1]:
                labels[y, x] = nearest[2]


def label_in_context(image: Bytes, parameters: Floats, space: str = "lab") -> Bytes:
    flat = _flat_nodes(image)
    image = apply_light(image, estimate_light(image))
    grid, step = nodes(image)
    lab, z = convert(grid), naming.scores(convert(grid, space), parameters)
    chroma = np.hypot(lab[..., 1], lab[..., 2])
    weight = 1 + chroma / 17 + (chroma / 17) ** 2 + 1.2 * (lab[..., 0] / 100) ** 4
    evidence = _softmax(z, 1.3) * weight[..., None]
    lab = np.dstack([lab, flat])
    pooled = _gather_rows(evidence, lab)
    turned = [np.ascontiguousarray(sheet.swapaxes(0, 1)) for sheet in (pooled, lab)]
    pooled = _gather_rows(*turned).swapaxes(0, 1)
    fit = np.exp(np.maximum(0.09 * (z - z.max(axis=-1, keepdims=True)), -25))
    winner = (pooled * fit).argmax(axis=-1)
    support = np.take_along_axis(pooled, winner[..., None], -1)[..., 0] / evidence.max(axis=-1)
    labels = naming.label(image, parameters, space)
    reach = np.minimum(26 + 2 * chroma, 100) / (1 + flat) * support / (support + 10)
    _spread(image, labels, grid, step, winner.astype(float), np.rint(reach))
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


def _vote(samples: Bytes, weights: Floats, parameters: Floats, space: str) -> Floats:
    lightness, a, b = convert(samples).T
    chroma = np.hypot(a, b)
    by_chroma = 0.01 + 0.27 / (chroma.mean() + 5)
    by_lightness = (
        max(lightness.mean() - 56, -6) / 22 * np.exp(-chroma.mean() / 22) / (lightness.std() + 3)
    )
    liking = by_chroma * (chroma - chroma.mean()) + by_lightness * (lightness - lightness.mean())
    z = naming.scores(convert(samples, space), parameters)
    votes = (weights * np.exp(np.clip(liking, -1.5, 1.2))) @ _softmax(z, 4)
    return np.asarray(votes / votes.sum())


def mask_votes(
    image: Bytes, mask: NDArray[np.bool_], parameters: Floats, space: str = "lab"
) -> Floats:
    """Each term's part of the vote in a mask."""
    pixels = image[mask]
    k = np.arange(min(len(pixels), 2048))
    samples = pixels[(256 * k + 99 * k % 256) * len(pixels) // (256 * len(k))]
    return _vote(samples, np.ones(len(k)), parameters, space)


def box_votes(
    image: Bytes, box: tuple[int, int, int, int], parameters: Floats, space: str = "lab"
) -> Floats:
    """Each term's part of the vote in a box of whole pixels within the picture."""
    corner, size = np.array(box[:2]), np.subtract(box[2:], box[:2])

    def pick(places: Floats) -> Bytes:
        points = corner + places * size
        x, y = points[((points >= 0) & (points < image.shape[1::-1])).all(axis=1)].astype(int).T
        return np.asarray(image[y, x])

    k = np.arange(256)
    places = (np.column_stack([99 * k % 256, k]) + 0.5) / 256
    sides = np.array([((i + 0.5) / 8, off) for i in range(8) for off in (-0.02, 1.02)], np.float32)
    samples, ring = pick(places), pick(np.vstack([sides, sides[:, ::-1]]).astype(float))
    prior = np.exp(-np.square(places - 0.5) @ [4, 6.5])
    differences = (convert(samples)[:, None] - convert(ring)) / [15, 30, 30]
    alike = np.maximum(1 - np.square(differences).sum(axis=2), 0).sum(axis=1)
    ramp = np.clip((np.average(alike <= 8, weights=prior) - 0.3) / 0.25, 0, 1)
    return _vote(samples, prior / (1 + 2 * ramp**2 * alike), parameters, space)
