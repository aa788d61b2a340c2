"""European signs to paste. The dash-cam frames are American, and have next to none of them."""

import cv2
import numpy as np

from huelex import read_image
from huelex.nn import Floats
from recipes.classifiers.sign_data import CONTEXT
from recipes.data import data_path
from recipes.road.cutouts import trimmed

_SIDE = 64
_NEAREST = 8  # A track's last frames, in which its sign was largest.
_ANGLES = np.linspace(0, 2 * np.pi, 32, endpoint=False)
_CIRCLE = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
_TRIANGLE = np.array([(-0.12, -1), (0.12, -1), (1, 0.8), (0.9, 1), (-0.9, 1), (-1, 0.8)])
# By GTSRB's class number, from -1 to 1. The rest are round, or nearly.
_OUTLINES = {
    **dict.fromkeys((11, *range(18, 32)), _TRIANGLE),
    12: _CIRCLE[::8],
    13: -_TRIANGLE,
}


class SignCutouts:
    """Draws from GTSRB's crops, each cut to the outline of its class."""

    def __init__(self, rng: np.random.Generator) -> None:
        tracks = sorted(data_path("road", "gtsrb").glob("*/*"))
        self._files = [file for track in tracks for file in sorted(track.iterdir())[-_NEAREST:]]
        self._rng = rng

    def draw(self) -> Floats:
        """Float RGBA. The crops are often very dark, and those are brightened."""
        file = self._files[int(self._rng.integers(len(self._files)))]
        picture = cv2.resize(read_image(file), (_SIDE, _SIDE)).astype(np.float32)
        outline = _OUTLINES.get(int(file.parents[1].name), _CIRCLE) / CONTEXT
        mask = np.zeros((_SIDE, _SIDE), np.uint8)
        cv2.fillPoly(mask, [((outline + 1) * _SIDE / 2).astype(np.int32)], 1)
        picture *= max(1, self._rng.uniform(50, 130) / picture[mask > 0].mean())
        return trimmed(np.dstack([picture.clip(0, 255), mask]).astype(np.float32))
