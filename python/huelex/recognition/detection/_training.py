"""Training a detector's two networks, each on the mistakes that it makes along the way."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from huelex import _core
from huelex.io import as_pixels
from huelex.nn import (
    Batch,
    Floats,
    Input,
    Layer,
    Network,
    Run,
    Trainable,
    convolution,
    descend,
    layers_of,
    quantized,
)
from huelex.recognition.classifiers import compact_layers, scnn_layers
from huelex.recognition.detection._frames import Frames
from huelex.recognition.detection._geometry import areas, centers, extents, from_centers
from huelex.recognition.detection._sampling import (
    OUTPUTS,
    WINDOW,
    Sampler,
    Stage,
    Windows,
    as_windows,
)
from huelex.recognition.detection._scenes import Scene, labels_in

MAX_LABELS = 100

SEARCH = Stage(
    title="Search",
    context=_core.detection.WINDOW / _core.detection.OBJECT_SIZE,
    square=True,
    iou_ramp=(0.3, 0.55),
    shift=0.1,
    zoom=0.13,
    stretch=0.1,
    batch=128,
    random_share=0.25,
)
CONFIRM = Stage(
    title="Confirm",
    context=_core.detection.CONTEXT,
    square=False,
    iou_ramp=(0.35, 0.65),
    shift=0.1,
    zoom=0.13,
    stretch=0.12,
    batch=64,
    random_share=0.05,
)
_SEARCH_PRESET = ((32, 5, 1), (16, 2, 0), (16, 3, 0))
_CONFIRM_SIZE, _CONFIRM_WIDTHS = 48, (16, 32, 48, 64)
# Taken off the final logits: objects are far rarer among candidates than in the training batches.
_PRIOR_LOG_ODDS = 1.0
_RGB = ["red", "green", "blue"]
_MINING_ROUNDS = 5
_MAX_MINED_FRAMES = 1000  # in one round
_BATCHES_PER_DRAW = 200


def train_archive(
    scenes: Sequence[Scene], steps: int, mirror: bool, min_size: float | None, run: Run
) -> bytes:
    """The model file of a detector for the labels in `scenes`."""
    if not all(isinstance(scene, Scene) for scene in scenes):
        raise TypeError("a detector is trained on a list of Scene objects")
    labels = labels_in(scenes)
    if not 1 <= len(labels) <= MAX_LABELS:
        raise ValueError(f"training needs boxes of 1 to {MAX_LABELS} labels, not {len(labels)}")
    for label in labels:
        if not any(scene.is_labeled(label) for scene in scenes):
            raise ValueError(f"no frame is labelled for {label!r}, so it has no background")
    sizes = np.sqrt(areas(np.concatenate([scene.boxes for scene in scenes])))
    if sizes.max() < 6:
        raise ValueError("every box is under 6 pixels in size, which is too small to learn")
    if min_size is None:
        min_size = max(16, int(0.8 * np.quantile(sizes, 0.02)))
    with tempfile.TemporaryFile() as spool:
        frames = Frames(scenes, spool, run)
        sampler = Sampler(scenes, labels, frames.sizes, min_size)
        course = _Course(frames, sampler, OUTPUTS * len(labels), min_size, steps, mirror, run)
        search = course.search_network()
        confirm = course.confirm_network(search)
    entries = {"search": search, "confirm": confirm, "min_size": np.array([min_size], float)}
    return _core.nn.pack_archive({"detector": labels, **entries})  # type: ignore[dict-item]


def _occlude(crops: NDArray[np.uint8], rng: np.random.Generator) -> None:
    """Cover a part of half the crops with that of another, so that no one detail is relied on."""
    size = crops.shape[1]
    for group in np.split(crops[: len(crops) // 2], 4):
        height, width = rng.integers(size // 5, size // 2, 2)
        y, x = rng.integers(size - height + 1), rng.integers(size - width + 1)
        group[:, y : y + height, x : x + width] = crops[-len(group) :, :height, :width]


def _for_searching(network: Network, crops: NDArray[np.uint8], threads: int) -> Network:
    """The network wholly in 8 bits, and with the input's grid that the dense search requires."""
    *hidden, last = layers_of(network)
    # `quantized` stops at the first layer without ReLU.
    rectified = Network(network.input, [*hidden, replace(last, activation="relu")])
    first, *middle, last = layers_of(quantized(rectified, crops, threads))
    first = replace(first, step=_core.detection.INPUT_STEP, zero_point=0)
    return Network(network.input, [first, *middle, replace(last, activation="none")])


@dataclass
class _Course:
    frames: Frames
    sampler: Sampler
    outputs: int
    min_size: float
    steps: int
    mirror: bool
    run: Run

    def search_network(self) -> Network:
        """An SCNN with ReLU, which lets it run in 8 bits."""
        *hidden, last = scnn_layers(_SEARCH_PRESET, 3, self.outputs, self.run.rng)
        layers = [replace(x, activation="relu") for x in hidden]
        layers.append(replace(last, activation="none"))

        def mine(network: Network) -> Windows:
            windows = self._candidates(SEARCH, network, -2)
            return self._hardest(SEARCH, network, windows)

        return self._teach(SEARCH, Input(_core.detection.WINDOW, _RGB), layers, mine)

    def confirm_network(self, search: Network) -> Network:
        """A CompactNet whose last maps are read whole, since their average has no position."""
        rng = self.run.rng
        layers = compact_layers(3, self.outputs, rng, _CONFIRM_WIDTHS)[:-2]
        depth, extent = len(layers[-1].bias), _CONFIRM_SIZE // 16
        layers.append(convolution(rng.normal(0, 0.04, (extent, extent, depth, depth)), "relu"))
        layers.append(convolution(rng.normal(0, 0.02, (1, 1, depth, self.outputs))))
        source = Input(_CONFIRM_SIZE, _RGB, contrast=True)

        def mine(network: Network) -> Windows:
            windows = self._candidates(CONFIRM, search, -4)
            return self._hardest(CONFIRM, network, windows)

        *hidden, last = layers_of(self._teach(CONFIRM, source, layers, mine))
        last.bias[::OUTPUTS] -= _PRIOR_LOG_ODDS
        return Network(source, [*hidden, last])

    def _candidates(self, stage: Stage, network: Network, min_logit: float) -> Windows:
        """What a search with this network finds in the frames."""
        search, found = _core.detection.Search(network), []
        for frame in self.run.rng.permutation(len(self.frames.sizes))[:_MAX_MINED_FRAMES].tolist():
            # Each round sees another pyramid.
            size = self.min_size * 2 ** self.run.rng.uniform(0, 1 / 3)
            search.set_frame(self.frames[frame], size, self.run.threads)
            windows, boxes, _, _ = search.run(min_logit, 128, self.run.threads)
            found.append(as_windows(frame, windows if stage.square else boxes))
        return np.concatenate(found)

    def _hardest(self, stage: Stage, network: Network, windows: Windows) -> Windows:
        """A sample of the windows that favours those which the network gets wrong."""
        if not len(windows):
            return windows
        outputs = [
            network.score([as_pixels(self._cut(stage, network.input, part))], self.run.threads)
            for part in np.array_split(windows, len(windows) // 256 + 1)
        ]
        errors = self.sampler.targets(stage, windows).errors(np.concatenate(outputs))
        odds = np.sqrt(np.abs(errors).max(axis=1), dtype=float) + 1e-9
        return self.run.rng.choice(windows, 20_000, p=odds / odds.sum())

    def _cut(
        self, stage: Stage, source: Input, windows: Windows, coarser: Floats | float = 1.0
    ) -> NDArray[np.uint8]:
        views = from_centers(centers(windows["box"]), extents(windows["box"]) * stage.context)
        return self.frames.cut(windows["frame"], views, source.size, coarser)

    def _batches(self, stage: Stage, source: Input, mined: Windows) -> Iterator[Batch]:
        rng = self.run.rng
        while True:
            count = min(_BATCHES_PER_DRAW, self.steps)
            windows = self.sampler.draw(stage, mined, count * stage.batch, rng)
            targets = self.sampler.targets(stage, windows)
            for rows in rng.permutation(len(windows)).reshape(count, -1):
                coarser = np.exp2(rng.uniform(0, 2.2, len(rows))).astype(np.float32)
                crops = self._cut(stage, source, windows[rows], coarser)
                tints = rng.normal(0, 0.04, (len(rows), 3)) + rng.normal(0, 0.2, (len(rows), 1))
                mirrored = rng.random(len(rows)) < 0.5 * self.mirror
                _core.nn.recolor(crops, np.exp(tints, dtype=np.float32), mirrored)
                _occlude(crops, rng)
                wanted = targets[rows]
                wanted.deltas[mirrored, :, 0] *= -1
                yield crops, wanted.gradient

    def _teach(
        self,
        stage: Stage,
        source: Input,
        layers: list[Layer],
        mine: Callable[[Network], Windows],
    ) -> Network:
        net = Trainable(source, layers, self.run.threads)

        def in_8_bits(layers: list[Layer], batches: Iterator[Batch]) -> Network:
            crops = np.concatenate([next(batches)[0] for _ in range(2)])
            rounding = _for_searching if stage is SEARCH else quantized
            return rounding(Network(source, layers), crops, self.run.threads)

        def course() -> Iterator[Batch]:
            mined = [np.empty(0, WINDOW)]
            batches = self._batches(stage, source, mined[0])
            net.whiten(np.concatenate([next(batches)[0] for _ in range(4)]), floor=0.15)
            for turn in range(_MINING_ROUNDS):
                # The first stretch is short: random background is soon learned.
                for _ in range(self.steps * (2 if turn else 1) // (2 * _MINING_ROUNDS + 1)):
                    yield next(batches)
                so_far = net.layers(net.encode(next(batches)[0]) for _ in range(8))
                mined.append(mine(in_8_bits(so_far, batches)))
                batches = self._batches(stage, source, np.concatenate(mined))
            yield from batches

        batches = course()
        trained = descend(
            net, batches.__next__, self.steps, self.run, rate=0.006, decay=0.2, title=stage.title
        )
        return in_8_bits(trained, batches)
