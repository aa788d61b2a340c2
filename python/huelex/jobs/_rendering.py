"""The job of `label`, `detect` and `run`: analyse each frame, then write or show the result."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass
from typing import Generic, TypeVar

from huelex._typing import StrPath
from huelex.color import Frame
from huelex.io import DamagedVideoError, Matrix, Window, check_outputs
from huelex.jobs._options import RunOptions
from huelex.jobs._report import Report
from huelex.jobs._runner import Job, run_source
from huelex.jobs._sinks import RGBArray, Sink, picture_sink
from huelex.jobs._sources import Feed, as_source, files_of

T = TypeVar("T")


def run(
    source: StrPath,
    analyse: Callable[[Frame], T],
    draw: Callable[[Frame, T], RGBArray],
    *,
    output: StrPath | None = None,
    show: bool = False,
    overwrite: bool = False,
    matrix: Matrix | None = None,
    full_range: bool | None = None,
    threads: int | None = None,
    progress: bool = False,
) -> Report:
    """Call `analyse` on each frame of `source`, in order, and send on what `draw` makes of it.

    Decoding and encoding overlap with it. A camera, or a video that is only shown, is live: the
    newest frame is taken and older ones are dropped. Closing the window ends a run normally, and
    so does Ctrl-C in a live run, whose recording is also finished on SIGTERM. Any other
    interruption leaves no file.

    Parameters
    ----------
    source : path, "camera:N", or an address as for `open_stream`
    draw : function
        Makes the uint8 (H, W, 3) picture for `output` and the window, and is not called without
        either. It may reuse its array.
    output : path, optional
        A picture, or a video with the source's timing and sound. "-" is standard output.
    matrix, full_range, threads
        As for `read_video`. `threads` also applies to the encoder.

    Returns
    -------
    Report
        With `frames`, `seconds`, `dropped` (None unless live) and `stopped` (by the user).
        Printing it gives one line.

    Raises
    ------
    DamagedVideoError
        After the outputs have been finished with the frames that were good. The same holds for
        any other error in reading the source, once it has given a frame.
    """
    options = RunOptions(
        overwrite=overwrite,
        matrix=matrix,
        full_range=full_range,
        threads=threads,
        progress=progress,
    )
    return render(source, analyse, draw, output, show, [], options)


def render(
    source: StrPath,
    analyse: Callable[[Frame], T],
    draw: Callable[[Frame, T], RGBArray],
    output: StrPath | None,
    show: bool,
    sinks: Sequence[Sink[T]],
    options: RunOptions,
) -> Report:
    """Do the work of `run`. Each of `sinks` takes each frame's result itself."""
    origin = as_source(source)
    picture = None if output is None else picture_sink(output, options.threads)
    targets = [sink.path for sink in (picture, *sinks) if sink is not None]
    if targets.count(None) > 1:
        raise ValueError("only one output can go to standard output")
    paths = [path for path in targets if path is not None]
    check_outputs(paths, [*files_of([origin]), *options.inputs], options.overwrite)
    only_shown = show and not picture and not sinks

    with Window() if show else nullcontext() as window:
        job = _Rendering(analyse, draw, picture, window, sinks, options, time.perf_counter())
        [(report, failure)] = run_source(
            job, origin, options, "realtime" if only_shown else "ahead"
        )
    if failure is not None:
        kept = f"; the good frames are kept in {' and '.join(map(str, paths))}" if paths else ""
        kind = next(k for k in (DamagedVideoError, OSError, ValueError) if isinstance(failure, k))
        raise kind(f"{failure}{kept}") from failure
    return report


@dataclass
class _Rendering(Job[tuple[Report, Exception | None]], Generic[T]):
    """Gives one result: the report, and the error that cut the source short if one did."""

    analyse: Callable[[Frame], T]
    draw: Callable[[Frame, T], RGBArray]
    picture: Sink[RGBArray] | None
    window: Window | None
    sinks: Sequence[Sink[T]]
    options: RunOptions
    started: float

    def results(self, feed: Feed) -> Iterator[tuple[Report, Exception | None]]:
        report, failures = Report(), list[Exception]()
        clip, window, overwrite = feed.clip, self.window, self.options.overwrite
        with ExitStack() as stack:
            writers = [stack.enter_context(sink.open(clip, overwrite)) for sink in self.sinks]
            save = stack.enter_context(self.picture.open(clip, overwrite)) if self.picture else None
            for frame in _until_failure(feed, failures):
                result = self.analyse(frame)
                for write in writers:
                    write(frame, result)
                if save or window:
                    drawn = self.draw(frame, result)
                    if save:
                        save(frame, drawn)
                    report.stopped = window is not None and not window.show(drawn)
                report.add(time.perf_counter() - feed.arrived)
                if report.stopped:
                    break
            if not report.frames:
                raise failures[0] if failures else KeyboardInterrupt
            report.stopped |= feed.stopped
            report.dropped, report.assumptions = feed.dropped, clip.assumptions
            clip.origin.complete = not (failures or report.stopped)

        report.seconds = time.perf_counter() - self.started
        if window and clip.still and not report.stopped:
            window.wait()
        yield report, failures[0] if failures else None


def _until_failure(frames: Iterable[Frame], failures: list[Exception]) -> Iterator[Frame]:
    try:
        yield from frames
    except (ValueError, OSError) as error:
        failures.append(error)
