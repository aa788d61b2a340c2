import numpy as np
from numpy.typing import ArrayLike, NDArray

class Samples:
    def __init__(self, points: ArrayLike, shares: ArrayLike, masses: ArrayLike) -> None: ...
    def joint_loss(
        self,
        shapes: ArrayLike,
        sharpness: float,
        tolerance: float,
        calibration: float,
        threads: int = 0,
    ) -> tuple[float, NDArray[np.float64]]: ...
    def absolute_loss(
        self, shapes: ArrayLike, threads: int = 0
    ) -> tuple[float, NDArray[np.float64]]: ...
