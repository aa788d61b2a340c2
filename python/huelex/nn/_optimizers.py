"""Update rules. Each changes one array of parameters in place."""

import math

import numpy as np

from huelex.nn._graph import Floats


class IRprop:
    """iRprop+ (Igel and Hüsken): each weight has its own step, and only gradient signs count."""

    def __init__(
        self, parameters: Floats, first_step: float = 0.005, largest_step: float = 1.0
    ) -> None:
        self._parameters, self._largest_step = parameters, largest_step
        self._steps = np.full_like(parameters, first_step)
        self._signs = np.zeros_like(parameters)
        self._change = np.zeros_like(parameters)
        self._error = math.inf

    def step(self, gradient: Floats, error: float, comparable: bool = True) -> None:
        """`comparable` says whether the error was measured on the same data as the last."""
        signs = np.sign(gradient)
        agreement = signs * self._signs
        overshot = agreement < 0
        self._steps *= 1 + np.float32(0.2) * (agreement > 0) - np.float32(0.5) * overshot
        np.clip(self._steps, 1e-6, self._largest_step, out=self._steps)
        self._signs = signs * ~overshot
        undone = overshot & (comparable and error > self._error)
        self._change = -self._signs * self._steps - self._change * undone
        self._parameters += self._change
        self._error = error


class AdamW:
    """Adam with decoupled weight decay, which `decay` gives for each parameter."""

    def __init__(self, parameters: Floats, decay: Floats) -> None:
        self._parameters, self._decay = parameters, decay
        self._mean = np.zeros_like(parameters)
        self._square = np.zeros_like(parameters)
        self._count = 0

    def step(self, gradient: Floats, rate: float) -> None:
        self._count += 1
        # The small constants keep the averages of unused weights from becoming subnormal, and slow.
        self._mean += 0.1 * (gradient - self._mean) + 1e-30
        self._square += 0.01 * (gradient * gradient - self._square) + 1e-30
        spread = np.sqrt(self._square) * (1 - 0.99**self._count) ** -0.5 + 1e-8
        direction = self._mean / spread * (1 / (1 - 0.9**self._count))
        self._parameters -= rate * (direction + self._decay * self._parameters)


def one_cycle(progress: float, peak: float) -> float:
    """A learning rate that rises over the first tenth of training and then falls as a cosine."""
    return peak * min(0.05 + progress / 0.1, 0.5 + 0.5 * math.cos(math.pi * progress))
