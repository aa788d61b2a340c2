"""The file from which an interrupted training goes on. It holds tensors and numbers, no code."""

import pickle
import time
from pathlib import Path
from typing import Any

import torch

from huelex._typing import StrPath
from huelex.io import atomic_output

_INTERVAL = 30  # seconds


class Checkpoints:
    """`digest` stands for the data and settings. Without a path, nothing is kept."""

    def __init__(self, path: StrPath | None, digest: str) -> None:
        self._path, self._digest = None if path is None else Path(path), digest
        self._saved = -float("inf")

    def load(self) -> dict[str, Any] | None:
        """The last state saved, if there is one."""
        if self._path is None or not self._path.exists():
            return None
        with self._path.open("rb") as file:
            try:
                state = torch.load(file, weights_only=True)
            except (pickle.UnpicklingError, RuntimeError, EOFError, LookupError, OSError):
                state = None
        if not isinstance(state, dict) or "digest" not in state:
            raise ValueError(f"{self._path} is in the way: it is damaged, or is no checkpoint")
        if state["digest"] != self._digest:
            raise ValueError(
                f"{self._path} is the checkpoint of a training with other frames or settings; "
                "repeat that training to finish it, or delete the file to start afresh"
            )
        return state

    def due(self) -> bool:
        return time.monotonic() - self._saved >= _INTERVAL

    def save(self, state: dict[str, Any]) -> None:
        if self._path is not None:
            with atomic_output(self._path, overwrite=True) as path, path.open("wb") as file:
                torch.save(state | {"digest": self._digest}, file)
        self._saved = time.monotonic()
