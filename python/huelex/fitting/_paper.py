"""The procedure of Akbarinia & Parraga, section 2.3.2: each term alone, by SLSQP."""

from collections.abc import Sequence
from math import cos, sin

import numpy as np
from scipy.optimize import minimize

from huelex import _core
from huelex._blas import serial_blas
from huelex.color import as_threads
from huelex.naming import Doubles, angles_of, grey_line, rotation, to_shape, unit_length

ITERATIONS = 1000
TOLERANCE = 1e-3

Bounds = Sequence[tuple[float, float]]

# The paper's open intervals, closed just inside their ends.
_ANGLE = (0.0, float(np.nextafter(np.pi, 0)))
BOUNDS: Bounds = [(-np.inf, np.inf)] * 3 + [(1e-3, np.inf)] * 3 + [_ANGLE] * 3 + [(1e-6, 1.0)]

_SCOUTED = 8000
_ROUGH = 1e-4
# The 24 rotations that map an ellipsoid's axes onto each other.
_QUARTER_TURNS = np.unique(
    [rotation(np.pi / 2 * np.array(turns)).round() + 0 for turns in np.ndindex(4, 4, 4)], axis=0
)
_BORDER_STEEPNESS = 0.05


def paper_start(points: Doubles, truth: Doubles) -> Doubles:
    """Return Eq. 8: a sphere of radius 10 at the mean of the colours with any membership."""
    return np.concatenate([points[truth > 0].mean(axis=0), [10, 10, 10, 0, 0, 0, 1]])


def parameter_gradient(parameters: Doubles, shape_gradient: Doubles) -> Doubles:
    """Carry a gradient with respect to `to_shape(parameters)` back to the parameters."""
    axes, yaw = parameters[3:6], parameters[8]
    turn = rotation(parameters[6:9])
    by_turn = shape_gradient[3:12].reshape(3, 3).T / axes
    by_axes = -(by_turn * turn).sum(axis=0) / axes
    # Each angle spins the ellipsoid about one line; its gradient is the torque about that line.
    spin = by_turn @ turn.T
    torque = np.array([spin[2, 1] - spin[1, 2], spin[0, 2] - spin[2, 0], spin[1, 0] - spin[0, 1]])
    by_angles = [torque @ turn[:, 0], torque[1] * cos(yaw) - torque[0] * sin(yaw), torque[2]]
    return np.concatenate([shape_gradient[:3], by_axes, by_angles, shape_gradient[12:]])


def absolute_loss(
    parameters: Doubles, samples: _core.fitting.Samples, threads: int | None = None
) -> tuple[float, Doubles]:
    """Return Eq. 7, as a sum of absolute differences, and its gradient, for one term."""
    loss, gradient = samples.absolute_loss(to_shape(parameters)[None], as_threads(threads))
    return loss, parameter_gradient(parameters, gradient[0])


def fit_term(points: Doubles, truth: Doubles, threads: int | None = None) -> Doubles:
    """Fit one term's ten parameters to its ground-truth memberships (N,) at `points` (N, 3)."""
    start, samples = paper_start(points, truth), _samples(points, truth)
    # The loss has many local minima, and the units of SLSQP's steps decide which it finds. So it
    # sets out twice from Eq. 8, on a part of the colours, and goes on from the better end.
    few, rough = _thinned(points, truth), _ROUGH * float(truth.sum())
    ends = [
        _descend(start, few, BOUNDS, rough, threads, length=1, relative=False),
        _descend(start, few, BOUNDS, rough, threads),
    ]
    best = min([start, *ends], key=lambda end: absolute_loss(end, samples, threads)[0])
    return _descend(_clear_of_bounds(best), samples, BOUNDS, TOLERANCE, threads)


def _thinned(points: Doubles, truth: Doubles) -> _core.fitting.Samples:
    """Thin the term's colours and the others separately, so that a rare term keeps all of its."""
    masses = np.zeros(len(points))
    for rows in np.flatnonzero(truth > 0), np.flatnonzero(truth == 0):
        stride = len(rows) // _SCOUTED + 1
        masses[rows[::stride]] = stride
    kept = np.flatnonzero(masses)
    return _core.fitting.Samples(points[kept], truth[kept, None], masses[kept])


def _clear_of_bounds(parameters: Doubles) -> Doubles:
    """Write the same ellipsoid with its angles as far inside 0 to pi as they can be."""
    angles = angles_of(rotation(parameters[6:9]) @ _QUARTER_TURNS)
    angles = np.vstack([angles, angles * [1, -1, 1] + np.pi]) % (2 * np.pi)
    best = np.abs(angles - np.pi / 2).max(axis=1).argmin()
    axes = parameters[3:6] @ np.abs(_QUARTER_TURNS[best % len(_QUARTER_TURNS)])
    return np.concatenate([parameters[:3], axes, angles[best].clip(*_ANGLE), parameters[9:]])


def fit_border(points: Doubles, space: str, threads: int | None = None) -> Doubles:
    """Fit one term's surface to `points` (N, 3) at which people put its borders.

    The loss is Eq. 7 with a membership of one half at every border. The steepness is then the mean
    semi-axis, as the paper sets it. Borders are measured at a few lightnesses and leave a term
    open towards saturated colours. A flat disc would pass through them best, so the ellipsoid is
    kept upright and tall, and starts long in the direction away from grey.
    """
    grey, up = grey_line(space)
    first, second = (up + 1) % 3, (up + 2) % 3
    middle = points.mean(axis=0)
    outward = (middle - grey) * (np.arange(3) != up)
    chroma = max(float(np.linalg.norm(outward)), unit_length(space))

    start = np.concatenate([middle + 2 * outward, np.zeros(6), [_BORDER_STEEPNESS]])
    start[[3 + up, 3 + first, 3 + second]] = 60, 2.5 * chroma, chroma
    start[6 + up] = np.arctan2(outward[second], outward[first])
    bounds = [(value, value) for value in start]
    for axis in (first, second):
        bounds[axis] = (start[axis] - 1.5 * chroma, start[axis] + 1.5 * chroma)
        bounds[3 + axis] = (chroma / 10, 4 * chroma)
    bounds[up], bounds[3 + up], bounds[6 + up] = (0, 100), (30, 100), (-2 * np.pi, 2 * np.pi)
    samples = _samples(points, np.full(len(points), 0.5))
    for _ in range(2):
        start = _descend(start, samples, bounds, 1e-6, threads)
    start[9] = start[3:6].mean()
    return start


def _samples(points: Doubles, truth: Doubles) -> _core.fitting.Samples:
    return _core.fitting.Samples(points, truth[:, None], np.ones(len(points)))


@serial_blas()
def _descend(
    start: Doubles,
    samples: _core.fitting.Samples,
    bounds: Bounds,
    tolerance: float,
    threads: int | None,
    length: int = 8,
    relative: bool = True,
) -> Doubles:
    """Run SLSQP, and return the best parameters that it visited.

    Its steps count lengths in units of `length`, a power of two so that the bounds stay exact,
    and if `relative`, the loss as a share of the first.
    """
    best, lowest = start, absolute_loss(start, samples, threads)[0]
    weight = 1 / (lowest + tolerance) if relative else 1.0
    scales = np.array([length] * 6 + [1] * 4, np.float64)

    def objective(scaled: Doubles) -> tuple[float, Doubles]:
        nonlocal best, lowest
        parameters = scaled * scales
        loss, gradient = absolute_loss(parameters, samples, threads)
        if loss < lowest:
            best, lowest = parameters, loss
        return weight * loss, weight * scales * gradient

    minimize(
        objective,
        start / scales,
        jac=True,
        method="SLSQP",
        bounds=(np.array(bounds) / scales[:, None]).tolist(),
        options={"maxiter": ITERATIONS, "ftol": weight * tolerance},
    )
    return best
