"""The count and timing of a run's frames."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import accumulate


@dataclass
class Report:
    """How a run went. `str` gives it in one line.

    Attributes
    ----------
    frames : int
        Frames that were worked on.
    seconds : float
        From opening the source to closing the last output.
    dropped : int or None
        Frames passed over for a newer one. None unless the run was live.
    stopped : bool
        Whether the user ended the run before the source ended.
    assumptions : list of str
        What was assumed where the source is ambiguous, and how to override it.
    """

    frames: int = 0
    seconds: float = 0.0
    dropped: int | None = None
    stopped: bool = False
    assumptions: list[str] = field(default_factory=list)
    _latencies: Counter[float] = field(default_factory=Counter, repr=False)

    def add(self, latency: float) -> None:
        """Count a frame that took `latency` seconds."""
        self.frames += 1
        # Three digits keep an endless run's histogram small.
        self._latencies[float(f"{latency:.2e}")] += 1

    def latency(self, quantile: float = 0.5) -> float:
        """Return a quantile of the seconds from a frame's arrival until the outputs have it."""
        values = sorted(self._latencies)
        below = accumulate(self._latencies[value] for value in values)
        reached = (v for v, n in zip(values, below, strict=True) if n >= quantile * self.frames)
        return next(reached, 0.0)

    def with_latency(self) -> str:
        """Return the line of `str`, with the time for each frame even if the run was not live."""
        return self._line(latency=self.frames > 1)

    def __str__(self) -> str:
        return self._line(latency=False)

    def _line(self, latency: bool) -> str:
        text = f"{self.frames} frame{'s' * (self.frames != 1)} in {self.seconds:.2f} s"
        if self.frames > 1:
            text += f" ({self.frames / self.seconds:.1f} a second)"
        median, worst = (1000 * self.latency(quantile) for quantile in (0.5, 0.99))
        if self.dropped is not None:
            text += f", {self.dropped} dropped"
            text += f", latency {median:.1f} ms (median) and {worst:.1f} ms (99th percentile)"
        elif latency:
            text += f", {median:.1f} ms a frame (median) and {worst:.1f} ms (99th percentile)"
        text += ", stopped by the user" * self.stopped
        return text + "".join(f"; the video is {assumed}" for assumed in self.assumptions)
