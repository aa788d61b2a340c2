"""The paper's fit beside SLSQP with numeric gradients, and the time that teaching takes."""

import time

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

import huelex
from huelex._blas import serial_blas
from huelex.fitting import _paper as paper
from huelex.naming._shapes import rotation
from recipes import naming_data, paper_fits, photo

COLORS = 100_000


def numpy_loss(parameters, points, truth):
    """Eq. 7 on coordinates of shape (3, N), in float64."""
    q = rotation(parameters[6:9]).T @ (points - parameters[:3, None])
    q *= q
    d, m = np.sqrt(q.sum(axis=0)), np.sqrt(parameters[3:6] ** -2.0 @ q)
    return np.abs(expit(parameters[9] * (d / m - d)) - truth).sum()


@serial_blas()  # one thread, like ours, which is also its fastest setting
def numpy_fit(points, truth):
    return minimize(
        numpy_loss,
        paper.paper_start(points.T, truth),
        args=(points, truth),
        method="SLSQP",
        bounds=paper.BOUNDS,
        options={"maxiter": paper.ITERATIONS, "ftol": paper.TOLERANCE},
    ).x


def test_paper_fit(race, data_dir):
    colors, votes = paper_fits.ground_truth()
    rows = np.random.default_rng(0).choice(len(colors), COLORS, replace=False)
    colors, votes = colors[rows], votes[rows]
    points = np.ascontiguousarray(huelex.rgb_to_lab(colors).T, np.float64)
    truths = np.ascontiguousarray(votes.T)

    start = time.perf_counter()
    theirs = [numpy_fit(points, truth) for truth in truths]
    seconds = time.perf_counter() - start
    peer = "SLSQP, NumPy, numeric gradients"
    ours = race(
        f"The paper's fit, 11 terms, {COLORS:,} colours",
        lambda: huelex.fit(colors, votes, naming_data.BASIC_TERMS, "paper", threads=1),
        {peer: seconds},
        targets={peer: 20},
        rounds=3,
    )
    our_loss, their_loss = (
        sum(numpy_loss(row, points, truth) for row, truth in zip(rows, truths, strict=True))
        for rows in (ours.parameters, theirs)
    )
    assert our_loss <= their_loss


def test_teach(race, data_dir):
    pair = [p for p in naming_data.load_photographs() if p.label == "purple"][:2]
    without = huelex.load().drop("purple")
    taught = race(
        "`teach`, two photographs",
        lambda: without.teach("purple", [p.image for p in pair], [p.mask for p in pair]),
        {},
        rounds=5,
    )
    assert taught.shares(pair[0].image, pair[0].mask)["purple"] > 0.3


def test_refit_photo(race, data_dir):
    photographs = naming_data.load_photographs()
    lexicon = race("Refit `photo`", lambda: photo.fit_photo(), {}, rounds=1)
    assert photo.photograph_scores([lexicon] * naming_data.FOLDS, photographs).mean() > 0.73
