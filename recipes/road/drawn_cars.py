"""Cars as a raised camera sees them, which no photograph of the data shows.

Each is a loft of cross-sections, with flat shading, drawn from back to front.
"""

from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray

from huelex.nn import Floats

_SIDE, _PIXELS_PER_METRE = 224, 34
_BLACK = np.zeros(3)
_WHITE_LAMP, _RED_LAMP = np.array([215, 215, 205]), np.array([150, 25, 25])

Face = tuple[NDArray[np.float64], NDArray[np.float64]]  # corners in metres, and RGB


def drawn_car(rng: np.random.Generator) -> Floats:
    """Float RGBA, in which the shadow is too faint to count towards the box."""
    heading = rng.choice([0, np.pi]) + rng.normal(0, 0.25)
    heading = heading if rng.random() < 0.5 else rng.uniform(0, 2 * np.pi)
    elevation = np.radians(rng.uniform(20, 90))
    right = np.array([-np.sin(heading), np.cos(heading), 0])
    toward = np.array([np.cos(heading), np.sin(heading), np.tan(elevation)])
    toward /= np.linalg.norm(toward)
    axes = np.stack([right, np.cross(right, toward)], axis=1) * _PIXELS_PER_METRE
    sun = rng.normal((0, 0, 1), 0.6)
    faces, image = _faces(rng), np.zeros((_SIDE, _SIDE, 4), np.uint8)

    def fill(corners: NDArray[np.float64], rgba: list[float]) -> None:
        points = ((corners - (0, 0, 0.6)) @ axes + _SIDE / 2) * 8
        cv2.fillPoly(image, [points.astype(np.int32)], rgba, shift=3)

    slant = rng.normal(0, 0.3, 2)
    for corners, _ in faces:
        ground = corners[:, :2] * 1.03 + corners[:, 2:] * slant
        fill(np.pad(ground, ((0, 0), (0, 1))), [0, 0, 0, 95])
    for corners, color in sorted(faces, key=lambda face: face[0].mean(axis=0) @ toward):
        normal = np.cross(corners[2] - corners[0], corners[3] - corners[1])
        facing = abs(normal @ sun) / (np.linalg.norm(normal) * np.linalg.norm(sun) + 1e-9)
        fill(corners, [*(color * (0.55 + 0.5 * facing) + 45 * facing**12).tolist(), 255])
    # Reflections mottle the paint and the glass.
    cutout = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.7, 1.6)).astype(np.float32)
    mottle = rng.normal(0, rng.uniform(2, 13), (rng.integers(6, 30), rng.integers(6, 30)))
    cutout[..., 3] /= 255
    cutout[..., :3] += (cv2.resize(mottle, (_SIDE, _SIDE)) * cutout[..., 3])[..., None]
    return np.asarray(cutout, np.float32)


def _faces(rng: np.random.Generator) -> list[Face]:
    """x runs from the tail to the nose, y across and z up."""
    length, half, belt, roof = rng.uniform((3.9, 0.84, 0.85, 1.35), (5, 0.97, 1.05, 1.75))
    paint = np.full(3, rng.choice([25.0, 60, 120, 175, 235]))
    paint = paint if rng.random() < 0.65 else rng.uniform(0, 1, 3) ** 2 * 210 + 15
    glass = rng.uniform(12, 75) * rng.uniform((0.8, 0.95, 1), (1, 1.1, 1.3))
    boot = rng.choice([0.04, 0.17])
    bonnet = rng.uniform(0.72, 0.8)
    top = boot + rng.uniform(0.07, 0.15), bonnet - rng.uniform(0.14, 0.19)
    # Along the car: the place, the width, the height of the top, and what covers the next stretch.
    stations = [
        (0, 0.7, 0.55, "tail"),
        (0.025, 0.92, belt - 0.05, "deck"),
        (boot, 0.98, belt, "screen"),
        (top[0], 1, roof - 0.04, "roof"),
        (top[0] * 0.6 + top[1] * 0.4, 1, roof, "sunroof" if rng.random() < 0.3 else "roof"),
        (top[1] - 0.04, 1, roof, "roof"),
        (top[1], 1, roof - 0.05, "screen"),
        (bonnet, 1, belt, "deck"),
        (0.92, 0.95, belt - 0.13, "nose"),
        (0.98, 0.76, belt - 0.27, "grille"),
        (1, 0.55, 0.4, ""),
    ]

    def section(place: float, width: float, height: float) -> NDArray[np.float64]:
        waist, upper = min(belt, height) - 0.08, 0.72 if height > belt + 0.1 else 0.86
        side = [(0.97, 0.22), (1, waist), (upper + 0.06, height - 0.06), (upper - 0.05, height)]
        side += [(0.42, height + 0.03)]
        points = [*side, *((-y, z) for y, z in side[::-1])]
        # The middle lies ahead of the sides, so that screens and bumpers curve.
        bulge = 0.25 * (place - 0.45)
        x = (place - 0.5) * length
        return np.array([(x + bulge * (1 - y * y), y * width * half, z) for y, z in points])

    faces = []
    for (*first, kind), (*second, _) in pairwise(stations):
        a, b = section(*first), section(*second)
        for i in range(len(a) - 1):
            strip = min(i, len(a) - 2 - i)  # 0 is the door, 1 the side window, 2 the pillar
            color = {
                "screen": (paint, glass, paint, glass, glass),
                "roof": (paint, glass, paint, paint, paint),
                "sunroof": (paint, glass, paint, paint, glass),
                "tail": (paint, _RED_LAMP, _RED_LAMP, paint, paint),
                "nose": (paint, _WHITE_LAMP, _WHITE_LAMP, paint, paint),
                "grille": (paint, paint, paint, _BLACK + 25, _BLACK + 25),
            }.get(kind, (paint,) * 5)[strip]
            faces.append((np.array([a[i], a[i + 1], b[i + 1], b[i]]), np.asarray(color, float)))
    turn = np.linspace(0, 2 * np.pi, 10, endpoint=False)
    disc = np.stack([np.cos(turn), 0 * turn, np.sin(turn)], axis=1)
    flat = np.array([(-0.06, -0.1, 0), (0.06, -0.1, 0), (0.06, 0.1, 0), (-0.06, 0.1, 0)])
    for y in (-half, half):
        faces.append((np.add(flat, ((bonnet - 0.58) * length, 1.1 * y, belt + 0.1)), paint))
        for x in (-0.3 * length, 0.31 * length):
            faces.append((np.add(0.34 * disc, (x, 1.02 * y, 0.34)), _BLACK + 15))
            faces.append((np.add(0.2 * disc, (x, 1.05 * y, 0.34)), _BLACK + 130))
    return faces
