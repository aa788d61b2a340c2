"""The joint method: all ellipsoids compete for every colour through a softmax over z.

The loss is generalised cross-entropy (Zhang and Sabuncu, 2018), which tolerates wrong votes. Each
term starts from the mean and covariance of its votes, and L-BFGS then moves all terms together.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize

from huelex import _core
from huelex._blas import serial_blas
from huelex.color import as_threads
from huelex.fitting._pooling import pool
from huelex.naming import Doubles, to_parameters, to_shape

# Soft limits, in Lab units. Beyond them an ellipsoid gains nothing that the data can vouch for,
# and float32 memberships lose digits.
MIN_AXIS = 2.0
MAX_AXIS = 150.0
MAX_STEEPNESS = 1.0

_LIMIT_WEIGHT = 0.02
_START_SPREAD = 5.0
_UPPER = np.triu_indices(3)
_SYMMETRIC = np.array([[0, 1, 2], [1, 3, 4], [2, 4, 5]])
_FOLD = np.eye(6)[_SYMMETRIC.ravel()]


@dataclass(frozen=True)
class Evidence:
    """One body of named colours, and how it enters the loss.

    With p the softmax of `sharpness` times z, a vote for term t costs (1 - p_t^q) / q, where q
    is `tolerance`. Near 0 that is cross-entropy. At 1 it counts expected errors, so that a wrong
    vote, such as a highlight inside a mask, costs no more than 1. `calibration` weighs the squared
    difference between the memberships and each colour's shares of the votes.
    """

    samples: _core.fitting.Samples
    weight: float = 1.0
    sharpness: float = 1.0
    tolerance: float = 0.7
    calibration: float = 0.0

    @classmethod
    def of(cls, points: Doubles, votes: Doubles, **settings: float) -> "Evidence":
        """Pack `points` (N, 3) and their `votes` (N, T), scaled to one vote in all."""
        totals = votes.sum(axis=1)
        used = totals > 0
        shares = votes[used] / totals[used, None]
        return cls(
            _core.fitting.Samples(points[used], shares, totals[used] / totals.sum()), **settings
        )

    def softened(self) -> "Evidence":
        """Return the same votes under a loss that pulls from afar, for a rough start."""
        return replace(self, sharpness=min(self.sharpness, 1.0), tolerance=min(self.tolerance, 0.3))


def joint_loss(
    shapes: Doubles, evidence: Sequence[Evidence], threads: int | None = None
) -> tuple[float, Doubles]:
    """Return the weighted loss of `shapes` (T, 13) over all the evidence, and its gradient."""
    total, gradient = 0.0, np.zeros_like(shapes)
    for part in evidence:
        loss, slope = part.samples.joint_loss(
            shapes, part.sharpness, part.tolerance, part.calibration, as_threads(threads)
        )
        total += part.weight * loss
        gradient += part.weight * slope
    return total, gradient


@serial_blas()
def moment_start(points: Doubles, votes: Doubles, unit: float = 1.0) -> Doubles:
    """Start each term, (T, 10), as the ellipsoid two standard deviations around its votes."""
    rows = []
    for weights in votes.T:
        center = np.average(points, axis=0, weights=weights)
        offsets = points - center
        covariance = (offsets.T * weights) @ offsets / weights.sum()
        variances, directions = np.linalg.eigh(covariance)
        axes = 2 * np.sqrt(variances.clip(0) + (_START_SPREAD * unit) ** 2)
        matrix = directions.T / axes[:, None]
        rows.append(to_parameters(np.concatenate([center, matrix.ravel(), [0.2 / unit]])))
    return np.array(rows)


@serial_blas()
def refine(
    parameters: Doubles,
    evidence: Sequence[Evidence],
    *,
    free: Sequence[int] | None = None,
    iterations: int = 300,
    stiffness: float = 0.0,
    shortest: float = MIN_AXIS,
    unit: float = 1.0,
    threads: int | None = None,
) -> Doubles:
    """Lower the joint loss by L-BFGS, moving the terms in `free` (default: all).

    Each step is measured in the starting ellipsoid's own frame, where it is a unit sphere. That
    makes thin and wide terms equally easy to move. `stiffness` charges for the squared step.
    """
    moving = list(range(len(parameters)) if free is None else free)
    shapes = np.array([to_shape(row) for row in parameters])
    start = shapes[moving]
    frame = start[:, 3:12].reshape(-1, 3, 3)
    unframe = np.linalg.inv(frame)
    low, high = -np.log(MAX_AXIS * unit), -np.log(shortest * unit)

    def move(step: Doubles) -> Doubles:
        matrices = frame + step[:, 3:9][:, _SYMMETRIC] @ frame
        shapes[moving, :3] = start[:, :3] + (unframe @ step[:, :3, None])[..., 0]
        shapes[moving, 3:12] = matrices.reshape(-1, 9)
        shapes[moving, 12] = start[:, 12] * np.exp(step[:, 9])
        return np.asarray(matrices)

    def objective(flat: Doubles) -> tuple[float, Doubles]:
        step = flat.reshape(-1, 10)
        left, inverse_axes, right = np.linalg.svd(move(step))
        loss, gradient = joint_loss(shapes, evidence, threads)
        gradient = gradient[moving]
        inverse_axes = inverse_axes.clip(1e-12)
        excess = np.log(inverse_axes) - np.log(inverse_axes).clip(low, high)
        by_matrix = gradient[:, 3:12].reshape(-1, 3, 3)
        by_matrix += 2 * _LIMIT_WEIGHT * (left * (excess / inverse_axes)[:, None]) @ right
        slope = np.column_stack(
            [
                (gradient[:, None, :3] @ unframe)[:, 0],
                (by_matrix @ frame.mT).reshape(-1, 9) @ _FOLD,
                gradient[:, 12] * shapes[moving, 12],
            ]
        )
        loss += _LIMIT_WEIGHT * float((excess**2).sum()) + stiffness * float(flat @ flat)
        return loss, slope.ravel() + 2 * stiffness * flat

    bounds = np.tile([-3.0, 3.0], (len(moving), 10, 1))
    bounds[:, 9, 1] = np.log(MAX_STEEPNESS / unit / start[:, 12]).clip(0, 3)
    result = minimize(
        objective,
        np.zeros(10 * len(moving)),
        jac=True,
        method="L-BFGS-B",
        bounds=bounds.reshape(-1, 2).tolist(),
        options={"maxiter": iterations, "maxcor": 20, "ftol": 1e-9, "gtol": 1e-7},
    )
    move(result.x.reshape(-1, 10))
    refined = parameters.copy()
    refined[moving] = [to_parameters(shape) for shape in shapes[moving]]
    return refined


@serial_blas()
def fit_joint(
    points: Doubles, votes: Doubles, *, unit: float = 1.0, seed: int = 0, threads: int | None = None
) -> Doubles:
    """Fit all terms, (T, 10), to `votes` (N, T) for `points` (N, 3). Every row must hold a vote."""
    points, votes = pool(points, votes, 1.5 * unit)
    masses = votes.sum(axis=1) / votes.sum()
    # Few colours cannot fix a shape, so then the terms start round and stay near their start.
    scarcity = votes.shape[1] * float(masses @ masses)
    start = moment_start(points, votes**2 / votes.sum(axis=1, keepdims=True), unit)
    evidence = [Evidence.of(points, votes, tolerance=0.3, calibration=0.5)]
    rng = np.random.default_rng(seed)

    def optimize(parameters: Doubles) -> Doubles:
        for _ in range(2):
            parameters = refine(
                parameters,
                evidence,
                iterations=100,
                stiffness=0.1 * scarcity / votes.shape[1],
                unit=unit,
                threads=threads,
            )
        return parameters

    def loss(parameters: Doubles) -> float:
        return joint_loss(np.array([to_shape(row) for row in parameters]), evidence, threads)[0]

    starts = [start, start.copy()]
    starts[1][:, :3] += rng.normal(0, 0.1, (len(start), 3)) * start[:, 3:6].min(axis=1)[:, None]
    return min(map(optimize, starts), key=loss)
