import numpy as np
import pytest

import huelex


@pytest.fixture
def lexicon():
    """Three terms; small enough for the reference."""
    parameters = [
        [50, 60, 40, 40, 35, 35, 0.1, 0.2, 0.3, 0.2],
        [55, -45, 35, 45, 35, 40, 0.3, 0.0, 0.1, 0.3],
        [50, 0, 0, 60, 12, 12, 0.0, 0.0, 0.0, 0.4],
    ]
    return huelex.Lexicon(["red", "green", "grey"], parameters, metadata={"note": "for tests"})


@pytest.fixture(scope="session")
def draw_crops():
    """Makes noisy crops of a red disc, a green bar or nothing, with their labels."""

    def draw(count, seed=0, size=32):
        rng = np.random.default_rng(seed)
        labels = np.array(["disc", "bar", "none"])[np.arange(count) % 3]
        crops = rng.normal(110, 4, (count, size, size, 3))
        y, x = np.mgrid[:size, :size] / size
        for crop, label in zip(crops, labels, strict=True):
            cy, cx = rng.uniform(0.4, 0.6, 2)
            if label == "disc":
                crop[np.hypot(y - cy, x - cx) < 0.25] += (90, -90, -90)
            elif label == "bar":
                crop[abs(y - cy) < 0.12] += (-60, 100, -30)
        return crops.clip(0, 255).astype(np.uint8), labels

    return draw
