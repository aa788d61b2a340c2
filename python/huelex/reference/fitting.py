"""The fitting losses and their gradients, one colour and one term at a time.

A shape is a centre c, a matrix A (row by row) and a steepness g. For a colour p, with v = p - c,
d = |v| and m = |A v|, the half-height distance is h = d / m and the score is z = g (h - d).
"""

import numpy as np
from numpy.typing import NDArray

from huelex.reference.jit import njit

Floats = NDArray[np.float64]


@njit
def _score(shape: Floats, point: Floats, slope: Floats) -> float:
    """Return z, and write its derivative by each of the shape's numbers to `slope`."""
    v = point - shape[:3]
    if (v * v).sum() < 1e-8:
        v[0] = 1.0
    u = np.zeros(3)
    for i in range(3):
        for j in range(3):
            u[i] += shape[3 + 3 * i + j] * v[j]
    d, m, g = np.sqrt((v * v).sum()), np.sqrt((u * u).sum()), shape[12]
    by_d, by_m = g * (1 / m - 1), -g * d / m**2
    for j in range(3):
        slope[j] = -by_d * v[j] / d
        for i in range(3):
            slope[j] -= by_m * u[i] * shape[3 + 3 * i + j] / m
            slope[3 + 3 * i + j] = by_m * u[i] * v[j] / m
    slope[12] = d / m - d
    return float(g * (d / m - d))


@njit
def joint_loss(
    shapes: Floats,
    points: Floats,
    shares: Floats,
    masses: Floats,
    sharpness: float,
    tolerance: float,
    calibration: float,
) -> tuple[float, Floats]:
    """Sum mass (s (1 - p^q) / q + calibration (B - s)^2), with p = softmax(sharpness z)."""
    terms = len(shapes)
    loss, gradient = 0.0, np.zeros((terms, 13))
    z, slopes = np.empty(terms), np.empty((terms, 13))
    for n in range(len(points)):
        for t in range(terms):
            z[t] = _score(shapes[t], points[n], slopes[t])
        log_p = sharpness * (z - z.max())
        log_p -= np.log(np.exp(log_p).sum())
        earned = shares[n] * np.exp(tolerance * log_p)
        for t in range(terms):
            b = 1 / (1 + np.exp(-z[t]))
            error = b - shares[n, t]
            loss += masses[n] * ((shares[n, t] - earned[t]) / tolerance + calibration * error**2)
            by_z = sharpness * (np.exp(log_p[t]) * earned.sum() - earned[t])
            by_z += 2 * calibration * error * b * (1 - b)
            for k in range(13):
                gradient[t, k] += masses[n] * by_z * slopes[t, k]
    return loss, gradient


@njit
def absolute_loss(
    shapes: Floats, points: Floats, shares: Floats, masses: Floats
) -> tuple[float, Floats]:
    """Sum mass |B - s|: Eq. 7 of the paper."""
    loss, gradient, slope = 0.0, np.zeros((len(shapes), 13)), np.empty(13)
    for n in range(len(points)):
        for t in range(len(shapes)):
            b = 1 / (1 + np.exp(-_score(shapes[t], points[n], slope)))
            error = b - shares[n, t]
            loss += masses[n] * abs(error)
            for k in range(13):
                gradient[t, k] += masses[n] * np.sign(error) * b * (1 - b) * slope[k]
    return loss, gradient
