"""The step that sets the Muon optimiser apart (Jordan et al., 2024)."""

from torch import Tensor


def orthogonalized(update: Tensor) -> Tensor:
    """Five Newton-Schulz steps, in float32. PyTorch's own Muon needs bfloat16."""
    x: Tensor = update.flatten(1)
    x = x / (x.norm() + 1e-7)
    for _ in range(5):
        gram = x @ x.T
        x = 3.4445 * x + (2.0315 * gram @ gram - 4.775 * gram) @ x
    return x.view(update.shape)
