import numpy as np
from numpy.typing import NDArray

from huelex._core import Lexicon, Pixels
from huelex._core.nn import Network

WINDOW: int
OBJECT_SIZE: float
CONTEXT: float
CORRECTION_SCALE: float
MOST_CANDIDATES: int

class Search:
    def __init__(self, network: Network, /) -> None: ...
    def look(self, frame: Pixels, min_size: float, threads: int, lift: bool, /) -> None: ...
    def levels(self) -> list[NDArray[np.uint8]]: ...
    def run(self, least_logit: float, most: int, threads: int, /) -> bytes: ...

class Detector:
    def __init__(self, archive: bytes, /) -> None: ...
    @property
    def labels(self) -> list[str]: ...
    @property
    def min_size(self) -> float: ...
    @property
    def search(self) -> Network: ...
    @property
    def confirm(self) -> Network: ...

class Scanner:
    def __init__(self, detector: Detector, /) -> None: ...
    def detect(
        self,
        frame: Pixels,
        lexicon: Lexicon,
        region: list[float] | None,
        min_size: float | None,
        max_size: float | None,
        threshold: float,
        candidates: int,
        threads: int,
        /,
    ) -> bytes: ...

class Tracker:
    def __init__(self, threshold: float, capacity: int, /) -> None: ...
    @property
    def weakest(self) -> float: ...
    def update(self, detections: bytes, time: float, /) -> bytes: ...

def lifted(frame: Pixels, threads: int, /) -> NDArray[np.uint8]: ...
