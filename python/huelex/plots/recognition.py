"""ROC curves and learned filters."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from huelex.nn import Floats
from huelex.plots._figures import new_figure
from huelex.recognition import Classifier, Evaluation, VisualHierarchy

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MAX_NAMED_CURVES = 10


def plot_roc(evaluation: Evaluation) -> "Figure":
    """Each class's mean ROC, with a dot at its equal error rate. The ten worst are named."""
    figure = new_figure(6.4, 5.6)
    axes = figure.add_subplot()
    rates = evaluation.equal_error_rates
    named = sorted(rates, key=rates.__getitem__)[-_MAX_NAMED_CURVES:]
    lines, names = [], []
    for label, (false, true) in evaluation.roc.items():
        if label not in named:
            axes.plot(100 * false, 100 * true, color="0.8", linewidth=0.7, zorder=1)
            continue
        lines += axes.plot(100 * false, 100 * true)
        names.append(f"{label}: {rates[label]:.1%}")
        axes.plot(100 * rates[label], 100 - 100 * rates[label], "o", color=lines[-1].get_color())
    axes.plot([0, 100], [100, 0], ":", color="grey", linewidth=1)
    # Good curves hug the corner, so the view closes in on it.
    reach = min(100, max(10, 400 * max(rates.values(), default=1)))
    axes.set(xlim=(-reach / 50, reach), ylim=(100 - reach, 100 + reach / 50))
    axes.set(xlabel="false positives (%)", ylabel="true positives (%)")
    axes.grid(color="0.92")
    for text in axes.legend(lines, names, title="equal error rate", loc="lower right").get_texts():
        text.set_parse_math(False)
    return figure


def plot_filters(model: Classifier) -> "Figure":
    """The first layer's filters; for a visual hierarchy, also the learned features of S2."""
    graph = model.network_.graph
    filters = [node["weights"] for node in graph.nodes if node.op == "convolution"]
    planes, first = graph.inputs[0]["planes"], filters[0]
    if isinstance(model, VisualHierarchy):
        panels = {
            "S1: Gabor filters": _mosaic(first, False),
            "S2: each feature's weights on the four orientations": _mosaic(filters[1], False),
        }
    elif planes == ["red", "green", "blue"]:
        panels = {"first layer": _mosaic(first, True)}
    else:
        terms = list(model.lexicon_.terms) if model.lexicon_ else []
        names = [plane for plane in planes if plane != "terms"] + terms
        shown = ", ".join(names if len(names) <= 12 else [*names[:12], "..."])
        panels = {f"first layer, from left to right:\n{shown}": _mosaic(first, False)}

    heights = [9 * image.shape[0] / image.shape[1] for image in panels.values()]
    figure = new_figure(9, sum(heights) + 0.6 * len(panels))
    grid = figure.add_gridspec(len(panels), height_ratios=heights)
    for i, (title, image) in enumerate(panels.items()):
        axes = figure.add_subplot(grid[i])
        axes.imshow(image, interpolation="nearest")
        axes.set_title(title, loc="left", parse_math=False)
        axes.set_axis_off()
    return figure


def _mosaic(weights: Floats, in_color: bool) -> NDArray[Any]:
    """Each filter at its own scale: in RGB, or as its input planes side by side, in grey."""
    tiles = weights.transpose(3, 0, 1, 2)
    tiles = tiles / (np.abs(tiles).max(axis=(1, 2, 3), keepdims=True) + 1e-12)
    tiles = 0.5 + tiles / 2 if tiles.min() < 0 else tiles
    if not in_color:
        tiles = np.concatenate(np.moveaxis(tiles, 3, 0), axis=2)[..., None].repeat(3, axis=3)
    count, height, width, _ = tiles.shape
    columns = max(math.ceil(math.sqrt(2 * count * height / width)), 64 // (width + 1))
    rows = math.ceil(count / columns)
    tiles = np.pad(tiles, ((0, rows * columns - count), (0, 1), (0, 1), (0, 0)), constant_values=1)
    return np.hstack(list(np.hstack(list(tiles.reshape(rows, columns, height + 1, width + 1, 3)))))
