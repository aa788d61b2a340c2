from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from huelex._core import Lexicon, Pixels
from huelex._core.nn import Network

WINDOW: int
STEP: int
OBJECT_SIZE: float
CONTEXT: float
OUTPUTS_PER_LABEL: int
DELTA_SCALE: float
MAX_CANDIDATES: int

_Floats: TypeAlias = NDArray[np.float32]
# Boxes, scores, labels, colour terms and their confidences, and states and theirs.
_Columns: TypeAlias = tuple[
    _Floats, _Floats, NDArray[np.uint32], NDArray[np.uint8], _Floats, NDArray[np.uint16], _Floats
]

class Search:
    def __init__(self, network: Network, /) -> None: ...
    def set_frame(self, frame: Pixels, min_size: float, threads: int, /) -> None: ...
    # Windows, boxes, logits and labels.
    def run(
        self, min_logit: float, max_candidates: int, threads: int, /
    ) -> tuple[_Floats, _Floats, _Floats, NDArray[np.uint32]]: ...

class Options:
    def __init__(
        self,
        threshold: float | None,
        region: tuple[float, float, float, float] | None,
        min_size: float | None,
        max_size: float | None,
        candidates: int,
        labels: list[int],
        describe_threshold: float,
        /,
    ) -> None: ...

class Detector:
    def __init__(self, entries: dict[str, Any], /) -> None: ...
    @property
    def labels(self) -> list[str]: ...
    @property
    def min_size(self) -> float: ...
    @property
    def states(self) -> list[str]: ...
    @property
    def threshold(self) -> float: ...

class Scanner:
    def __init__(self, detector: Detector, /) -> None: ...
    def detect(
        self, frame: Pixels, lexicon: Lexicon, options: Options, threads: int, /
    ) -> _Columns: ...

def sqrt_gamma(frame: Pixels, threads: int, /) -> NDArray[np.uint8]: ...
def working_scale(pixels: float, area: float, max_enlargement: float, /) -> float: ...
