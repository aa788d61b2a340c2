"""Bottles, vases and posts: as upright as a person, and often with a neck and shoulders."""

import cv2
import numpy as np

from huelex.nn import Floats

_HEIGHT = 160


def drawn_vessel(rng: np.random.Generator) -> Floats:
    """A shaded solid of revolution with bands of colour, as float RGBA."""
    width, rows = int(_HEIGHT / rng.uniform(2, 4.5)), np.linspace(0, 1, _HEIGHT)
    neck, shoulder = np.cumsum(rng.uniform(0.05, 0.25, 2))
    top = rng.uniform(0.25, 0.6) if rng.random() < 0.8 else 1
    waist, foot = rng.uniform(0.8, 1, 2)
    radii = np.interp(rows, (0, neck, shoulder, 0.65, 1), (top, top, 1, waist, foot))
    across = np.linspace(-1, 1, width) / radii[:, None]

    edges = np.sort(np.append(rng.uniform(0.3, 1, rng.integers(5)), rng.uniform(0, neck)))
    colors = rng.uniform(10, 240, (len(edges) + 1, 3))
    gray = colors.mean(axis=1, keepdims=True)
    colors = gray + (colors - gray) * rng.random(gray.shape)
    bands = colors[np.searchsorted(edges, rows)][:, None]
    shading = 1 - rng.uniform(0, 0.6) * (across - rng.uniform(-0.5, 0.5)).clip(-1.2, 1.2) ** 2
    gloss = rng.uniform(0, 90) * np.exp(-(((across - rng.uniform(-0.6, 0.6)) / 0.12) ** 2))
    marks = rng.normal(0, rng.uniform(0, 25), (rng.integers(8, 40), rng.integers(3, 12), 1))
    mottle = cv2.resize(marks, (width, _HEIGHT))
    rgb = (bands * shading[..., None] + (gloss + mottle)[..., None]).clip(0, 255)
    return np.dstack([rgb, np.abs(across) < 1]).astype(np.float32)
