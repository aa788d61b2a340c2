"""The procedure of Akbarinia & Parraga, section 2.3.2: each term alone, by SLSQP."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize

from huelex import _core
from huelex.color import as_threads
from huelex.fitting.geometry import parameter_gradient
from huelex.naming.shapes import Floats, to_shape

ITERATIONS = 1000
TOLERANCE = 1e-3

Bounds = Sequence[tuple[float | None, float | None]]

# The paper's open intervals, closed just inside their ends.
_ANGLE = (0.0, float(np.nextafter(np.pi, 0)))
BOUNDS: Bounds = [(None, None)] * 3 + [(1e-3, None)] * 3 + [_ANGLE] * 3 + [(1e-6, 1.0)]

_RESTARTS = 5
_BORDER_STEEPNESS = 0.05


def paper_start(points: Floats, truth: Floats) -> Floats:
    """Return Eq. 8: a sphere of radius 10 at the mean of the colours with any membership."""
    return np.concatenate([points[truth > 0].mean(axis=0), [10, 10, 10, 0, 0, 0, 1]])


def absolute_loss(
    parameters: Floats, samples: _core.fitting.Samples, threads: int | None = None
) -> tuple[float, Floats]:
    """Return Eq. 7, as a sum of absolute differences, and its gradient, for one term."""
    loss, gradient = samples.absolute_loss(to_shape(parameters)[None], as_threads(threads))
    return loss, parameter_gradient(parameters, gradient[0])


def fit_term(points: Floats, truth: Floats, threads: int | None = None) -> Floats:
    """Fit one term's ten parameters to its ground-truth memberships (N,) at `points` (N, 3)."""
    return _descend(paper_start(points, truth), points, truth, BOUNDS, threads)


def fit_border(points: Floats, threads: int | None = None) -> Floats:
    """Fit one term's surface to `points` (N, 3) at which people put its borders.

    The loss is Eq. 7 with a membership of one half at every border. The steepness is then the mean
    semi-axis, as the paper sets it. Borders leave a term open on some sides, so the centre is
    kept among the points and no semi-axis may be longer than they are spread.
    """
    if len(points) < 9:
        raise ValueError(f"an ellipsoid needs at least 9 border points, not {len(points)}")
    low, high = points.min(axis=0), points.max(axis=0)
    reach = float(np.linalg.norm(high - low))
    if reach == 0:
        raise ValueError("the border points are all the same colour")
    axes = np.sqrt(3) * points.std(axis=0).clip(reach / 100)
    start = np.concatenate([points.mean(axis=0), axes, [0, 0, 0, _BORDER_STEEPNESS]])
    bounds: Bounds = [
        *zip(low, high, strict=True),
        *[(reach / 100, reach)] * 3,
        *[(-np.pi, np.pi)] * 3,
        (_BORDER_STEEPNESS, _BORDER_STEEPNESS),
    ]
    parameters = _descend(start, points, np.full(len(points), 0.5), bounds, threads)
    parameters[9] = parameters[3:6].mean()
    return parameters


def _descend(
    start: Floats, points: Floats, truth: Floats, bounds: Bounds, threads: int | None
) -> Floats:
    samples = _core.fitting.Samples(points, truth[:, None], np.ones(len(points)))
    best, lowest = start, absolute_loss(start, samples, threads)[0]
    # The loss has kinks, at which SLSQP's estimate of the curvature goes wrong and stops it early.
    for _ in range(_RESTARTS):
        result = minimize(
            absolute_loss,
            best,
            args=(samples, threads),
            jac=True,
            method="SLSQP",
            bounds=bounds,
            options={"maxiter": ITERATIONS, "ftol": TOLERANCE},
        )
        if not result.fun < lowest - TOLERANCE:
            break
        best, lowest = result.x, result.fun
    return best
