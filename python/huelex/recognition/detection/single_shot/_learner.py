"""A single-shot network in training: its weights, its optimisers and one step."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from huelex.nn import Floats, Graph
from huelex.recognition.detection.single_shot._loss import detection_loss
from huelex.recognition.detection.single_shot._module import GraphModule, NormalizedConvolution
from huelex.recognition.detection.single_shot._mosaics import Batch
from huelex.recognition.detection.single_shot._muon import Muon
from huelex.recognition.detection.single_shot._scores import as_reported, as_trained

_ADAM_RATE = 0.25  # of the heads, gains and biases, against that of the filters
_BALANCE = -0.2  # A label's loss is weighted by this power of its count.


class Learner:
    """Starts from the weights of `graph`. `counts` has the number of objects of each label."""

    def __init__(self, graph: Graph, sample: Floats, counts: Floats) -> None:
        self.module = GraphModule(as_trained(graph))
        self.module.unfold(_as_tensor(sample))
        layers = self.module.layers.values()
        filters = [x.weights for x in layers if isinstance(x, NormalizedConvolution)]
        others = [x for x in self.module.parameters() if all(x is not f for f in filters)]
        self._muon = Muon(filters)
        self._adam = torch.optim.AdamW(others, betas=(0.9, 0.99), weight_decay=0.01, fused=True)
        typical = np.median(counts[counts > 0])
        self._class_weights = torch.tensor(np.maximum(counts / typical, 1) ** _BALANCE).float()

    def step(self, batch: Batch, rate: float) -> float:
        """Learn from one batch, and return its loss."""
        self.module.train()
        with torch.enable_grad():
            with torch.autocast("cpu", torch.bfloat16, enabled=_has_bfloat16()):
                outputs = self.module(_as_tensor(batch.pixels))
            loss = detection_loss([x.float() for x in outputs], batch, self._class_weights)
            torch.autograd.backward(loss)
        self._muon.step(rate)
        self._adam.param_groups[0]["lr"] = _ADAM_RATE * rate
        self._adam.step()
        self._adam.zero_grad()
        return loss.item()

    def graph(self, batches: Iterable[Batch]) -> Graph:
        """The network as it stands, in float32, with the statistics of these batches."""
        self.module.measure(_as_tensor(batch.pixels) for batch in batches)
        return as_reported(self.module.graph())

    def state(self) -> dict[str, Any]:
        """Tensors and plain values, for a checkpoint."""
        return {
            "module": self.module.state_dict(),
            "muon": self._muon.velocities,
            "adam": self._adam.state_dict(),
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.module.load_state_dict(state["module"])
        self._muon.velocities = state["muon"]
        self._adam.load_state_dict(state["adam"])


def _has_bfloat16() -> bool:
    """Mixed precision is faster only where the processor has instructions for it."""
    return bool(torch.cpu.get_capabilities().get("avx512_bf16", False))


def _as_tensor(pixels: Floats) -> Tensor:
    return torch.from_numpy(pixels).permute(0, 3, 1, 2)
