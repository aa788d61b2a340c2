import numpy as np
from numpy.typing import NDArray

from huelex._core.detection import _Columns

class Tracker:
    def __init__(self, threshold: float, capacity: int, /) -> None: ...
    @property
    def detection_threshold(self) -> float: ...
    def update(
        self, detections: _Columns, time: float, height: int, width: int, /
    ) -> tuple[_Columns, NDArray[np.uint64]]: ...
