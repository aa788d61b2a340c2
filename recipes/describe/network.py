"""The computation of `describe`, in PyTorch. cpp/context/regions.cpp explains its steps."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from recipes.describe.sampling import BOX, INNER, SIDE

CELL = 4  # samples along the side of a cell of the network's map
CELLS = INNER // CELL
BASIS = 7  # functions of a sample's colour, for each of which a cell gives two coefficients
FEATURES, SUMMARY, MEASURES = 32, 64, 16

# sRGB to luma and two colour differences, as in BT.601.
TO_OPPONENT = torch.tensor(
    [[0.299, 0.587, 0.114], [-0.299, -0.587, 0.886], [0.701, -0.587, -0.114]]
)
TO_RGB = TO_OPPONENT.inverse()
_KNEE = 0.25  # the chroma that is compressed to a half
_BANDWIDTH = torch.tensor([0.3, 0.2, 0.2])[:, None]
_FLAT = 0.012  # the spread at which half of the correction applies


def _block(inputs: int, outputs: int, size: int, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, size, stride, (size - 1) // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class SurfaceNet(nn.Module):
    """From a crop, folded to 16 x 16 x 16: each cell's coefficients and features, and a summary."""

    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(_block(16, 32, 1), _block(32, 32, 2, 2), _block(32, 32, 3))
        self.middle = _block(32, 48, 3, 2)
        self.coarse = nn.Sequential(_block(48, SUMMARY, 2, 2), nn.AdaptiveAvgPool2d(1))
        self.from_coarse = nn.Conv2d(SUMMARY, FEATURES, 1)
        self.from_middle = nn.Conv2d(48, FEATURES, 1)
        self.from_fine = nn.Conv2d(32, FEATURES, 1)
        self.up = nn.Upsample(scale_factor=2)
        self.merge = nn.Sequential(nn.ReLU(), _block(FEATURES, FEATURES, 1))
        self.coefficients = nn.Conv2d(FEATURES, 2 * BASIS, 1)

    def forward(self, crop: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        fine = self.fine(crop)
        middle = self.middle(fine)
        summary = self.coarse(middle)
        above = self.up(self.from_middle(middle) + self.from_coarse(summary))
        features = self.merge(self.from_fine(fine) + above)
        return self.coefficients(features), features, summary


def correction_net() -> nn.Sequential:
    """From the pooled features, the summary and the measures: a correction and its certainty."""
    last = nn.Conv2d(64, 7, 1)
    nn.init.zeros_(last.weight)
    first = nn.Conv2d(FEATURES + SUMMARY + MEASURES, 96, 1)
    return nn.Sequential(first, nn.ReLU(), nn.Conv2d(96, 64, 1), nn.ReLU(), last)


class Estimate(NamedTuple):
    color: Tensor  # (N, 3): sRGB, not yet clipped
    seen: Tensor  # the same before the correction
    sharpness: Tensor  # (N,): multiplies the lexicon's scores
    doubt: Tensor  # (N,): the chance that the colour says nothing of the term
    mixed: Tensor  # (N,): the logit of the surface having several colours
    attention: Tensor  # (N, INNER ** 2), in the order of `by_cell`
    surface: Tensor  # logits, likewise


def by_cell(maps: Tensor) -> Tensor:
    """The box's samples of (..., SIDE, SIDE), ordered by their place in a cell and then by cell."""
    cells = maps[..., BOX, BOX].reshape(-1, CELLS, CELL, CELLS, CELL)
    return cells.permute(0, 2, 4, 1, 3).reshape(*maps.shape[:-2], INNER * INNER)


def _compress(opponent: Tensor) -> Tensor:
    """Luma from -1 to 1, the colour differences with small ones enlarged, and their length."""
    y, u, v = opponent.unbind(1)
    chroma = torch.sqrt(u * u + v * v + 1e-8)
    scale = 2 / (chroma + _KNEE)
    return torch.stack([2 * y - 1, u * scale, v * scale, chroma * scale], 1)


def _mean(weights: Tensor, values: Tensor) -> Tensor:
    return (values * weights[:, None]).sum(2, keepdim=True)


def _near(weights: Tensor, scaled: Tensor, centre: Tensor) -> Tensor:
    kernel = 1 / (1 + (scaled - centre).square().sum(1))
    weights = weights * (kernel * kernel)
    return weights / weights.sum(1, keepdim=True)


class Describer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.surface_net = SurfaceNet().to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.correction_net = correction_net()

    @staticmethod
    def encode(rgb: Tensor, inside: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The opponent colours, their compressed form, and the network's input."""
        opponent = (TO_OPPONENT @ rgb.flatten(2)).view_as(rgb)
        compressed = _compress(opponent)
        planes = torch.cat([compressed[:, :3], inside[:, None]], 1)
        folded = planes.view(-1, 4, SIDE // 2, 2, SIDE // 2, 2).permute(0, 2, 4, 1, 3, 5)
        return (
            opponent,
            compressed,
            folded.reshape(-1, SIDE // 2, SIDE // 2, 16).permute(0, 3, 1, 2),
        )

    def forward(self, rgb: Tensor, inside: Tensor, scene: Tensor) -> Estimate:
        count = len(rgb)
        opponent, compressed, crop = self.encode(rgb, inside)
        coefficients, features, summary = self.surface_net(crop)

        colors, plain = by_cell(opponent), by_cell(compressed)
        luma, chroma = plain[:, :1], plain[:, 3:]
        basis = torch.cat([torch.ones_like(luma), plain, luma * luma, chroma * chroma], 1)
        basis = basis.view(count, BASIS, CELL * CELL, CELLS * CELLS)
        cells = coefficients[..., 1:-1, 1:-1].reshape(count, 2, BASIS, 1, CELLS * CELLS)
        logits, surface = ((part * basis).sum(1).flatten(1) for part in cells.unbind(1))
        attention = logits.masked_fill(~by_cell(inside), -1e4).softmax(1)

        with torch.no_grad():  # mean shift
            scaled = colors / _BANDWIDTH
            centre = _mean(attention, scaled)
            for _ in range(3):
                centre = _mean(_near(attention, scaled, centre), scaled)
        weights = _near(attention, scaled, centre)
        seen = _mean(weights, colors)
        with torch.no_grad():
            variance = _mean(weights, (colors - seen).square()).sum(1)
            light = TO_OPPONENT @ torch.stack(
                [scene.mean(2), scene.square().square().mean(2) ** 0.25], 2
            )
            agreement = (attention / (1 + (scaled - centre).square().sum(1))).sum(1, keepdim=True)

        of_cells = weights.view(count, CELL * CELL, CELLS * CELLS).sum(1)
        pooled = _mean(of_cells, features[..., 1:-1, 1:-1].flatten(2))[..., 0]
        measures = [
            2 * _compress(seen)[..., 0],
            _compress(light).flatten(1),
            8 * variance.sqrt(),
            4 * agreement - 3,
            (seen[:, :1, 0] + 0.05).log() - (light[:, 0] + 0.05).log(),
        ]
        inputs = torch.cat([pooled, summary.flatten(1), *measures], 1)
        out = self.correction_net(inputs[..., None, None]).flatten(1)

        seen = seen[..., 0]
        change = out[:, :4] * (variance / (variance + _FLAT**2))
        gain, saturation = (0.5 * change[:, :1]).exp(), (0.5 * change[:, 1:2]).exp()
        color = gain * torch.cat(
            [seen[:, :1], saturation * (seen[:, 1:] + 0.05 * change[:, 2:])], 1
        )
        return Estimate(
            color @ TO_RGB.T,
            seen @ TO_RGB.T,
            2 * out[:, 4].exp(),
            (out[:, 5] - 3).sigmoid(),
            out[:, 6],
            attention,
            surface,
        )
