"""The context network, and a differentiable copy of all that cpp/context/ does with its outputs.

The steps are those of cpp/context/context.cpp. For training, the choice between a pixel's own
name and its four nodes' is softened, and nothing is rounded to bytes.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from huelex import Lexicon
from huelex.naming._shapes import to_shape
from recipes.context.layers import ellipsoid_scores, transposed_filter

SAMPLES, NODES = 64, 32
FEATURES, EMBEDDING = 12, 4
# Of the softmax over a node's scores, and over its pooled evidence.
SHARPNESS, POOLED_SHARPNESS = 1.3, 1.5
MAX_REACH, MAX_SHIFT = 64, 16
ROUNDS = 2

_TO_XYZ = torch.tensor(
    [
        [0.4124564, 0.3575761, 0.1804375],
        [0.2126729, 0.7151522, 0.0721750],
        [0.0193339, 0.1191920, 0.9503041],
    ]
)
_TO_LAB = torch.tensor([[0.0, 116, 0], [500, -500, 0], [0, 200, -200]])
_TO_OPPONENT = torch.tensor([[0.25, 0.5, 0.25], [0, -0.5, 0.5], [0.5, -0.5, 0]])
_FROM_OPPONENT = torch.linalg.inv(_TO_OPPONENT)
# Linear interpolation from half as many nodes.
_DOUBLE = functional.interpolate(torch.eye(NODES // 2)[None], NODES, mode="linear")[0].T


def opponent(rgb: Tensor) -> Tensor:
    """Return (R + 2 G + B) / 4, (B - G) / 2 and (R - G) / 2 of colours (B, 3, N)."""
    return _TO_OPPONENT @ rgb


class Scorer:
    """The scores z, (B, T, N), that a lexicon in Lab gives to sRGB levels (B, 3, N)."""

    def __init__(self, lexicon: Lexicon) -> None:
        self._shapes = np.array([to_shape(row) for row in lexicon.parameters], np.float32)

    def __call__(self, rgb: Tensor) -> Tensor:
        # Each curve is a straight line up to its knee, and a power from there.
        level, knee = functional.hardtanh(rgb / 255, 0, 1), 0.04045
        above = functional.threshold(level, knee, knee)
        linear = torch.exp(2.4 * torch.log((above + 0.055) / 1.055)) + (level - above) / 12.92
        xyz, knee = (_TO_XYZ / _TO_XYZ.sum(1, True)) @ linear, (6 / 29) ** 3
        above = functional.threshold(xyz, knee, knee)
        root = torch.exp(torch.log(above) / 3) + (xyz - above) * (841 / 108)
        return ellipsoid_scores(_TO_LAB @ root - torch.tensor([[16.0], [0], [0]]), self._shapes)


def _by_node(samples: Tensor) -> Tensor:
    return torch.stack([samples[..., i::2, j::2] for i in (0, 1) for j in (0, 1)]).flatten(3)


def node_colors(samples: Tensor) -> Tensor:
    """Of each 2 x 2 sRGB samples (B, 3, 64, 64), the one nearest their mean: (B, 3, 1024)."""
    four = _by_node(samples)
    nearest = (four - four.mean(0)).abs().sum(2, True).min(0, True).indices
    return four.gather(0, nearest.expand(-1, -1, 3, -1))[0]


def read_nodes(samples: Tensor) -> tuple[Tensor, Tensor]:
    """Return the nodes' colours, and the network's input (B, 12, 32, 32)."""
    colors, four = node_colors(samples), _by_node(samples)
    lumas = (four[:, :, 0] + 2 * four[:, :, 1] + four[:, :, 2]) / 4
    y, u, v = opponent(colors).unbind(1)
    chroma, brightest = torch.hypot(u, v), lumas.amax(0)
    spread = brightest - lumas.amin(0)
    place = (torch.arange(NODES) + 0.5) * (2 / NODES) - 1
    planes = [
        y / 64 - 2,
        y.sqrt() / 4 - 2.5,
        brightest / 64 - 2,
        2 * u / (chroma + 12),
        2 * v / (chroma + 12),
        4 * chroma / (chroma + 24) - 1,
        4 * u / (y + 24),
        4 * v / (y + 24),
        3 * spread / (spread + 12) - 1,
        2 * spread / (spread + 0.5) - 1,
        place.repeat_interleave(NODES).expand_as(y),
        (2 * place.abs() - 1).repeat(NODES).expand_as(y),
    ]
    return colors, torch.unflatten(torch.stack(planes, 2), 1, (NODES, NODES)).permute(0, 3, 1, 2)


def block(inputs: int, outputs: int, size: int, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, size, stride, (size - 1) // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU())


class ContextNetwork(nn.Module):
    """A small U-Net whose coarsest level also sees the mean and maximum of the whole picture.

    It gives two corrections (14, 16, 16), how the nodes pool (10, 32, 32), and four values for the
    picture: three logarithms of gains, and the logit of its being a flat graphic.
    """

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2d(FEATURES, 16, 1), nn.ReLU())
        self.down16, self.down8, self.down4 = (
            block(16, 16, 2, 2),
            block(16, 32, 3, 2),
            block(32, 32, 3, 2),
        )
        self.whole = block(96, 32, 1)
        self.up8, self.up16 = block(32, 16, 3), block(16, 16, 3)
        self.lateral = nn.Conv2d(16, 16, 1)
        self.fine = nn.Conv2d(16, 16, 1)
        self.correction = nn.Conv2d(16, 14, 1)
        self.overall = nn.Conv2d(32, 14, 1)
        self.pooling = nn.Conv2d(16, EMBEDDING + 6, 1)
        self.picture = nn.Conv2d(32, 4, 1)
        self.mean, self.max = nn.AdaptiveAvgPool2d(1), nn.AdaptiveMaxPool2d(1)
        self.double_size = nn.Upsample(scale_factor=2)
        for head in self.correction, self.overall, self.picture:
            nn.init.zeros_(head.weight)
            head.get_parameter("bias").data.zero_()

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        at32 = self.stem(features)
        at16 = self.down16(at32)
        at8 = self.down8(at16)
        at4 = self.down4(at8)
        summary = [self.mean(at16), self.max(at16), self.mean(at8), self.mean(at4)]
        whole = self.whole(torch.cat(summary, 1))
        up8 = self.up8(at8 + self.double_size(at4 + whole))
        up16 = self.up16(at16 + self.double_size(up8))
        up32 = torch.relu(self.fine(at32) + self.double_size(self.lateral(up16)))
        return self.correction(up16) + self.overall(whole), self.pooling(up32), self.picture(whole)


def correct(rgb: Tensor, correction: Tensor) -> Tensor:
    """Apply `correction` (B, 7, N), as `Analysis` holds it, to colours (B, 3, N)."""
    r, g, b = rgb.unbind(1)
    gain, green, blue, red, lift, u_offset, v_offset = correction.unbind(1)
    y = gain * (r + 2 * g + b) / 4 + lift
    u = (blue * b - green * g) / 2 + u_offset
    v = (red * r - green * g) / 2 + v_offset
    return torch.as_tensor(_FROM_OPPONENT @ torch.stack([y, u, v], 1))


def _coefficients(raw: Tensor) -> Tensor:
    gain, chroma, blue, red, lift, u_offset, v_offset = functional.softsign(raw / 2).unbind(1)
    logarithms = [1.9 * gain, chroma, chroma + 0.9 * blue, chroma + 0.9 * red]
    offsets = [96 * lift, 12 * u_offset, 12 * v_offset]
    return torch.cat([torch.stack(logarithms, 1).exp(), torch.stack(offsets, 1)], 1)


def _links(embedding: Tensor) -> Tensor:
    """The share of evidence that passes between each row of (B, E, N, N) and the next."""
    distance = functional.hardtanh(embedding.diff(dim=2).abs().sum(1), 0, 20)
    return torch.exp(-distance - 1 / NODES)


class Analysis(NamedTuple):
    """What is known of each node, as (B, channels, 1024), and of each picture.

    `correction` is for the pixels that are like no node. `detail` is how the network's output for
    it differs from that for the nodes, whose colours it turned into `corrected`.
    """

    detail: Tensor
    correction: Tensor
    corrected: Tensor
    merits: Tensor
    reference: Tensor
    reach: Tensor
    light: Tensor
    graphic: Tensor


def analyze(network: ContextNetwork, scorer: Scorer, samples: Tensor, named: int) -> Analysis:
    """Analyse a batch. Only `light` and `graphic` cover more than its first `named` pictures."""
    colors, features = read_nodes(samples)
    raw, pooling, picture = network(features)
    colors, features, pooling = colors[:named], features[:named], pooling[:named].contiguous()
    surface, detail = raw[:named].contiguous().chunk(2, 1)
    correction = (_DOUBLE @ _coefficients(surface + detail) @ _DOUBLE.T).flatten(2)
    corrected = correct(colors, (_DOUBLE @ _coefficients(surface) @ _DOUBLE.T).flatten(2))
    z = scorer(corrected)
    behind = functional.threshold(z - z.detach().amax(1, True), -20, -20)
    weight, sent, taken, fit, reach, shift = pooling[:, EMBEDDING:].flatten(2).split(1, 1)
    weight, fit = torch.exp(4 * functional.softsign(weight)), torch.sigmoid(fit - 2) * behind
    sent, taken = torch.sigmoid(2 * sent - 2).mT, torch.sigmoid(2 * taken - 4)
    embedding = pooling[:, :EMBEDDING]
    across, down = _links(embedding.mT), _links(embedding)
    merits = SHARPNESS * behind
    for _ in range(ROUNDS):
        evidence = merits.softmax(1) * weight
        rows = transposed_filter(torch.unflatten(evidence, 2, (NODES, NODES)), across)
        pooled = torch.baddbmm(transposed_filter(rows, down).flatten(2), evidence @ sent, taken)
        merits = POOLED_SHARPNESS * (fit + torch.log(pooled + 1e-9))
    reference = opponent(colors) * torch.tensor([[0.5], [1], [1]])
    reference = reference + functional.pad(MAX_SHIFT * functional.softsign(shift), (0, 0, 0, 2))
    return Analysis(
        detail,
        correction,
        corrected,
        merits,
        reference,
        MAX_REACH * torch.sigmoid(reach - 0.5),
        picture[:, :3, 0, 0] / 4,
        picture[:, 3, 0, 0],
    )


def name_pixels(
    analysis: Analysis, scorer: Scorer, colors: Tensor, places: Tensor, softness: float
) -> Tensor:
    """Return each term's probability, (B, T, N), for `colors` (B, 3, N).

    `places` (B, 2, N) holds their x and y, from 0 to 1. With no `softness`, one term has it all.
    """
    before = (places * NODES - 0.5).floor().long()
    xs, ys = (torch.stack([c, c + 1], 1).clamp(0, NODES - 1) for c in before.unbind(1))
    index = (ys[:, :, None] * NODES + xs[:, None]).flatten(1)[:, None]

    def corners(values: Tensor) -> Tensor:
        return torch.unflatten(values.gather(2, index.expand(-1, values.shape[1], -1)), 2, (4, -1))

    own = scorer(correct(colors, corners(analysis.correction).mean(2)))
    pixels = opponent(colors) * torch.tensor([[0.5], [1], [1]])
    distance = (corners(analysis.reference) - pixels[:, :, None]).abs().sum(1, True)
    claims = functional.pad(corners(analysis.reach) - distance, (0, 0, 1, 0))
    logits = torch.cat([SHARPNESS * own[:, :, None], corners(analysis.merits)], 2)
    if not softness:
        labels = logits.argmax(1, True).gather(2, claims.argmax(2, True))[:, 0, 0]
        return functional.one_hot(labels, own.shape[1]).mT.float()
    logits = functional.threshold(logits - logits.detach().amax(1, True), -30, -30)
    return (logits.softmax(1) * (claims / softness).clamp(min=-30).softmax(2)).sum(2)
