"""Temperature scaling (Guo et al., 2017) of the confidence, by two numbers that change no word."""

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.optimize import minimize

from recipes.describe.crops import Crops
from recipes.describe.losses import Objective, to_lab
from recipes.describe.network import Describer
from recipes.describe.training import run


def calibrate(model: Describer, unseen: Crops, objective: Objective) -> None:
    """Shifts the log of the model's sharpness and the logit of its doubt, to suit these crops."""
    with torch.no_grad():
        estimate = run(model, unseen)
    scores = (estimate.sharpness[:, None] * objective.scores(to_lab(estimate.color))).double()
    right = torch.from_numpy(unseen.terms[np.arange(len(unseen)), scores.argmax(1)])

    def log_loss(shifts: NDArray[np.float64]) -> float:
        sure = (np.exp(shifts[0]) * scores).softmax(1).amax(1)
        doubt = (estimate.doubt.double().logit() + shifts[1]).sigmoid()
        confidence = (1 - doubt) * sure + doubt / scores.shape[1]
        losses = -torch.where(right, confidence, 1 - confidence).log()
        return float(losses[torch.from_numpy(~unseen.painted)].mean())

    shifts = minimize(log_loss, np.zeros(2)).x
    with torch.no_grad():
        model.correction_net.get_parameter("4.bias")[4:6] += torch.tensor(shifts).float()
