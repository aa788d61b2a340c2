"""A lexicon's ellipsoids and slices of its space, in the form that the page draws."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import ConvexHull

from huelex.color import convert
from huelex.naming import UNLABELED, Doubles, Lexicon, rgb_grid, rotation, to_shape
from huelex.plots import AXIS_NAMES, gamut_box

_SLICE_CELLS = 160
# The outline of a slice is taken from at least this many colours of about its lightness.
_OUTLINE_COLORS = 400


@cache
def layout_of(space: str) -> dict[str, Any]:
    """The axes' names and order, a box around the gamut, and a scale for drawing each axis."""
    order, low, high = gamut_box(space)
    low, high = (corner[np.argsort(order)] for corner in (low, high))
    # Where the axes have units of their own, each is drawn as long as the others.
    scale = 100 / (high - low) if space in ("lsy", "dkl") else np.ones(3)
    return {
        "names": AXIS_NAMES[space],
        "decimals": [0 if size > 20 else 2 for size in high - low],
        "order": order,
        "low": low.tolist(),
        "high": high.tolist(),
        "scale": scale.tolist(),
    }


def shapes_of(lexicon: Lexicon) -> list[dict[str, Any]]:
    """Each term's parameters, and the directions of its axes."""
    return [
        {
            "center": row[:3].tolist(),
            "axes": row[3:6].tolist(),
            "angles": row[6:9].tolist(),
            "steepness": float(row[9]),
            "directions": rotation(row[6:9]).T.tolist(),
        }
        for row in lexicon.parameters
    ]


def sections_of(lexicon: Lexicon, lightness: float) -> list[list[list[float]] | None]:
    """Where each ellipsoid meets this lightness: an ellipse's middle and two radii, or None."""
    *across, up = layout_of(lexicon.space)["order"]
    plane = np.eye(3)[:, across]
    sections: list[list[list[float]] | None] = []
    for row in lexicon.parameters:
        # The matrix takes the ellipsoid to the unit sphere, which any plane meets in a circle.
        matrix = to_shape(row)[3:12].reshape(3, 3)
        start = np.eye(3)[up] * (lightness - row[up])
        basis, sizes, directions = np.linalg.svd(matrix @ plane, full_matrices=False)
        radii = plane @ directions.T / sizes
        middle = start - radii @ basis.T @ matrix @ start
        left = 1 - np.square(matrix @ middle).sum()
        found = left > 0 and [(row[:3] + middle).tolist(), *(left**0.5 * radii.T).tolist()]
        sections.append(found or None)
    return sections


class Slice:
    """The part of the sRGB gamut that has one lightness.

    Attributes
    ----------
    outline : list of points
        Its convex hull.
    """

    def __init__(self, space: str, lightness: float) -> None:
        layout = layout_of(space)
        right, upwards, up = layout["order"]
        surface = _gamut_surface(space)
        distance = np.abs(surface[:, up] - lightness)
        near = surface[distance <= max(0.7, np.sort(distance)[_OUTLINE_COLORS])]
        hull = ConvexHull(near[:, [right, upwards]])
        outline = near[hull.vertices]
        outline[:, up] = lightness
        self.outline = outline.tolist()

        steps = (np.arange(_SLICE_CELLS) + 0.5)[:, None] / _SLICE_CELLS
        ramps = layout["low"] + steps * np.subtract(layout["high"], layout["low"])
        self._grid = np.full((_SLICE_CELLS, _SLICE_CELLS, 3), lightness, np.float32)
        self._grid[..., right], self._grid[..., upwards] = np.meshgrid(
            ramps[:, right], ramps[::-1, upwards]
        )
        x, y = self._grid[..., right], self._grid[..., upwards]
        self._outside = np.any([a * x + b * y > -c for a, b, c in hull.equations.tolist()], axis=0)

    def label(self, lexicon: Lexicon) -> NDArray[np.uint8]:
        """The labels over the box of `layout_of`, as seen from above; none outside the outline."""
        labels = lexicon.label(self._grid, layout="native", threads=1)
        labels[self._outside] = UNLABELED
        return labels


@cache
def _gamut_surface(space: str) -> Doubles:
    colors = rgb_grid(86)
    return convert(colors[(colors % 255 == 0).any(axis=1)], space).astype(np.float64)
