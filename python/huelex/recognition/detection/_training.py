"""Training the cascade's two networks with hard example mining (Sung and Poggio, 1998).

1. Train the search network on windows drawn around objects and anywhere (`_sampling`).
2. Five times along the way, search the frames with the network so far, and add the windows that it
   gets most wrong to those that it is trained on.
3. Calibrate it for int8.
4. Do the same for the confirming network, which mines among the first one's candidates.
"""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from huelex import _core
from huelex.nn import (
    Batch,
    FitContext,
    Floats,
    Graph,
    Network,
    Trainer,
    quantize,
    train,
)
from huelex.recognition.classifiers import add_compact_backbone, add_scnn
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
    size=_core.detection.WINDOW,
    min_mined_logit=-2,
    view=_core.detection.WINDOW / _core.detection.OBJECT_SIZE,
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
    size=48,
    min_mined_logit=-4,
    view=_core.detection.CONTEXT,
    square=False,
    iou_ramp=(0.35, 0.65),
    shift=0.1,
    zoom=0.13,
    stretch=0.12,
    batch=64,
    random_share=0.05,
)
_SEARCH_PRESET = ((32, 5, 1), (16, 2, 0), (16, 3, 0))
_CONFIRM_WIDTHS = (16, 32, 48, 64)
# Taken off the final logits: objects are far rarer among candidates than in the training batches.
_PRIOR_LOG_ODDS = 1.0
_MINING_ROUNDS = 5
_MAX_MINED_FRAMES = 1000  # in one round
_BATCHES_PER_DRAW = 200


def train_cascade(
    scenes: Sequence[Scene], steps: int, mirror: bool, min_size: float | None, context: FitContext
) -> dict[str, Any]:
    """The entries of the model file of a detector for the labels in `scenes`."""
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
        frames = Frames(scenes, spool, context)
        sampler = Sampler(scenes, labels, frames.sizes, min_size)
        cascade = _CascadeTrainer(
            frames, sampler, OUTPUTS * len(labels), min_size, steps, mirror, context
        )
        search = cascade.search_network()
        confirm = cascade.confirm_network(search)
    entries = {"search": search, "confirm": confirm, "min_size": np.array([min_size], float)}
    return {"detector": labels, **entries}


def _occlude(crops: NDArray[np.uint8], rng: np.random.Generator) -> None:
    """Cover a part of half the crops with that of another, so that no one detail is relied on."""
    size = crops.shape[1]
    for group in np.split(crops[: len(crops) // 2], 4):
        height, width = rng.integers(size // 5, size // 2, 2)
        y, x = rng.integers(size - height + 1), rng.integers(size - width + 1)
        group[:, y : y + height, x : x + width] = crops[-len(group) :, :height, :width]


@dataclass
class _CascadeTrainer:
    frames: Frames
    sampler: Sampler
    outputs: int
    min_size: float
    steps: int
    mirror: bool
    context: FitContext

    def search_network(self) -> Network:
        """An SCNN with ReLU, which suits int8."""
        graph = Graph()
        graph.image(SEARCH.size)
        add_scnn(graph, _SEARCH_PRESET, self.outputs, self.context.rng, "relu")
        graph.update(graph.last, activation=None)
        return self._train(SEARCH, graph, None)

    def confirm_network(self, search: Network) -> Network:
        """A CompactNet whose last maps are read whole, since their average has no position."""
        graph, rng = Graph(), self.context.rng
        graph.image(CONFIRM.size, contrast=True)
        add_compact_backbone(graph, rng, _CONFIRM_WIDTHS)
        _, height, width, channels = Network(graph).output_ports[0]
        weights = rng.normal(0, 0.04, (height, width, channels, channels))
        hidden = graph.convolution(graph.last, weights, activation="relu")
        head = graph.convolution(hidden, rng.normal(0, 0.02, (1, 1, channels, self.outputs)))

        trained = self._train(CONFIRM, graph, search, keep_float=[hidden]).graph
        bias = trained[head]["bias"].copy()
        bias[::OUTPUTS] -= _PRIOR_LOG_ODDS
        trained.update(head, bias=bias)
        return Network(trained)

    def _candidates(self, stage: Stage, network: Network) -> Windows:
        """What a search with this network finds in the frames."""
        search, found = _core.detection.Search(network.native), []
        for frame in self.context.rng.permutation(len(self.frames.sizes))[
            :_MAX_MINED_FRAMES
        ].tolist():
            # Each round sees another pyramid.
            size = self.min_size * 2 ** self.context.rng.uniform(0, 1 / 3)
            search.set_frame(self.frames[frame], size, self.context.threads)
            windows, boxes, _, _ = search.run(stage.min_mined_logit, 128, self.context.threads)
            found.append(as_windows(frame, windows if stage.square else boxes))
        return np.concatenate(found)

    def _hardest(self, stage: Stage, network: Network, windows: Windows) -> Windows:
        """A sample of the windows that favours those which the network gets wrong."""
        if not len(windows):
            return windows
        outputs = [
            network.score(self._cut(stage, part), threads=self.context.threads)
            for part in np.array_split(windows, len(windows) // 256 + 1)
        ]
        errors = self.sampler.targets(stage, windows).errors(np.concatenate(outputs))
        odds = np.sqrt(np.abs(errors).max(axis=1), dtype=float) + 1e-9
        return self.context.rng.choice(windows, 20_000, p=odds / odds.sum())

    def _cut(
        self, stage: Stage, windows: Windows, coarser: Floats | float = 1.0
    ) -> NDArray[np.uint8]:
        views = from_centers(centers(windows["box"]), extents(windows["box"]) * stage.view)
        return self.frames.cut(windows["frame"], views, stage.size, coarser)

    def _batches(self, stage: Stage, mined: Windows) -> Iterator[Batch]:
        rng = self.context.rng
        while True:
            count = min(_BATCHES_PER_DRAW, self.steps)
            windows = self.sampler.draw(stage, mined, count * stage.batch, rng)
            targets = self.sampler.targets(stage, windows)
            for rows in rng.permutation(len(windows)).reshape(count, -1):
                coarser = np.exp2(rng.uniform(0, 2.2, len(rows))).astype(np.float32)
                crops = self._cut(stage, windows[rows], coarser)
                tints = rng.normal(0, 0.04, (len(rows), 3)) + rng.normal(0, 0.2, (len(rows), 1))
                mirrored = rng.random(len(rows)) < 0.5 * self.mirror
                _core.nn.recolor(crops, np.exp(tints, dtype=np.float32), mirrored)
                _occlude(crops, rng)
                wanted = targets[rows]
                wanted.deltas[mirrored, :, 0] *= -1
                yield crops, wanted.gradient

    def _train(
        self, stage: Stage, graph: Graph, search: Network | None, keep_float: Sequence[str] = ()
    ) -> Network:
        """The trained network in int8. It mines among the candidates of `search`, or its own."""
        threads = self.context.threads
        trainer = Trainer(graph, threads)

        def in_int8(trained: Graph, batches: Iterator[Batch]) -> Network:
            crops = np.concatenate([next(batches)[0] for _ in range(2)])
            return quantize(Network(trained), crops, keep_float=keep_float, threads=threads)

        def schedule() -> Iterator[Batch]:
            mined = [np.empty(0, WINDOW)]
            batches = self._batches(stage, mined[0])
            trainer.whiten(np.concatenate([next(batches)[0] for _ in range(4)]), floor=0.15)
            for mining_round in range(_MINING_ROUNDS):
                # The first stretch is short: random background is soon learned.
                for _ in range(self.steps * (2 if mining_round else 1) // (2 * _MINING_ROUNDS + 1)):
                    yield next(batches)
                so_far = trainer.graph(trainer.encode(next(batches)[0]) for _ in range(8))
                network = in_int8(so_far, batches)
                candidates = self._candidates(stage, search or network)
                mined.append(self._hardest(stage, network, candidates))
                batches = self._batches(stage, np.concatenate(mined))
            yield from batches

        batches = schedule()
        trained = train(
            trainer,
            batches.__next__,
            self.steps,
            self.context,
            learning_rate=0.006,
            weight_decay=0.2,
            title=stage.title,
        )
        return in_int8(trained, batches)
