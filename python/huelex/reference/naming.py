"""Ellipsoid scores, memberships and labels."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from huelex.reference.color import Floats, Triple, convert
from huelex.reference.jit import njit


@njit
def rotation(angles: Floats) -> Floats:
    """R = Rz Ry Rx."""
    cx, cy, cz = np.cos(angles)
    sx, sy, sz = np.sin(angles)
    return np.array(
        [
            [cz * cy, cz * sy * sx - sz * cx, cz * sy * cx + sz * sx],
            [sz * cy, sz * sy * sx + cz * cx, sz * sy * cx - cz * sx],
            [-sy, cy * sx, cy * cx],
        ]
    )


@njit
def _score(p: Triple, terms: Floats, rotations: Floats, t: int) -> float:
    d2 = m2 = 0.0
    for axis in range(3):
        q = 0.0
        for k in range(3):
            q += rotations[t, k, axis] * (p[k] - terms[t, k])
        d2 += q * q
        m2 += (q / terms[t, 3 + axis]) ** 2
    d = math.sqrt(d2)
    h = min(terms[t, 3], terms[t, 4], terms[t, 5]) if m2 == 0 else d / math.sqrt(m2)
    return float(terms[t, 9] * (h - d))


@njit
def _scores(points: Floats, terms: Floats, rotations: Floats) -> Floats:
    z = np.empty((len(points), len(terms)))
    for i in range(len(points)):
        for t in range(len(terms)):
            z[i, t] = _score((points[i, 0], points[i, 1], points[i, 2]), terms, rotations, t)
    return z


@njit
def _labels(points: Floats, terms: Floats, rotations: Floats) -> NDArray[np.uint8]:
    labels = np.full(len(points), 255, np.uint8)
    for i in range(len(points)):
        best = -math.inf
        for t in range(len(terms)):
            z = _score((points[i, 0], points[i, 1], points[i, 2]), terms, rotations, t)
            if z > best:
                best, labels[i] = z, t
    return labels


def _arguments(points: NDArray[Any], parameters: Floats) -> tuple[Floats, Floats, Floats]:
    parameters = np.array(parameters, np.float64)
    rotations = np.array([rotation(term[6:9]) for term in parameters])
    return np.ascontiguousarray(points, np.float64).reshape(-1, 3), parameters, rotations


def scores(points: NDArray[Any], parameters: Floats) -> Floats:
    """z of native coordinates (..., 3), as (..., T)."""
    z: Floats = _scores(*_arguments(points, parameters))
    return z.reshape(*points.shape[:-1], len(parameters))


def memberships(points: NDArray[Any], parameters: Floats) -> Floats:
    """The sigmoid of z."""
    return np.asarray(1 / (1 + np.exp(np.minimum(-scores(points, parameters), 700))))


def label(image: NDArray[Any], parameters: Floats, space: str = "lab") -> NDArray[np.uint8]:
    """The argmax of z for sRGB pixels, or 255."""
    labels: NDArray[np.uint8] = _labels(*_arguments(convert(image, space), parameters))
    return labels.reshape(image.shape[:-1])
