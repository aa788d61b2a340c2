"""Figures of a lexicon, after Figures 2, 3 and 5 of the paper."""

from collections.abc import Sequence
from math import ceil
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import ConvexHull

from huelex._typing import StrPath
from huelex.color import ImageLike, convert, to_rgb
from huelex.io import as_pixels, check_outputs
from huelex.naming import Doubles, Lexicon, rgb_grid, rotation
from huelex.plots._figures import SUFFIXES, add_legend, lettering_for, new_figure, save_figure
from huelex.plots._munsell import munsell_chart
from huelex.plots._spaces import AXIS_NAMES, gamut_box

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FIGURES = ("ellipsoids", "above", "chart", "memberships")

_LONGEST_SIDE = 600
_PAPER = "#eef0f4"


def plot_ellipsoids(lexicon: Lexicon) -> "Figure":
    """Draw the ellipsoids in 3-D, with lightness upwards, cut to a box around the sRGB gamut."""
    figure = new_figure(9, 7)
    axes: Any = figure.add_subplot(projection="3d", facecolor="none")
    order, low, high = gamut_box(lexicon.space)
    for row, color in zip(lexicon.parameters, lexicon.colors / 255, strict=True):
        points = _surface(row, 49)[..., order]
        points[((points < low) | (points > high)).any(axis=-1)] = np.nan
        if np.isfinite(points).any():
            axes.plot_wireframe(
                *np.moveaxis(points, -1, 0), color=color, linewidth=0.7, rcount=25, ccount=25
            )
    for axis, name, start, end in zip("xyz", order, low, high, strict=True):
        axes.set(**{f"{axis}label": AXIS_NAMES[lexicon.space][name], f"{axis}lim": (start, end)})
        getattr(axes, f"{axis}axis").set_pane_color("#d8dbe2")
    add_legend(figure, lexicon)
    return figure


def plot_above(lexicon: Lexicon) -> "Figure":
    """Draw the ellipsoids from above, and the outline of the sRGB gamut as a dashed line."""
    figure = new_figure(9, 7)
    axes = figure.add_subplot(facecolor=_PAPER)
    order, low, high = gamut_box(lexicon.space)
    angles = np.linspace(0, 2 * np.pi, 361)
    circle = np.stack([np.cos(angles), np.sin(angles)])
    shadows = [
        np.linalg.svd((rotation(row[6:9]) * row[3:6])[order[:2]])[:2] for row in lexicon.parameters
    ]
    # The largest first, so that none hides a smaller one.
    for t in np.argsort([-radii.prod() for _, radii in shadows]):
        directions, radii = shadows[t]
        outline = lexicon.parameters[t, order[:2], None] + (directions * radii) @ circle
        color = tuple(lexicon.colors[t] / 255)
        axes.fill(*outline, facecolor=(*color, 0.45), edgecolor=color, linewidth=1.5)
    gamut = convert(rgb_grid(17), lexicon.space)[:, order[:2]]
    corners = ConvexHull(gamut).vertices
    axes.plot(*gamut[[*corners, corners[0]]].T, "k--", linewidth=0.8)
    names = [AXIS_NAMES[lexicon.space][axis] for axis in order]
    axes.set(xlabel=names[0], ylabel=names[1], xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    if lexicon.space not in ("lsy", "dkl"):
        axes.set_aspect("equal")
    add_legend(figure, lexicon)
    return figure


def plot_chart(lexicon: Lexicon, chart: "ImageLike | None" = None) -> "Figure":
    """Draw a chart of colours above its names. The default is a Munsell chart."""
    pixels = _thumbnail(munsell_chart() if chart is None else chart)
    height, width = pixels.shape[:2]
    figure = new_figure(11, min(10, 1.2 + 17 * height / width))
    named = np.dstack([lexicon.render(lexicon.label(pixels)), pixels[..., 3]])
    titles = "Munsell chart, approximated in sRGB" if chart is None else "Colours", "Names"
    for axes, picture, title in zip(figure.subplots(2), (pixels, named), titles, strict=True):
        axes.imshow(picture, interpolation="nearest")
        axes.set(title=title, xticks=[], yticks=[], facecolor=_PAPER)
    add_legend(figure, lexicon)
    return figure


def plot_memberships(lexicon: Lexicon, image: "ImageLike | None" = None) -> "Figure":
    """Draw a picture, its names, and each term's membership. The default is a Munsell chart."""
    pixels = _thumbnail(munsell_chart() if image is None else image)
    height, width = pixels.shape[:2]
    panels = len(lexicon) + 2
    aspect = min(max(height / width, 0.2), 2)
    columns = ceil((panels * aspect * 1.4) ** 0.5)
    rows, inches = ceil(panels / columns), min(4, max(2, 12 / columns))
    figure = new_figure(columns * inches + 1, rows * (inches * aspect + 0.35))
    grid = [figure.add_subplot(rows, columns, panel + 1) for panel in range(panels)]

    named = np.dstack([lexicon.render(lexicon.label(pixels)), pixels[..., 3]])
    maps = np.moveaxis(lexicon.memberships(pixels), -1, 0)
    titles = [("colours", {}), ("names", {}), *lettering_for(lexicon)]
    for axes, picture, (title, lettering) in zip(grid, (pixels, named, *maps), titles, strict=True):
        drawn = axes.imshow(picture, cmap="viridis", vmin=0, vmax=1, interpolation="nearest")
        axes.set(xticks=[], yticks=[], facecolor=_PAPER)
        axes.set_title(title, **lettering)
    figure.colorbar(drawn, ax=grid, label="membership", fraction=0.03, shrink=0.8)
    return figure


def save_figures(
    lexicon: Lexicon,
    output: StrPath,
    figures: tuple[str, ...] = FIGURES,
    *,
    image: "ImageLike | None" = None,
    chart: "ImageLike | None" = None,
    inputs: Sequence[StrPath] = (),
    overwrite: bool = False,
) -> list[Path]:
    """Write `figures` as PNG files to the folder `output`, and return their paths.

    If `output` ends in .png, .svg or .pdf, it is the file for a single figure. No figure
    replaces one of `inputs`.
    """
    makers = {
        "ellipsoids": lambda: plot_ellipsoids(lexicon),
        "above": lambda: plot_above(lexicon),
        "chart": lambda: plot_chart(lexicon, chart),
        "memberships": lambda: plot_memberships(lexicon, chart if image is None else image),
    }
    if unknown := set(figures) - set(makers):
        raise ValueError(f"there is no figure {min(unknown)!r}; they are {', '.join(FIGURES)}")
    output = Path(output)
    if output.suffix.lower() in SUFFIXES:
        if len(figures) != 1:
            raise ValueError(f"{output} holds one figure: name one of {', '.join(FIGURES)}")
        names, missing = {output: figures[0]}, []
    else:
        names = {output / f"{name}.png": name for name in figures}
        missing = [folder for folder in (output, *output.parents) if not folder.exists()]
    check_outputs(missing[-1:] or names, inputs, overwrite)
    drawn = {path: makers[name]() for path, name in names.items()}
    if missing:
        output.mkdir(parents=True, exist_ok=True)
    for path, figure in drawn.items():
        save_figure(figure, path, overwrite)
    return list(drawn)


def _surface(parameters: Doubles, steps: int) -> Doubles:
    """Return a mesh on an ellipsoid, with its poles on the longest axis."""
    down, around = np.meshgrid(np.linspace(0, np.pi, 2 * steps), np.linspace(0, 2 * np.pi, steps))
    sphere = np.dstack([np.cos(down), np.sin(down) * np.cos(around), np.sin(down) * np.sin(around)])
    sphere = np.roll(sphere, parameters[3:6].argmax(), axis=-1)
    return np.asarray(parameters[:3] + (sphere * parameters[3:6]) @ rotation(parameters[6:9]).T)


def _thumbnail(image: ImageLike) -> NDArray[np.uint8]:
    """Return RGBA pixels, thinned to no more than a panel can show."""
    pixels = as_pixels(image)
    if len(pixels.shape) != 2 or 0 in pixels.shape:
        raise ValueError(f"a picture has shape (H, W, 3), but these pixels are {pixels.shape}")
    step = ceil(max(pixels.shape) / _LONGEST_SIDE)
    opaque = np.isfinite(convert(pixels)[::step, ::step, 0])
    return np.dstack([to_rgb(pixels)[::step, ::step], opaque * np.uint8(255)])
