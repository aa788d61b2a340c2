"""Muon (Jordan et al., 2024) for filters that batch normalisation follows.

1. Take the gradient with Nesterov momentum, as a matrix with a column for each filter.
2. Bring its singular values near 1 by Newton-Schulz steps, so that rare directions learn too.
3. Step, and restore the weights' length. Their scale has no effect, so the rate is an angle.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

_MOMENTUM = 0.92
_QUINTIC = 3.4445, -4.775, 2.0315
# Far below this a Gram matrix's length underflows, and the steps would diverge. The momentum of a
# layer that gets no gradient fades to there.
_MIN_BOUND = 1e-14


class Muon:
    """`filters` have the shape (rows, columns, inputs, outputs)."""

    def __init__(self, filters: Sequence[Tensor]) -> None:
        self._filters = filters
        self.velocities = [torch.zeros_like(weights) for weights in filters]

    def step(self, rate: float) -> None:
        """Use the filters' gradients, and clear them."""
        with torch.no_grad():
            for weights, velocity in zip(self._filters, self.velocities, strict=True):
                assert weights.grad is not None
                velocity.lerp_(weights.grad, 1 - _MOMENTUM)
                ahead = weights.grad.lerp_(velocity, _MOMENTUM).flatten(0, 2)
                weights.sub_(orthogonalized(ahead).view_as(weights), alpha=rate)
                weights.mul_(weights.shape[-1] ** 0.5 / torch.linalg.vector_norm(weights))
                weights.grad = None


def orthogonalized(matrix: Tensor, steps: int = 4) -> Tensor:
    """With its singular values near 1, in float32. PyTorch's own Muon needs bfloat16.

    The steps act on the small Gram matrix, so the tall one is multiplied only twice.
    """
    a, b, c = _QUINTIC
    gram = matrix.T @ matrix
    # The Gram matrix's length bounds the square of the largest singular value.
    bound = torch.linalg.vector_norm(gram).clamp(min=_MIN_BOUND)
    gram, identity = gram / bound, torch.eye(len(gram))
    product = identity / bound.sqrt()
    for _ in range(steps):
        factor = torch.addmm(a * identity + b * gram, gram, gram, alpha=c)
        product, gram = product @ factor, factor @ gram @ factor
    return torch.mm(matrix, product)
