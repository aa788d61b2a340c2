"""Training pictures: mosaics (Bochkovskiy et al., 2020) of windows around objects.

Most of a frame is easy background, so each tile is cut around an object, a known false alarm, or
now and then any place. Rare labels are drawn more often. Each tile has its own zoom, mirroring,
exposure, contrast, saturation, cast and noise.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from huelex.nn import Floats
from huelex.recognition.detection._frames import Frames
from huelex.recognition.detection._geometry import areas, extents
from huelex.recognition.detection._scenes import Scene

CELL = 8
"""The stride of the finest level."""

WIDTH, HEIGHT = 384, 256
# Columns and rows of tiles, and how often each layout is drawn.
_LAYOUTS = {(1, 1): 0.08, (2, 1): 0.14, (2, 2): 0.3, (3, 2): 0.34, (4, 2): 0.14}
_ANYWHERE, _FALSE_ALARMS = 0.12, 0.14  # shares of the tiles
# Resampling blurs, so a share of the tiles goes without: at first, and once `settle` is called.
_UNSCALED = 0.25, 0.65
_SMALLEST = 8  # An object's longer side; smaller ones are neither objects nor background.
# A tile shows this much of an object for it to count. Below the first, its parts are background.
_VISIBLE = 0.25, 0.4
# The lower half of a label's objects, if under this height, count less: their boxes are noisy.
_FULL_HEIGHT = 19
_GRAY = np.array([[0.299], [0.587], [0.114]], np.float32)


@dataclass(frozen=True)
class Batch:
    """Mosaics and their objects."""

    pixels: Floats  # (N, HEIGHT, WIDTH, 3), from 0 to 1
    known: NDArray[np.bool_]  # (N, rows, columns, labels): whether a cell without a box is empty
    pictures: NDArray[np.int64]  # For each object: the index of its mosaic,
    boxes: Floats  # its box,
    labels: NDArray[np.int64]  # its label's index,
    weights: Floats  # and how much it counts.


class Places(NamedTuple):
    """Boxes in the frames, to cut tiles around."""

    frames: NDArray[np.intp]
    boxes: Floats
    weights: NDArray[np.float64]


class Mosaics:
    """Draws batches. `zooms` brings each frame to the size at which the detector would see it.

    `emphasis` has factors for how often tiles are cut around some labels.
    """

    def __init__(
        self,
        scenes: Sequence[Scene],
        frames: Frames,
        labels: Sequence[str],
        zooms: Floats,
        mirror: bool,
        emphasis: Mapping[str, float],
    ) -> None:
        self._scenes, self._frames, self._zooms, self._mirror = scenes, frames, zooms, mirror
        index = {label: i for i, label in enumerate(labels)}
        self._labels = [np.array([index[x] for x in s.labels], np.int64) for s in scenes]
        self._labeled = np.array([[s.is_labeled(x) for x in labels] for s in scenes])
        self._unscaled = _UNSCALED[0]
        self._noise = np.random.default_rng(0).standard_normal((HEIGHT + 32, WIDTH + 32, 3), "f")

        every, weights = np.arange(len(scenes)), np.array([scene.weight for scene in scenes])
        owners = np.repeat(every, [len(scene.boxes) for scene in scenes])
        boxes, kinds = np.concatenate([s.boxes for s in scenes]), np.concatenate(self._labels)
        sides = extents(boxes).max(axis=1) * zooms[owners]
        if sides.max() < _SMALLEST:
            raise ValueError(f"every box is too small to learn: under {_SMALLEST} pixels as seen")
        shares = weights[owners] * np.clip(sides / (2 * _SMALLEST), 0, 1) ** 3
        self.counts = np.bincount(kinds, shares, len(labels)).astype(np.float32)
        heights = extents(boxes)[:, 1] * zooms[owners]
        medians = [np.median(heights[kinds == i]) if n else 1 for i, n in enumerate(self.counts)]
        self._full_heights = np.minimum(medians, _FULL_HEIGHT).astype(np.float32)
        # Common labels come along with the others, and the rarest would be learned by heart.
        often = np.maximum(self.counts, np.median(self.counts[self.counts > 0]))
        often /= np.array([emphasis.get(label, 1) for label in labels], np.float32)
        objects = Places(owners, boxes, shares / often[kinds])
        whole = Places(every, np.pad(frames.sizes, ((0, 0), (2, 0))), weights)
        self._places = [whole, objects, whole]
        self._sums = [np.cumsum(places.weights) for places in self._places]

    def revisit(self, false_alarms: Places) -> None:
        """From now on, cut a share of the tiles around these."""
        places = false_alarms if len(false_alarms.frames) else self._places[0]
        self._places[2], self._sums[2] = places, np.cumsum(places.weights)

    def settle(self) -> None:
        """From now on, show most objects at the size that the detector will see."""
        self._unscaled = _UNSCALED[1]

    def draw(self, count: int, rng: np.random.Generator) -> Batch:
        pixels = np.empty((count, HEIGHT, WIDTH, 3), np.float32)
        known = np.empty((count, HEIGHT // CELL, WIDTH // CELL, self._labeled.shape[1]), bool)
        pictures, boxes, labels = [], [], []
        for i, layout in enumerate(rng.choice(list(_LAYOUTS), count, p=list(_LAYOUTS.values()))):
            for top, bottom in _cuts(HEIGHT // CELL, layout[1], rng):
                for left, right in _cuts(WIDTH // CELL, layout[0], rng):
                    tile = pixels[i, top * CELL : bottom * CELL, left * CELL : right * CELL]
                    shown, kinds = self._fill(tile, known[i, top:bottom, left:right], rng)
                    boxes.append(shown + np.array([left, top, left, top], np.float32) * CELL)
                    labels.append(kinds)
                    pictures += [i] * len(kinds)
        shown, kinds = np.concatenate(boxes), np.concatenate(labels)
        weights = np.clip(extents(shown)[:, 1] / self._full_heights[kinds], 0.5, 1) ** 2
        return Batch(pixels, known, np.array(pictures, np.int64), shown, kinds, weights)

    def _fill(
        self, tile: Floats, known: NDArray[np.bool_], rng: np.random.Generator
    ) -> tuple[Floats, NDArray[np.int64]]:
        """Draw one tile, and return its boxes and labels."""
        size = np.array(tile.shape[1::-1])
        frame, start, zoom = self._window(size, rng)
        view = np.concatenate([start, start + size / zoom])
        window = self._frames.window(frame, view, *size.tolist())
        scene, labels = self._scenes[frame], self._labels[frame]
        boxes = (np.concatenate([scene.boxes, scene.ignored]).reshape(-1, 2, 2) - start) * zoom
        if self._mirror and rng.random() < 0.5:
            window = window[:, ::-1]
            boxes[..., 0] = size[0] - boxes[:, ::-1, 0]
        self._recolor(window, tile, rng)

        whole, shown = (x.reshape(-1, 4).astype(np.float32) for x in (boxes, boxes.clip(0, size)))
        visible = areas(shown) / np.maximum(areas(whole), 1e-6)
        sides = extents(shown)
        kept = (
            (visible >= _VISIBLE[1]) & (sides.max(axis=1) >= _SMALLEST) & (sides.min(axis=1) >= 2)
        )
        kept[len(labels) :] = False
        known[:] = self._labeled[frame]
        unsure = ~kept & (visible > _VISIBLE[0])
        unsure[len(labels) :] = visible[len(labels) :] > 0
        for i in np.flatnonzero(unsure).tolist():
            x0, y0, x1, y1 = (int(edge / CELL) for edge in shown[i].tolist())
            known[y0 : y1 + 1, x0 : x1 + 1, labels[i] if i < len(labels) else slice(None)] = False
        return shown[kept], labels[kept[: len(labels)]]

    def _window(
        self, size: NDArray[np.int64], rng: np.random.Generator
    ) -> tuple[int, NDArray[np.float64], NDArray[np.float64]]:
        """A frame, the corner of a window in it, and the zoom across and down."""
        draw = rng.random()
        kind = 0 if draw < _ANYWHERE else 2 if draw > 1 - _FALSE_ALARMS else 1
        places, sums = self._places[kind], self._sums[kind]
        i = np.searchsorted(sums, rng.random() * sums[-1])
        frame, box = int(places.frames[i]), places.boxes[i]
        sides, bounds = extents(box), self._frames.sizes[frame]
        zoom = self._zooms[frame] * np.exp(rng.normal(0.05, 0.25) + rng.normal(0, 0.07, 2))
        if rng.random() < self._unscaled:
            zoom[:] = self._zooms[frame]
        if places is self._places[0]:
            zoom *= rng.choice((1, 1, 0.4))
        elif rng.random() < 0.85:
            # Large objects are shown smaller, as the coarse pass sees them.
            zoom *= min(1, rng.uniform(0.45, 1) / (sides * zoom / size).max())
        zoom *= max(1, (size / zoom / bounds).max())
        window = size / zoom
        start = box[:2] + rng.uniform(0.08, 0.92, 2) * (sides - window)
        if places is self._places[0]:
            start = rng.uniform(-0.1, 1.1, 2) * (bounds - window)
        return frame, np.minimum(start.round(), bounds - window).clip(0), zoom

    def _recolor(self, window: NDArray[np.uint8], tile: Floats, rng: np.random.Generator) -> None:
        saturation, contrast, exposure = np.exp(rng.normal(0, (0.3, 0.15, 0.2)))
        gains = min(contrast * exposure, 1.4) * np.exp(rng.normal(0, 0.04, 3))
        mix = (saturation * np.eye(3) + (1 - saturation) * _GRAY) * gains / 255
        values = (window.astype(np.float32).reshape(-1, 3) @ mix.astype("f")).reshape(tile.shape)
        values += np.float32(0.2 * (1 - contrast) * exposure)
        if rng.random() < 0.15:
            y, x = rng.integers(32, size=2)
            values += rng.uniform(0, 0.03) * self._noise[y:, x:][: tile.shape[0], : tile.shape[1]]
        np.clip(values, 0, 1, out=tile)


def _cuts(cells: int, parts: int, rng: np.random.Generator) -> list[tuple[int, int]]:
    """Uneven spans that cover `cells`."""
    inner = (np.arange(1, parts) + rng.uniform(-0.2, 0.2, parts - 1)) * cells / parts
    return list(pairwise([0, *inner.round().astype(int).tolist(), cells]))
