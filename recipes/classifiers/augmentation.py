"""Random views of crops, as other cameras and a detector's boxes would give them.

Each function takes and gives floats (N, 3, H, W) from 0 to 1, and draws from PyTorch's generator.
"""

import math

import torch
from torch import Tensor
from torch.nn import functional

from recipes.classifiers.crops import Bytes

LUMA = torch.tensor([0.299, 0.587, 0.114]).view(1, 3, 1, 1)


def as_floats(images: Bytes) -> Tensor:
    return torch.from_numpy(images).permute(0, 3, 1, 2).float().div_(255).contiguous()


def uniform(count: int, low: float, high: float, channels: int = 1) -> Tensor:
    return torch.empty(count, channels, 1, 1).uniform_(low, high)


def sometimes(count: int, share: float) -> Tensor:
    return torch.rand(count, 1, 1, 1) < share


def luma(x: Tensor) -> Tensor:
    return (x * LUMA).sum(1, keepdim=True)


def warp(
    x: Tensor, size: tuple[int, int], zoom: Tensor, *, stretch: float, angle: float, shift: float
) -> Tensor:
    """An affine view that spans `zoom` of each crop.

    The rest are standard deviations: of each side's logarithm, of the rotation in degrees, and of
    the centre in sides of the view.
    """
    count = len(x)
    sides = zoom.view(count, 1) * (stretch * torch.randn(count, 2)).exp()
    turn = math.radians(angle) * (torch.randn(count, 1) + 0.5 * torch.randn(count, 2))
    cos, sin = turn.cos() * sides, turn.sin() * sides
    center = 2 * shift * sides * torch.randn(count, 2)
    rows = cos[:, 0], -sin[:, 1], center[:, 0], sin[:, 0], cos[:, 1], center[:, 1]
    matrices = torch.stack(rows, 1).view(count, 2, 3)
    grid = functional.affine_grid(matrices, [count, 3, *size], align_corners=False)
    return functional.grid_sample(x, grid, padding_mode="border", align_corners=False)


def _gaussians(sigma: Tensor, length: int) -> Tensor:
    places = torch.arange(length)
    exponents = (places[:, None] - places) ** 2 / (-2 * sigma.clamp(min=0.2) ** 2)
    weights = exponents.clamp_(min=-20).exp_()  # denormal numbers are slow
    return weights / weights.sum(3, keepdim=True)


def blur(x: Tensor, down: Tensor, across: Tensor) -> Tensor:
    """Gaussian blur, with a sigma (N, 1, 1, 1) for each axis."""
    return _gaussians(down, x.shape[2]) @ x @ _gaussians(across, x.shape[3]).mT


def blur_chroma(x: Tensor, sigma: Tensor) -> Tensor:
    """Colour at a lower resolution than brightness, as in video."""
    grey = luma(x)
    return grey + blur(x - grey, sigma, sigma)


def smooth_noise(x: Tensor, cells: int, channels: int = 1) -> Tensor:
    coarse = torch.randn(len(x), channels, cells, cells)
    return functional.interpolate(coarse, x.shape[2:], mode="bilinear")


def relight(x: Tensor, *, gain: float, cast: float, saturation: tuple[float, float]) -> Tensor:
    """Another exposure, white balance, saturation and gamma. `gain` and `cast` bound logarithms."""
    count, grey = len(x), luma(x)
    x = grey + (x - grey) * uniform(count, *saturation)
    x = x * (uniform(count, -gain, gain) + uniform(count, -cast, cast, 3)).exp()
    return x.clamp_(1e-3, 1).log_().mul_(uniform(count, -0.25, 0.25).exp()).exp_()


def as_bytes_would(x: Tensor) -> Tensor:
    """Clipped, and rounded to 8 bits."""
    return x.clamp(0, 1).mul_(255).round_().div_(255)
