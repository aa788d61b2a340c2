from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from huelex._core.detection import _Columns

MAX_OFFERS: int

_Floats: TypeAlias = NDArray[np.float32]
_Shape: TypeAlias = tuple[int, int] | None

class Tracker:
    def __init__(
        self, threshold: float, capacity: int, min_frames: int, lasting_state: int | None, /
    ) -> None: ...
    @property
    def detection_threshold(self) -> float: ...
    @property
    def describe_threshold(self) -> float: ...
    @property
    def has_newcomers(self) -> bool: ...
    # The objects, their ids, the index of each one's detection or -1, and when it was first seen.
    def update(
        self, detections: _Columns, time: float, shape: _Shape, /
    ) -> tuple[_Columns, NDArray[np.uint64], NDArray[np.int64], NDArray[np.float64]]: ...
    def link(
        self,
        boxes: _Floats,
        scores: _Floats,
        labels: NDArray[np.uint32],
        time: float,
        shape: _Shape,
        /,
    ) -> list[int]: ...

class Motion:
    def __init__(self, first: Sequence[float], /) -> None: ...
    def predict(self, step: float, /) -> None: ...
    def correct(self, seen: Sequence[float], noise: float, /) -> None: ...
    def spread(self) -> list[float]: ...
    def box(self) -> list[float]: ...

def assign(benefits: _Floats, /) -> list[int]: ...
