"""The detector: every window scored on its own, then box refinement, NMS and box voting."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from huelex.reference import nn
from huelex.reference.color import Floats

Bytes = NDArray[np.uint8]
Graph = Any  # a huelex.nn.Graph
WINDOW, STEP, MARGIN, OBJECT = 25, 4, 4, 18


class Candidate(NamedTuple):
    logit: float
    label: int
    box: Floats


def _bytes(values: Floats) -> Bytes:
    return np.rint(values).astype(np.uint8)


def _outputs(window: Bytes, graph: Graph) -> Floats:
    """Five values for each label."""
    [outputs] = nn.run_graph(graph, window).values()
    return outputs.reshape(-1, 5).astype(np.float64)


def sqrt_gamma(image: Bytes) -> Bytes:
    return _bytes(np.sqrt(255.0 * image))


def pyramid(encoded: Bytes, min_size: float) -> list[Bytes]:
    """Three levels to an octave. The first shows an object of `min_size` at 16 pixels."""
    levels: list[Bytes] = []
    while (size := min_size * 2 ** (len(levels) / 3)) <= min(encoded.shape[:2]):
        height, width = (math.floor(side * 16 / size + 0.5) for side in encoded.shape[:2])
        shrunk = len(levels) >= 3 and levels[-3].shape[1] <= encoded.shape[1]
        levels.append(_bytes(nn.resize(levels[-3] if shrunk else encoded, width, height)))
    return levels


def _intersection(a: Floats, b: Floats) -> float:
    return float(np.prod(np.maximum(np.minimum(a[2:], b[2:]) - np.maximum(a[:2], b[:2]), 0)))


def iou(a: Floats, b: Floats) -> float:
    return _intersection(a, b) / (_intersection(a, a) + _intersection(b, b) - _intersection(a, b))


def containment(a: Floats, b: Floats) -> float:
    return _intersection(a, b) / min(_intersection(a, a), _intersection(b, b))


def _decode(center: Floats, sides: Floats, label: int, outputs: Floats, image: Bytes) -> Candidate:
    deltas = np.clip(outputs[1:] / 4, -1, 1)
    center, sides = center + deltas[:2] * sides, sides * np.exp(deltas[2:])
    box = np.clip([*(center - sides / 2), *(center + sides / 2)], 0, 2 * image.shape[1::-1])
    return Candidate(outputs[0] if min(box[2:] - box[:2]) >= 2 else -math.inf, label, box)


def _best_first(candidates: Sequence[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda candidate: -candidate.logit)


def non_max_suppression(
    candidates: Sequence[Candidate], max_iou: float, max_containment: float = 1
) -> list[Candidate]:
    kept: list[Candidate] = []
    for c in _best_first(candidates):
        rivals = [k.box for k in kept if k.label == c.label]
        if all(
            iou(b, c.box) <= max_iou and containment(b, c.box) <= max_containment for b in rivals
        ):
            kept.append(c)
    return kept


def _windows(encoded: Bytes, graph: Graph, min_size: float) -> Iterator[Candidate]:
    for level in pyramid(encoded, min_size):
        scale = np.divide(encoded.shape[1::-1], level.shape[1::-1])
        padded = np.pad(level, ((MARGIN, MARGIN), (MARGIN, MARGIN), (0, 0)), "edge")
        for y, x in itertools.product(*(range(0, n - WINDOW + 1, STEP) for n in padded.shape[:2])):
            center = (np.array([x, y]) + WINDOW / 2 - MARGIN) * scale
            for label, outputs in enumerate(
                _outputs(padded[y : y + WINDOW, x : x + WINDOW], graph)
            ):
                yield _decode(center, OBJECT * scale, label, outputs, encoded)


def search(
    encoded: Bytes, graph: Graph, min_size: float, min_logit: float = -3, max_candidates: int = 128
) -> list[Candidate]:
    windows = [c for c in _windows(encoded, graph, min_size) if c.logit >= min_logit]
    return non_max_suppression(_best_first(windows)[: 8 * max_candidates], 0.5)[:max_candidates]


def _refine(encoded: Bytes, levels: list[Bytes], graph: Graph, candidate: Candidate) -> Candidate:
    _, label, box = candidate
    center, sides, size = (box[2:] + box[:2]) / 2, box[2:] - box[:2], graph.inputs[0]["width"]
    detailed = [x for x in levels if 1.4 * min(sides) * x.shape[1] >= 1.5 * size * encoded.shape[1]]
    source = min([encoded, *detailed], key=lambda level: level.shape[1])
    scale = np.divide(source.shape[1::-1], encoded.shape[1::-1])
    corners = [*(center - 0.7 * sides) * scale, *(center + 0.7 * sides) * scale]
    view = _bytes(nn.resize(source, size, size, corners))
    return _decode(center, sides, label, _outputs(view, graph)[label], encoded)


def detect(image: Bytes, searching: Graph, confirming: Graph, min_size: float) -> list[Candidate]:
    """Each object, best first. Its score is the sigmoid of its logit."""
    encoded = sqrt_gamma(image)
    levels, found = pyramid(encoded, min_size), search(encoded, searching, min_size)
    for _ in range(2):
        found = [
            c for c in (_refine(encoded, levels, confirming, c) for c in found) if c.logit >= -4
        ]
    winners = []
    for winner in non_max_suppression(found, 0.45, 0.7):
        voters = [c for c in found if c.label == winner.label and iou(c.box, winner.box) >= 0.5]
        weights = [1 / (1 + math.exp(-c.logit)) for c in voters]
        winners.append(winner._replace(box=np.average([c.box for c in voters], 0, weights)))
    return winners
