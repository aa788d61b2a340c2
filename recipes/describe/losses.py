"""The losses. The network names nothing itself: its colour goes through the lexicon."""

import numpy as np
import torch
from scipy.spatial.transform import Rotation
from torch import Tensor
from torch.nn import functional

from huelex import Lexicon
from recipes.describe import surfaces
from recipes.describe.crops import Crops
from recipes.describe.network import Estimate, by_cell

_TO_XYZ = torch.tensor(
    [[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]]
)
_TO_XYZ /= _TO_XYZ.sum(1, keepdim=True)

_WEIGHTS = {
    "word": 1,
    "color": 0.03,  # the distance from a repainted object's known colour
    "gamut": 1,
    "correction": 0.012,  # the log of its size: small ones cost, and large ones little more
    "restraint": 0.02,  # its size itself, in snapshots, of which there are too few to learn from
    "attention": 0.2,  # look at samples that could bear the term
    "peaks": 0.03,  # and at many of them
    "steady": 0.7,  # the difference between the words for two boxes
    "surface": 0.8,
    "mixed": 0.5,
}
_STEADY_IN_FOOTAGE = 1.6  # times that weight; with more, white vehicles in shade become grey


def to_lab(rgb: Tensor) -> Tensor:
    rgb = rgb.clamp(0, 1)
    linear = torch.where(rgb > 0.04045, ((rgb + 0.055) / 1.055) ** 2.4, rgb / 12.92)
    xyz = linear @ _TO_XYZ.T
    f = torch.where(xyz > 0.008856, xyz.clamp(min=0.008856) ** (1 / 3), 7.787 * xyz + 16 / 116)
    x, y, z = f.unbind(-1)
    return torch.stack([116 * y - 16, 500 * (x - y), 200 * (y - z)], -1)


def _distance(first: Tensor, second: Tensor) -> Tensor:
    """In CIELAB, with differences between vivid colours discounted as CIE94 does."""
    chroma = second.detach()[:, 1:].square().sum(1).sqrt()
    return ((first - second).square().sum(1) + 1).sqrt() / (1 + 0.015 * chroma)


class Objective:
    def __init__(self, lexicon: Lexicon) -> None:
        parameters = np.array(lexicon.parameters)
        rotations = Rotation.from_euler("xyz", parameters[:, 6:9]).as_matrix()
        self._parameters = torch.tensor(parameters, dtype=torch.float32)
        self._rotations = torch.tensor(rotations, dtype=torch.float32)
        levels = torch.linspace(0, 1, 32)
        cube = to_lab(torch.cartesian_prod(levels, levels, levels))
        self._plausible = (2 * (2 * self.scores(cube)).softmax(1)).clamp(max=1).T.contiguous()

    def scores(self, lab: Tensor) -> Tensor:
        """As `Lexicon.scores`."""
        offsets = lab[:, None] - self._parameters[:, :3]
        along = torch.einsum("ntk,tka->nta", offsets, self._rotations)
        distance: Tensor = along.norm(dim=2)
        radius: Tensor = distance / (along / self._parameters[:, 3:6]).norm(dim=2)
        return self._parameters[:, 9] * (radius - distance)

    def probabilities(self, estimate: Estimate) -> Tensor:
        sure = (estimate.sharpness[:, None] * self.scores(to_lab(estimate.color))).softmax(1)
        return torch.lerp(sure, torch.full_like(sure, 1 / sure.shape[1]), estimate.doubt[:, None])

    def __call__(self, estimate: Estimate, crops: Crops, paired: bool) -> dict[str, Tensor]:
        """Each weighted loss. If `paired`, the second half of `crops` repeats the first."""
        painted = torch.from_numpy(crops.painted)
        true = to_lab(torch.from_numpy(crops.color).nan_to_num(0.5))
        named = (6 * self.scores(true)).softmax(1)
        label = torch.where(painted, named.argmax(1), torch.from_numpy(crops.label))

        p = self.probabilities(estimate) + 1e-6
        right = (p * torch.from_numpy(crops.terms)).sum(1) + 1e-6
        said = 0.8 * right.log() + 0.2 * p.gather(1, label[:, None])[:, 0].log()

        r, g, b = (by_cell(torch.from_numpy(crops.rgb)) * 31 + 0.5).int().unbind(1)
        plausible = self._plausible.view(-1)[
            (label[:, None].int() << 15) + (r << 10) + (g << 5) + b
        ]

        lab = to_lab(estimate.color)
        correction = _distance(lab, to_lab(estimate.seen.detach()))
        first, second = (
            (estimate.sharpness.detach()[:, None] * self.scores(lab)).softmax(1).chunk(2)
        )
        steady = torch.where(torch.from_numpy(crops.footage).chunk(2)[0], _STEADY_IN_FOOTAGE, 1)
        losses = {
            "word": -torch.where(painted, (named * p.log()).sum(1), said),
            "color": painted * _distance(lab, true),
            "gamut": (estimate.color - estimate.color.clamp(0, 1)).abs().sum(1),
            "correction": ~painted * correction.log(),
            "restraint": (~painted & torch.from_numpy(crops.snapshot)) * correction,
            "attention": -((estimate.attention * plausible).sum(1) + 0.05).log(),
            "peaks": estimate.attention.square().sum(1).log(),
            "steady": paired * steady * (first - second).abs().sum(1),
            **_palette_losses(estimate, crops),
        }
        return {name: _WEIGHTS[name] * loss.mean() for name, loss in losses.items()}


def _palette_losses(estimate: Estimate, crops: Crops) -> dict[str, Tensor]:
    entropy = functional.binary_cross_entropy_with_logits
    surface, mixed = by_cell(torch.from_numpy(crops.surface)), torch.from_numpy(crops.mixed)
    known = (surface != surfaces.UNKNOWN) & by_cell(torch.from_numpy(crops.inside))
    # The surface matters most where it has several colours.
    weights = known * torch.where(mixed == 1, 1, 0.2)[:, None]
    several = mixed.nan_to_num()
    return {
        "surface": entropy(estimate.surface, surface / surfaces.ON, weights) / weights.mean(),
        "mixed": entropy(estimate.mixed, several, mixed.isfinite() * (1 + several)),
    }
