"""The share of each colour term over time."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from huelex._extras import require
from huelex.naming import Lexicon
from huelex.plots._figures import add_legend, check_figure, new_figure, save_figure

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MAX_PANELS = 6
_MAX_POINTS = 2048


class _Series:
    """A running table of x and the shares. Neighbours are averaged so that it stays small."""

    def __init__(self) -> None:
        self._sums: list[NDArray[np.float64]] = []  # Each is a count, the first x, and the shares.
        self._per_point = 1
        self.count = 0
        self.last = 0.0

    def add(self, x: float, shares: Mapping[str, float]) -> None:
        row = np.array([1, x, *shares.values()], np.float64)
        if self.count % self._per_point:
            self._sums[-1] = _merged(self._sums[-1], row)
        else:
            if len(self._sums) == _MAX_POINTS:
                self._sums = list(map(_merged, self._sums[::2], self._sums[1::2]))
                self._per_point *= 2
            self._sums.append(row)
        self.count += 1
        self.last = x

    def steps(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Return the edges of the points, and the shares from each edge on."""
        table = np.array([*self._sums, self._sums[-1]])
        step = (self.last - table[0, 1]) / (self.count - 1) if self.count > 1 else 1
        table[-1, 1] = self.last + step
        return table[:, 1], table[:, 2:] / table[:, :1]


def _merged(first: NDArray[np.float64], second: NDArray[np.float64]) -> NDArray[np.float64]:
    total = first + second
    total[1] = first[1]
    return total


class SharesPlot:
    """Gathers rows of shares, and draws them as stacked areas in the terms' own colours.

    Each video has a panel against time, and the pictures share one, in their order. If that
    makes more than six, a single panel shows every row in order.
    """

    def __init__(self, lexicon: Lexicon) -> None:
        require("matplotlib", "plot")
        self._lexicon = lexicon
        self._all = _Series()
        self._panels: dict[str | None, _Series] = {}

    def add(self, file: str, time: float | None, shares: Mapping[str, float] | None) -> None:
        """Add a frame, or a picture if `time` is None. A row without shares is left out."""
        if shares is None:
            return
        self._all.add(self._all.count + 0.5, shares)
        if len(self._panels) <= _MAX_PANELS:
            series = self._panels.setdefault(None if time is None else file, _Series())
            series.add(series.count + 0.5 if time is None else time, shares)

    def figure(self) -> "Figure":
        """Draw what has been added."""
        from matplotlib.ticker import MaxNLocator, PercentFormatter

        panels = self._panels if len(self._panels) <= _MAX_PANELS else {None: self._all}
        if not panels:
            raise ValueError("there is nothing to plot: no file could be read")
        figure = new_figure(10, 1.2 + 2.8 * len(panels))
        for index, (file, series) in enumerate(panels.items()):
            axes = figure.add_subplot(len(panels), 1, index + 1)
            edges, shares = series.steps()
            colors = [tuple(color) for color in self._lexicon.colors / 255]
            axes.stackplot(edges, 100 * shares.T, colors=colors, step="post", linewidth=0)
            axes.set(xlim=(edges[0], edges[-1]), ylim=(0, 100), ylabel="share of pixels")
            axes.yaxis.set_major_formatter(PercentFormatter())
            if file is None:
                axes.set_xlabel("row" if series is self._all else "picture")
                axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
            else:
                axes.set_xlabel("time (s)")
                axes.set_title(Path(file).name, loc="left", parse_math=False)
        add_legend(figure, self._lexicon)
        return figure


@contextmanager
def plotting_shares(path: Path, lexicon: Lexicon, overwrite: bool = False) -> Iterator[SharesPlot]:
    """Give a plot to add rows to, and save it as the block ends. The name is checked first."""
    check_figure(path)
    plot = SharesPlot(lexicon)
    yield plot
    save_figure(plot.figure(), path, overwrite)
