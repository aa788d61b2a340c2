"""Training a single-shot detector, from random weights or from a trained one.

1. Learn from mosaics, at a rate that rises briefly and then falls evenly to zero.
2. Now and then search the frames for false alarms, around which later tiles are cut.
3. Fold the batch normalisation into the weights, and quantise to int8.
"""

import dataclasses
import hashlib
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import numpy as np
import torch
from numpy.typing import NDArray

from huelex import _core, nn
from huelex._progress import progress_bar
from huelex._typing import StrPath
from huelex.color import Pixels
from huelex.recognition.detection._detector import Detector
from huelex.recognition.detection._frames import Frames
from huelex.recognition.detection._scenes import Scene
from huelex.recognition.detection._settings import SingleShotSettings
from huelex.recognition.detection.single_shot._checkpoints import Checkpoints
from huelex.recognition.detection.single_shot._learner import Learner
from huelex.recognition.detection.single_shot._mining import false_alarms
from huelex.recognition.detection.single_shot._mosaics import Mosaics, Places

_ROUNDS, _MIN_ROUND = 8, 200  # The steps come in rounds, with a search for false alarms between.
_STEPS_PER_SEARCHED_FRAME = 3
_STEPS_PER_MEASURED_BATCH, _MAX_MEASURED_BATCHES = 20, 50
_MAX_WARM_UP = 100
_SETTLING = 0.07  # the last part of the steps


@dataclasses.dataclass(frozen=True)
class Schedule:
    """`batch` counts mosaics, and `rate` is the highest, in radians a step.

    `emphasis` has factors for how often some labels are shown.
    """

    steps: int
    batch: int
    rate: float
    mirror: bool = True
    seed: int = 0
    emphasis: Mapping[str, float] = dataclasses.field(default_factory=dict)

    def rate_at(self, step: int) -> float:
        warm_up = min(_MAX_WARM_UP, self.steps / 10)
        return self.rate * min((step + 1) / warm_up, 1 - step / self.steps)


def train_network(
    graph: nn.Graph,
    labels: Sequence[str],
    settings: SingleShotSettings,
    scenes: Sequence[Scene],
    schedule: Schedule,
    checkpoint: StrPath | None = None,
    threads: int | None = None,
    progress: bool = False,
) -> nn.Network:
    """The int8 network that `graph` becomes. Each step has its own seed, so a training that goes
    on from `checkpoint` ends as if it had not been interrupted."""
    checkpoints = Checkpoints(checkpoint, _digest(graph, labels, scenes, schedule))
    state = checkpoints.load()
    rng = np.random.default_rng(schedule.seed)
    with tempfile.TemporaryFile() as spool, _torch_threads(threads):
        frames = Frames(scenes, spool, nn.FitContext(rng, threads or 0, progress), _as_rgb)
        limits = settings.area, settings.max_enlargement
        zooms = np.array([_core.detection.working_scale(h * w, *limits) for h, w in frames.sizes])
        mosaics = Mosaics(scenes, frames, labels, zooms, schedule.mirror, schedule.emphasis)
        sample = mosaics.draw(16, rng).pixels
        learner, start = Learner(graph, sample, mosaics.counts), 0
        alarms: list[torch.Tensor] = []
        if state:
            learner.restore(state)
            start, alarms = state["step"], state["false_alarms"]
        if alarms:
            mosaics.revisit(Places(*(part.numpy() for part in alarms)))

        def network(rng: np.random.Generator) -> nn.Network:
            count = min(schedule.steps // _STEPS_PER_MEASURED_BATCH + 1, _MAX_MEASURED_BATCHES)
            batches = (mosaics.draw(schedule.batch, rng) for _ in range(count))
            floats, pictures = nn.Network(learner.graph(batches)), (sample * 255).astype(np.uint8)
            return nn.round_weights(nn.quantize(floats, pictures, threads=threads))

        interval = max(schedule.steps // _ROUNDS + 1, _MIN_ROUND)
        with progress_bar(progress, "step", total=schedule.steps, title="Training") as bar:
            bar.update(start)
            for step in range(start, schedule.steps):
                if checkpoints.due():
                    checkpoints.save(learner.state() | {"step": step, "false_alarms": alarms})
                rng = np.random.default_rng([schedule.seed, step])
                if step and step % interval == 0:
                    plain = dataclasses.replace(settings, uncolored=labels)
                    detector = Detector.from_network(network(rng), labels, plain)
                    count = schedule.steps // _STEPS_PER_SEARCHED_FRAME + 1
                    chosen = rng.permutation(len(scenes))[:count].tolist()
                    places = false_alarms(detector, scenes, frames, chosen, threads)
                    mosaics.revisit(places)
                    alarms = [torch.tensor(part) for part in places]
                if step >= (1 - _SETTLING) * schedule.steps:
                    mosaics.settle()
                loss = learner.step(mosaics.draw(schedule.batch, rng), schedule.rate_at(step))
                bar.set_postfix_str(f"loss {loss:.2f}", refresh=False)
                bar.update()
        return network(rng)


def _as_rgb(pixels: Pixels, threads: int) -> NDArray[np.uint8]:
    rgb = np.empty((*pixels.shape[:2], 3), np.uint8)
    _core.to_rgb(pixels, rgb, threads)
    return rgb


def _digest(
    graph: nn.Graph, labels: Sequence[str], scenes: Sequence[Scene], schedule: Schedule
) -> str:
    digest = hashlib.sha256(repr((list(labels), schedule)).encode())
    for node in graph.nodes:
        digest.update(np.asarray(node.attributes.get("weights", ())).tobytes())
    for scene in scenes:
        digest.update(repr(scene.labels).encode() + scene.boxes.tobytes())
    return digest.hexdigest()


@contextmanager
def _torch_threads(threads: int | None) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(threads or before)
    try:
        yield
    finally:
        torch.set_num_threads(before)
