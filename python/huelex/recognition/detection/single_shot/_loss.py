"""The loss of a single-shot network, with dynamic soft label assignment (Lyu et al., 2022).

1. An object's candidates are the 3 x 3 cells at its centre, on each level that suits its size.
2. It takes the cheapest of them, as many as their IoUs add up to. A cell serves one object.
3. Each score is trained towards its box's IoU by the quality focal loss (Li et al., 2020), and
   each box by the generalised IoU (Rezatofighi et al., 2019).
"""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from huelex.recognition.detection.single_shot._mosaics import CELL, Batch

_NEIGHBORS = torch.cartesian_prod(torch.arange(-1, 2), torch.arange(-1, 2))
_SIZES = 1.6, 11.0  # of the objects of a level, in its cells; the outer levels take the rest
_MOST_CELLS = 8
_BOX_WEIGHT = 2.0
_EXCLUDED = 1e6


def detection_loss(outputs: Sequence[Tensor], batch: Batch, class_weights: Tensor) -> Tensor:
    """`outputs` are the levels, finest first, each (N, labels + 4, H, W)."""
    count = len(class_weights)
    values = torch.cat([level.permute(0, 2, 3, 1).flatten(0, 2) for level in outputs])
    logits, deltas = values[:, :count], values[:, count:]
    boxes, labels = torch.from_numpy(batch.boxes), torch.from_numpy(batch.labels)
    with torch.no_grad():
        cells, anchors, usable = _candidates(outputs, boxes, torch.from_numpy(batch.pictures))
        ious = _overlaps(_decode(deltas[cells], anchors), boxes[:, None])[0] * usable
        chosen = _assign(cells, logits[cells, labels[:, None]], ious, usable, len(values))
        objects, cells, quality = chosen[0], cells[chosen], ious[chosen]
        targets = torch.zeros(logits.shape)
        targets[cells, labels[objects]] = quality
        weights = _known(torch.from_numpy(batch.known), outputs)
        weights[cells, labels[objects]] = torch.from_numpy(batch.weights)[objects]
        weights *= class_weights
        shares = quality.clamp(min=0.1) * weights[cells, labels[objects]]
    fits = _overlaps(_decode(deltas[cells], anchors[chosen]), boxes[objects])[1]
    total = (_focal(logits, targets) * weights).sum() + _BOX_WEIGHT * ((1 - fits) * shares).sum()
    return total / shares.sum().clamp(min=len(batch.known))


def _candidates(
    outputs: Sequence[Tensor], boxes: Tensor, pictures: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """For each object, its cells' indices, their centres and strides, and which it may use."""
    centers, sides = (boxes[:, 2:] + boxes[:, :2]) / 2, boxes[:, 2:] - boxes[:, :2]
    sizes = sides.prod(1, keepdim=True).sqrt()
    start, parts = 0, []
    for i, level in enumerate(outputs):
        stride, (count, _, height, width) = CELL << i, level.shape
        grid = (centers / stride).long()[:, None] + _NEIGHBORS
        inside = torch.minimum(grid.clamp(min=0), torch.tensor([width - 1, height - 1]))
        middles = (grid + 0.5) * stride
        reach = (sides / 2).clamp(min=0.8 * stride)[:, None]
        usable = ((grid == inside) & ((middles - centers[:, None]).abs() < reach)).all(2)
        usable &= (sizes >= _SIZES[0] * stride) | (i == 0)
        usable &= (sizes <= _SIZES[1] * stride) | (i == len(outputs) - 1)
        cells = start + (pictures[:, None] * height + inside[..., 1]) * width + inside[..., 0]
        parts.append((cells, functional.pad(middles, (0, 1), value=stride), usable))
        start += count * height * width
    cells, anchors, usable = (torch.cat(part, 1) for part in zip(*parts, strict=True))
    return cells, anchors, usable


def _assign(
    cells: Tensor, logits: Tensor, ious: Tensor, usable: Tensor, cell_count: int
) -> tuple[Tensor, ...]:
    """The indices of the chosen pairs of an object and a candidate."""
    costs = torch.where(usable, _focal(logits, ious) - 3 * (ious + 1e-7).log(), _EXCLUDED)
    wanted = ious.topk(_MOST_CELLS).values.sum(1, keepdim=True).round().clamp(min=1)
    costs = torch.where(costs.argsort().argsort() < wanted, costs, _EXCLUDED)
    cheapest = torch.full((cell_count,), _EXCLUDED)
    cheapest.scatter_reduce_(0, cells.flatten(), costs.flatten(), "amin")
    return torch.where((costs < _EXCLUDED) & (costs == cheapest[cells]))


def _known(known: Tensor, outputs: Sequence[Tensor]) -> Tensor:
    """For each cell of every level and each label, 1 if it may be taught as background."""
    steps = (1 << i for i in range(len(outputs)))
    return torch.cat([known[:, n // 2 :: n, n // 2 :: n].flatten(0, 2) for n in steps]).float()


def _focal(logits: Tensor, targets: Tensor) -> Tensor:
    entropy = functional.binary_cross_entropy_with_logits(logits, targets, reduction="none")
    return entropy * (logits.sigmoid() - targets).square()


def _decode(deltas: Tensor, anchors: Tensor) -> Tensor:
    centers = anchors[..., :2] + deltas[..., :2] * anchors[..., 2:]
    halves = deltas[..., 2:].clamp(-4, 5).exp() * anchors[..., 2:] / 2
    return torch.cat([centers - halves, centers + halves], -1)


def _overlaps(a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
    """The IoU and the generalised IoU of pairs of boxes."""

    def area(low: Tensor, high: Tensor) -> Tensor:
        width, height = (high - low).clamp(min=0).unbind(-1)
        return width * height

    lower, upper = torch.minimum(a, b), torch.maximum(a, b)
    shared, hull = area(upper[..., :2], lower[..., 2:]), area(lower[..., :2], upper[..., 2:])
    union = area(a[..., :2], a[..., 2:]) + area(b[..., :2], b[..., 2:]) - shared
    return shared / union, shared / union - 1 + union / hull
