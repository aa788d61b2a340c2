"""The single-shot detector: its passes, the decoding of each cell, NMS and box voting."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from huelex.reference import nn
from huelex.reference.color import Floats
from huelex.reference.detection import Bytes, Graph
from huelex.reference.jit import njit
from huelex.reference.nn.resizing import area_weights

Settings = Any  # a huelex.recognition.detection.SingleShotSettings


def scaled(image: Bytes, width: int, height: int) -> Bytes:
    """Area means in fixed point, rounded after each axis."""
    for outputs, total in ((height, 256), (width, 128)):
        shares = area_weights(len(image), 0.0, float(len(image)), outputs).cumsum(axis=1)
        weights = np.diff(np.floor(shares * total + 0.501), prepend=0)
        means = np.floor(np.tensordot(weights, image, 1) / total + 0.5)
        image = means.swapaxes(0, 1).astype(np.uint8)
    return image


def pictures(image: Bytes, settings: Settings) -> Iterator[tuple[Bytes, Floats]]:
    """What each pass sees, and the frame's pixels for each of its own, across and down."""
    height, width = image.shape[:2]
    scale = min(math.sqrt(settings.area / (width * height)), settings.max_enlargement)
    if 1 / 1.08 < scale < 1.08:
        image, scale = image[: height // 4 * 4, : width // 4 * 4], 1
    pixel, coarse = np.ones(2), False
    while min(size := [4 * math.floor(n * scale / 4 + 0.5) for n in image.shape[1::-1]]) >= 16:
        pixel = pixel * image.shape[1::-1] / size
        image = scaled(image, size[0], size[1])
        yield image, pixel
        if coarse and min(size) <= settings.fine_max_size:
            return
        scale, coarse = 1 / settings.shrink, True


@njit
def decode(maps: Floats, step_x: float, step_y: float) -> Floats:
    """A row of x0, y0, x1, y1, score and label for each cell and label."""
    height, width, channels = maps.shape
    rows = np.empty((height, width, channels - 4, 6))
    for y in range(height):
        for x in range(width):
            dx, dy, log_w, log_h = maps[y, x, -4:]
            center_x, half_w = (x + 0.5 + dx) * step_x, math.exp(log_w) * step_x / 2
            center_y, half_h = (y + 0.5 + dy) * step_y, math.exp(log_h) * step_y / 2
            for label in range(channels - 4):
                row = rows[y, x, label]
                row[0], row[2] = center_x - half_w, center_x + half_w
                row[1], row[3] = center_y - half_h, center_y + half_h
                row[4], row[5] = 1 / (1 + math.exp(-maps[y, x, label])), label
    return rows.reshape(-1, 6)


@njit
def _overlaps(a: Floats, b: Floats) -> tuple[float, float]:
    """The IoU of two boxes, and the share of the smaller one that lies in the other."""
    across = max(min(a[2], b[2]) - max(a[0], b[0]), 0.0)
    shared = across * max(min(a[3], b[3]) - max(a[1], b[1]), 0.0)
    first, second = (a[2] - a[0]) * (a[3] - a[1]), (b[2] - b[0]) * (b[3] - b[1])
    return shared / (first + second - shared), min(shared / min(first, second), 1.0)


@njit
def suppress(rows: Floats, groups: Floats, max_iou: float, voting_iou: float) -> Floats:
    """NMS and box voting on rows that come best first. A suppressed row gets the score -1."""
    result = rows.copy()
    for i in range(len(rows)):
        total, sums = 0.0, np.zeros(4)
        for j in range(len(rows)):
            iou, _ = _overlaps(rows[i], rows[j])
            if j < i and result[j, 4] >= 0 and groups[i] == groups[j] and iou > max_iou:
                result[i, 4] = -1
            if rows[j, 5] == rows[i, 5] and iou >= voting_iou and rows[j, 4] >= rows[i, 4] / 2:
                total += rows[j, 4]
                sums += rows[j, 4] * rows[j, :4]
        result[i, :4] = sums / total
    return result


@njit
def penalize_overlaps(rows: Floats, groups: Floats, penalty: float) -> None:
    """Lower the score of each row that overlaps an earlier one."""
    for i in range(len(rows)):
        most = 0.0
        for j in range(i):
            if groups[i] == groups[j] and rows[j, 4] >= 0:
                most = max(most, _overlaps(rows[i], rows[j])[1])
        rows[i, 4] *= 1 - penalty * most**2


def detect(image: Bytes, graph: Graph, labels: Sequence[str], settings: Settings) -> Floats:
    """A row as from `decode` for each object, best first."""
    passes, cells = list(pictures(image, settings)), [np.empty((0, 6))]
    for i, (picture, pixel) in enumerate(passes):
        low = settings.coarse_min_size if i > 0 else 0
        high = settings.fine_max_size if i < len(passes) - 1 else math.inf
        for name, maps in nn.run_graph(graph, picture).items():
            rows = decode(maps.astype(float), *pixel * int(name.removeprefix("stride")))
            rows[:, :4] = rows[:, :4].clip(0, 2 * image.shape[1::-1])
            sides = rows[:, 2:4] - rows[:, :2]
            sizes = np.sqrt((sides / pixel).prod(axis=1))
            cells.append(rows[(sides >= 1).all(axis=1) & (sizes >= low) & (sizes <= high)])
    rows = np.concatenate(cells)
    rows = rows[np.argsort(-rows[:, 4], kind="stable")]
    rows = rows[rows[:, 4] >= settings.threshold / 2]
    groups = settings.entries(labels)["groups"][rows[:, 5].astype(int)]
    rows = suppress(rows, groups, settings.nms_iou, settings.voting_iou)
    penalize_overlaps(rows, groups, settings.overlap_penalty)
    rows = rows[np.argsort(-rows[:, 4], kind="stable")]
    found: Floats = rows[rows[:, 4] >= settings.threshold]
    return found
